import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageColor

from fieldmap.core import themes
from fieldmap.dashboard.farm import open_farm, themes_of
from fieldmap.dashboard.tiles.layers import draw_layer
from fieldmap.dashboard.tiles.mosaic import draw_mosaic
from fieldmap.dashboard.tiles.tile import SIZE, Tile, zoom_for
from fieldmap.imagery.frame import Frame, move
from fieldmap.store.opening import reading


def tile_at(lonlat, zoom):
    return Tile(zoom, *(int(index) for index in Tile(zoom, 0, 0).to_pixels(np.array([lonlat]))[0] // SIZE))


def test_tiles_are_numbered_as_on_the_web():
    assert Tile(1, 1, 0).box().bounds == pytest.approx((0, 0, 180, 85.051129))


@given(st.floats(-179, 179), st.floats(-70, 70), st.integers(17, 25), st.floats(0, SIZE), st.floats(0, SIZE))
def test_a_pixel_lands_on_its_own_ground(lon, lat, zoom, x, y):
    tile, frame, pixel = tile_at([lon, lat], zoom), Frame(lon, lat), np.array([[x, y]])
    off_m = move(pixel, tile.to_frame(frame, tile.box())) - frame.xy(tile.to_lonlat(pixel))
    assert np.hypot(*off_m[0]) < 0.02 * 2 ** (zoom_for(1, lat) - zoom)


def test_each_cell_has_its_own_colour_and_only_interpolated_ones_are_hatched(sample_store):
    farm, (layer, theme) = open_farm(sample_store), themes_of("wheat")["yield_t_ha"]
    results = farm.season("wheat", "2026")
    with reading(sample_store) as store:
        cells = store.records(layer.name)
    whole = max(cell["geometry"].area for cell in cells)
    cells = [cell for cell in cells if cell["geometry"].area > 0.99 * whole][::9]
    assert {cell["measured"] for cell in cells} == {0, 1}
    for cell in cells:
        tile = tile_at(cell["geometry"].centroid.coords[0], 22)
        inner = tile.inside(cell["geometry"].buffer(-0.1 * whole**0.5))
        shown = {tuple(pixel) for pixel in draw_layer(farm, results, layer, theme, tile)[inner].tolist()}
        assert ImageColor.getcolor(themes.colours(theme, [cell[theme.column]])[0], "RGBA") in shown
        assert len(shown) == (1 if cell["measured"] else 2)


def test_a_hole_in_a_field_stays_clear(sample_store):
    farm = open_farm(sample_store)
    plot = farm.season("wheat", "2026")[0]
    hole = shapely.Polygon(plot["geometry"].geoms[0].interiors[0])
    tile = tile_at(hole.centroid.coords[0], 22)
    for image in (
        draw_layer(farm, [plot], *themes_of("wheat")["zone"], tile),
        draw_mosaic(farm, [plot["flight"]], tile),
    ):
        assert not image[tile.inside(hole.buffer(-1e-6))].any()
        assert image[tile.inside(plot["geometry"].buffer(-1e-6)), 3].mean() > 254


def test_photos_seen_from_afar_are_specks_in_their_places(sample_store):
    farm = open_farm(sample_store)
    field = farm.season("wheat", "2026")[1]
    tile = tile_at(field["geometry"].centroid.coords[0], 18)
    with reading(sample_store) as store:
        shares = store.rows("observations", ["geometry"], flight=field["flight"])["geometry"]
    drawn = draw_mosaic(farm, [field["flight"]], tile)[..., 3] > 0
    assert drawn.any() and drawn[tile.inside(shapely.union_all(shares).buffer(-5e-6))].all()
    assert not drawn[~tile.inside(shapely.union_all(shares).buffer(2e-5))].any()

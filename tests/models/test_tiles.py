import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from fieldmap.core.errors import FieldmapError
from fieldmap.models.model import find_model, write_card
from fieldmap.models.tiles import peaks, tiles


@given(st.integers(1, 400), st.integers(1, 400), st.booleans())
def test_one_tile_owns_each_point_and_shows_its_pixel(width, height, whole):
    rng = np.random.default_rng(0)
    image = rng.integers(256, size=(height, width, 3), dtype="u1")
    area = shapely.Polygon([(0, 0), (width, height / 3), (width / 2, height)])
    points = rng.random((200, 2)) * [width, height]
    points = points if whole else points[shapely.contains_xy(area, *points.T)]
    owners = np.zeros(len(points))
    for tile in tiles(image, None if whole else area, size_px=128):
        owned = points[tile.owns(points)].astype(int)
        owners += tile.owns(points)
        assert (tile.image[tuple((owned - tile.origin).T[::-1])] == image[tuple(owned.T[::-1])]).all()
    assert (owners == 1).all()


def test_a_flat_peak_counts_once():
    heat = np.zeros((9, 9), "f")
    heat[1:3, 1:3], heat[6, 6], heat[6, 2] = 0.9, 0.8, 0.2
    assert np.column_stack(peaks(heat, 0.5)).tolist() == [[1, 1], [6, 6]]


def test_a_model_must_exist_and_fit_the_job(tmp_path):
    with pytest.raises(FieldmapError, match="one of: accurate, default"):
        find_model("ears", "nonsense")
    write_card(tmp_path, {"job": "hills"})
    with pytest.raises(FieldmapError, match="is a model for hills"):
        find_model("ears", tmp_path)

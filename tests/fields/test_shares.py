import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from fieldmap.core.errors import FieldmapError
from fieldmap.fields.coverage import flown_area, represents
from fieldmap.fields.grid import Grid
from fieldmap.fields.shares import divide

FIELD = shapely.Polygon([(0, 0), (20, -2), (22, 14), (3, 12)], [[(5, 4), (9, 4), (9, 7), (5, 7)]])
photos = st.lists(
    st.tuples(st.floats(-3, 24), st.floats(-4, 16), st.floats(0, 180), st.sampled_from([1, 1.2, 3])),
    min_size=1,
    max_size=25,
)


def squares(places, half=2.5):
    return [shapely.box(x - half, y - half, x + half, y + half) for x, y in places]


@given(photos)
def test_each_piece_of_seen_ground_has_one_image(photos):
    footprints = [
        shapely.affinity.rotate(shapely.box(x - 3 * gsd, y - 2 * gsd, x + 3 * gsd, y + 2 * gsd), turn)
        for x, y, turn, gsd in photos
    ]
    shares = divide(FIELD, footprints, np.array(photos)[:, :2], [photo[3] for photo in photos])
    seen = shapely.union_all(footprints, grid_size=1e-6).intersection(FIELD)
    assert sum(share.area for share in shares) == pytest.approx(seen.area, abs=0.1)
    assert shapely.union_all(shares, grid_size=1e-6).area == pytest.approx(seen.area, abs=0.1)
    assert all(share.difference(footprint).area < 0.01 for share, footprint in zip(shares, footprints, strict=True))


@given(st.floats(0.5, 12), st.floats(0.5, 12), st.sampled_from([0, 30, 45]), st.floats(-999, 999))
def test_an_even_grid_of_photos_is_divided_whole(across_m, along_m, turn, east_m):
    grid = shapely.multipoints(np.indices((6, 20)).reshape(2, -1).T * [across_m, along_m] + [east_m, -5])
    centres = shapely.get_coordinates(shapely.affinity.rotate(grid, turn))
    footprints = squares(centres)
    seen = shapely.union_all(footprints, grid_size=1e-6)
    shares = divide(seen.envelope, footprints, centres, [1] * len(centres))
    assert shapely.area(shares).sum() == pytest.approx(seen.area, abs=0.1)


def test_the_nearer_image_counts_unless_the_other_is_much_sharper():
    centres, area = np.array([[0, 0], [2, 0]]), shapely.box(-9, -9, 9, 9)
    assert shapely.area(divide(area, squares(centres), centres, [1, 1.2])) == pytest.approx([17.5, 17.5])
    assert shapely.area(divide(area, squares(centres), centres, [5, 1])) == pytest.approx([10, 25])


@given(st.floats(0.7, 30), st.floats(0, 20), st.floats(0, 12))
def test_cells_tile_the_field(cell_m, x, y):
    grid, part = Grid(FIELD, cell_m), shapely.Point(x, y).buffer(3).intersection(FIELD)
    assert grid.areas_m2.sum() == pytest.approx(FIELD.area)
    assert grid.overlap(part)[1].sum() == pytest.approx(part.area, abs=1e-4)
    if shapely.contains_xy(FIELD.buffer(-0.01), x, y):
        assert grid.cells[grid.locate(np.array([[x, y]]))[0]].distance(shapely.Point(x, y)) < 1e-9


def test_too_many_cells_are_refused():
    with pytest.raises(FieldmapError, match="larger --cell"):
        Grid(shapely.box(0, 0, 5000, 5000), 0.25)


@pytest.mark.parametrize(
    ("size", "places", "expected"),
    [
        ((100, 100), [(25, 25), (75, 25), (50, 50), (25, 75), (75, 75)], True),
        ((300, 20), [(x, 10) for x in range(20, 300, 50)], True),
        ((300, 20), [(x, -1.5) for x in range(0, 300, 5)], False),
        ((100, 100), [(x, y) for x in range(3, 30, 5) for y in range(3, 30, 5)], False),
        ((100, 100), [(50, 50)], False),
    ],
)
def test_photos_that_only_graze_a_field_do_not_represent_it(size, places, expected):
    field = shapely.box(0, 0, *size)
    assert represents(Grid(field, 5), [share.intersection(field) for share in squares(places)]) == expected


def test_the_flown_area_spans_the_gaps_between_samples():
    assert flown_area(squares([(0, 0), (5, 0)])).area == pytest.approx(50, rel=0.001)
    assert flown_area(squares(np.indices((5, 5)).reshape(2, -1).T * 25)).area == pytest.approx(105**2, rel=0.05)

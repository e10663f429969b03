import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from fieldmap.imagery.quad import UNIT, Quad

quads = arrays(float, (4, 2), elements=st.floats(-40, 40)).map(lambda off: Quad(UNIT * 300 + 100 + off))


@given(quads, st.permutations(range(4)))
def test_corners_in_any_order_give_one_quad(quad, order):
    assert np.array_equal(Quad.through(quad.corners[order]).corners, quad.corners)
    assert quad.is_convex
    assert not Quad(quad.corners[[0, 2, 1, 3]]).is_convex


@given(quads, arrays(float, (5, 2), elements=st.floats(-0.2, 1.2)))
def test_points_come_back_from_the_square(quad, points):
    assert quad.to_pixels(UNIT) == pytest.approx(quad.corners, abs=1e-3)
    assert quad.to_square(quad.to_pixels(points)) == pytest.approx(points, abs=1e-6)


@given(quads, st.floats(-0.1, 0.1))
def test_moving_every_side_in_shrinks_the_square(quad, inward):
    moved = quad.to_square(quad.moved(np.full((4, 2), inward)).corners)
    assert moved == pytest.approx(UNIT + inward * (1 - 2 * UNIT), abs=1e-6)


@pytest.mark.parametrize("side_px", [60, 140, 500])
def test_rectifying_shifts_nothing(side_px):
    quad, (y, x) = Quad(UNIT * 300 + [[103, 90], [120, 131], [81, 100], [110, 77]]), np.mgrid[:500, :520] + 0.5
    spot = quad.to_pixels(np.array([0.3, 0.8]))
    image = (255 * np.exp(-((x - spot[0]) ** 2 + (y - spot[1]) ** 2) / 90)).astype(np.uint8)
    square = quad.with_margin(image, side_px, 7).astype(float)
    middle = (np.indices(square.shape)[::-1] + 0.5).reshape(2, -1) @ square.ravel() / square.sum()
    assert (middle - 7) / side_px == pytest.approx([0.3, 0.8], abs=0.001)

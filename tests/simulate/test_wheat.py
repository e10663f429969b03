import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from fieldmap.imagery.frame import move
from fieldmap.imagery.view import Attitude, View
from fieldmap.simulate.drone import LENS
from fieldmap.simulate.wheat import CANOPY_M, ThinPatch, WheatField
from fieldmap.simulate.wheat.cameras import Perspective

FIELD = WheatField(seed=5)
SMALL = LENS.resized(600, 400)


def green_at(image, pixels):
    inside = ((pixels >= 0) & (pixels < image.shape[1::-1])).all(axis=1)
    x, y = pixels[inside].astype(int).T
    return image[y, x, 1]


@given(st.floats(-5000, 5000), st.floats(-5000, 5000), st.floats(0.1, 1.9))
def test_two_halves_of_a_window_hold_the_same_ears_as_the_whole(west, south, cut):
    whole = FIELD.ears((west, south, west + 2, south + 1))
    left = FIELD.ears((west, south, west + cut, south + 1))
    right = FIELD.ears((west + cut, south, west + 2, south + 1))
    assert len(whole) > 200
    assert sorted(whole.tolist()) == sorted(left.tolist() + right.tolist())


@pytest.mark.parametrize("ears_m2", [250, 650])
def test_the_ears_are_as_dense_as_asked(ears_m2):
    assert len(WheatField(1, ears_m2, variation=0).ears((0, 0, 8, 8))) / 64 == pytest.approx(ears_m2, rel=0.02)


def test_density_varies_over_a_field():
    density = FIELD.density(np.random.default_rng(0).uniform(0, 500, (5000, 2)))
    assert density.mean() == pytest.approx(450, rel=0.02)
    assert density.std() == pytest.approx(450 * 0.17, rel=0.1)


def test_thin_patches_lose_ears_and_unsown_ground_has_none():
    field = WheatField(1, 500, 0, patches=(ThinPatch(0, 0, 5, loss=0.6),), sown=shapely.box(-9, -9, 9, 9))
    assert len(field.ears((-1, -1, 1, 1))) / 4 == pytest.approx(200, rel=0.1)
    assert len(field.ears((9, 0, 11, 2))) == 0
    blue, green, red = field.orthophoto((10, 0, 10.2, 0.2), 2)[0].mean(axis=(0, 1))
    assert blue < green < red


@pytest.mark.parametrize("west", [-0.5, 3000])
def test_overlapping_windows_show_the_same_pixels(west):
    first, _ = FIELD.orthophoto((west, 0, west + 0.8, 0.6), 2)
    second, _ = FIELD.orthophoto((west + 0.4, 0.2, west + 1.2, 0.8), 2)
    difference = first[:200, 200:].astype(int) - second[100:, :200]
    assert abs(difference[8:-8, 8:-8]).mean() < 0.3


def test_an_orthophoto_shows_ears_where_the_truth_has_them():
    image, transform = FIELD.orthophoto((2, 3, 3, 4), 2)
    at_ears = green_at(image, move(FIELD.ears((2, 3, 3, 4)), ~transform))
    assert np.percentile(at_ears, 5) > 1.4 * image[..., 1].mean()


def test_a_photo_shows_each_ear_displaced_by_its_own_height():
    view = View(SMALL, Attitude(30, -80), 2, 3, 1.1)
    image, ears = FIELD.photograph(view), FIELD.tillers((0, 1, 4, 5)).ears
    assert ears[:, 2].mean() == pytest.approx(CANOPY_M, abs=0.005)
    at_ears = green_at(image, Perspective(view).pixels(ears))
    as_if_level = green_at(image, view.to_pixels(ears[:, :2]))
    assert np.percentile(at_ears, 10) > 1.4 * np.percentile(as_if_level, 10)


@given(st.floats(0, 360), st.floats(-90, -70), st.floats(0, 1))
def test_perspective_agrees_with_a_view_of_the_surface_at_that_height(yaw, pitch, height_m):
    camera = Perspective(View(LENS, Attitude(yaw, pitch), 2, 3, 4))
    pixels = LENS.outline() * 0.9 + 50
    ground = View(LENS, Attitude(yaw, pitch), 2, 3, 4 + CANOPY_M - height_m).to_ground(pixels)
    np.testing.assert_allclose(camera.ground(pixels, height_m), ground, atol=1e-6)
    points = np.column_stack([ground, np.full(len(ground), height_m)])
    np.testing.assert_allclose(camera.pixels(points), pixels, atol=0.01)

import numpy as np
import pytest
import shapely
from affine import Affine
from defusedxml import ElementTree
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from fieldmap.imagery.frame import move
from fieldmap.imagery.lattice import Lattice
from fieldmap.imagery.view import Attitude, View
from fieldmap.simulate.drone import FARM, LENS, Drone, photograph, strips

SMALL = LENS.resized(303, 202)


def dji_tags(path):
    with Image.open(path) as photo:
        description = ElementTree.fromstring(photo.info["xmp"])[0][0]
    return {name.split("}")[1]: value for name, value in description.attrib.items()}


@given(st.integers(1, 70), st.integers(1, 70), st.sampled_from([8, 16]))
def test_a_lattice_fills_in_each_pixels_own_centre(width, height, step):
    lattice = Lattice(width, height, step)
    centres = np.dstack(np.meshgrid(np.arange(width), np.arange(height))) + 0.5
    np.testing.assert_allclose(lattice.fill(lattice.points()), centres, atol=1e-3)


@given(st.floats(0, 360), st.floats(1, 20), st.floats(1, 20))
def test_overlapping_strips_cover_the_area(heading, width, height):
    area = shapely.box(5, -3, 5 + width, height - 3)
    views = strips(area, LENS, 5, 0.3, heading)
    assert shapely.union_all([view.countable() for view in views]).contains(area)


def test_a_negative_overlap_samples_the_area():
    area = shapely.box(0, 0, 100, 100)
    seen = shapely.union_all([view.footprint() for view in strips(area, LENS, 4, -1)]) & area
    assert seen.area / area.area == pytest.approx(0.26, abs=0.04)


def test_each_pixel_shows_the_ground_that_its_ray_meets():
    transform = Affine(0.02, 0, -2, 0, -0.02, 8)
    canvas = np.dstack(np.meshgrid(np.arange(500), np.arange(500))).astype(np.float32) + 0.5
    view = View(SMALL, Attitude(35, -82), 3, 2.5, 4)
    pixels = np.array([[0, 0], [302, 0], [150, 100], [302, 201]])
    seen = photograph(view, canvas, transform)[pixels[:, 1], pixels[:, 0]]
    np.testing.assert_allclose(move(seen, transform), view.to_ground(pixels + 0.5), atol=0.003)


def test_a_saved_photo_carries_its_pose_and_colours(tmp_path):
    blue = np.full((202, 303, 3), (200, 0, 0), np.uint8)
    view = View(SMALL, Attitude(200), 10, -20, 4)
    Drone(surface_m=0.8, takeoff_m=0.3).save(tmp_path / "a.JPG", blue, view, RtkFlag=None)
    tags = dji_tags(tmp_path / "a.JPG")
    position = FARM.xy(np.array([tags["GpsLongitude"], tags["GpsLatitude"]], float))
    np.testing.assert_allclose(position, [[10, -20]], atol=0.001)
    assert (tags["RelativeAltitude"], tags["GimbalYawDegree"]) == ("+4.500", "-160.00")
    assert "RtkFlag" not in tags
    with Image.open(tmp_path / "a.JPG") as photo:
        assert photo.getpixel((5, 5)) == pytest.approx((0, 0, 200), abs=3)

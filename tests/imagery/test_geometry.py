import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod

from fieldmap.imagery.frame import Frame, move
from fieldmap.imagery.lens import Lens
from fieldmap.imagery.view import Attitude, View

WIDE = Lens(5472, 3648, 3657, 3650, 2732, 1847, (-0.267, 0.112, 0.0009, 0.0001, -0.033))
angles = st.floats(-180, 180)
fractions = st.floats(0, 1)


@given(angles, st.floats(-105, -75), angles, st.floats(2, 120), fractions, fractions)
def test_a_pixel_comes_back_from_the_ground(yaw, pitch, roll, distance, x, y):
    view = View(WIDE, Attitude(yaw, pitch, roll), 12, -7, distance)
    pixel = np.array([[x * WIDE.width, y * WIDE.height]])
    assert view.to_pixels(view.to_ground(pixel)) == pytest.approx(pixel, abs=0.05)


@given(angles, st.floats(1.01, 50))
def test_far_ground_never_folds_into_the_picture(bearing, times):
    view = View(WIDE, Attitude(), 0, 0, 10)
    far = 13 * times * np.array([[np.sin(np.radians(bearing)), np.cos(np.radians(bearing))]])
    assert not shapely.contains_xy(shapely.box(0, 0, WIDE.width, WIDE.height), *view.to_pixels(far)[0])


@pytest.mark.parametrize(("yaw", "top", "right"), [(0, (0, 1), (1, 0)), (90, (1, 0), (0, -1))])
def test_the_top_of_a_nadir_photo_faces_its_yaw(yaw, top, right):
    assert Attitude(yaw).spread(np.array([[0, -1], [1, 0]])) == pytest.approx(np.array([top, right]), abs=1e-9)


@given(angles, st.floats(0, 10))
def test_roll_180_spells_a_pitch_past_straight_down(yaw, past):
    assert Attitude(yaw + 180, -90 + past, 180).rotation == pytest.approx(Attitude(yaw, -90 - past).rotation, abs=1e-9)


@given(angles, st.floats(-30, 30), st.floats(-30, 30))
def test_a_fixed_camera_looks_through_the_belly(yaw, pitch, roll):
    right, down, forward = Attitude(yaw, pitch, roll).rotation.T
    expected = np.column_stack([right, -forward, down])
    assert Attitude.of_airframe(yaw, pitch, roll).rotation == pytest.approx(expected, abs=1e-5)


@given(st.floats(-179, 179), st.floats(-60, 60), st.floats(-0.3, 0.3), st.floats(-0.3, 0.3))
def test_frames_agree_with_the_ellipsoid_and_each_other(lon, lat, east, north):
    here, there = Frame(lon, lat), Frame(lon + east, lat + north)
    start = np.array([[there.lon, there.lat]])
    step = np.diff(here.xy(np.vstack([start, Geod(ellps="WGS84").fwd(there.lon, there.lat, 0, 100)[:2]])), axis=0)[0]
    assert np.hypot(*step) == pytest.approx(100, abs=0.01)
    assert np.degrees(np.arctan2(*step)) == pytest.approx(here.north_deg(start)[0], abs=0.001)
    points = here.xy(start) + np.array([[30, -20]])
    moved = move(points, here.affine_to(there, here.xy(start)))
    assert moved == pytest.approx(there.xy(here.lonlat(points)), abs=0.001)

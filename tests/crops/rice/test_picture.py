from dataclasses import replace

import cv2
import numpy as np
import pytest
import shapely
from scipy.spatial import KDTree

from fieldmap.crops.rice import contrast, find
from fieldmap.crops.rice.classify import Detail, cut_crops, drift_evidence
from fieldmap.crops.rice.contrast import measure_contrast
from fieldmap.crops.rice.find import Candidates, _combine, by_band_pass, by_otsu
from fieldmap.crops.rice.layers import MISSING, UNCLASSIFIED
from fieldmap.crops.rice.outlines import describe
from fieldmap.crops.rice.picture import read_picture
from fieldmap.imagery.decode import resample
from fieldmap.models.model import find_model
from fieldmap.simulate.rice.conditions import Conditions
from fieldmap.simulate.rice.scene import bare_canvas, plant
from fieldmap.simulate.rice.stand import Transplanter

AREA = shapely.box(0, 0, 4, 3)


def paddy(machine=None, conditions=None, gsd_mm=5):
    """The picture, and each position's place in metres and state."""
    rng, conditions = np.random.default_rng(1), conditions or Conditions()
    stand = (machine or Transplanter(bearing_deg=15)).plant(AREA, rng)
    image, places = plant(bare_canvas(AREA, 1.6, conditions, rng), stand, conditions, (2, 1.5, 6))
    return resample(image, 1.6 / gsd_mm), places * 0.0016, stand.state


def f1(found, true):
    return 2 * (KDTree(found).query(true)[0] < 0.07).sum() / (len(found) + len(true))


@pytest.fixture(scope="module")
def plain():
    return paddy()


def test_hills_are_found_through_clutter():
    image, xy, state = paddy(conditions=Conditions(algae=0.6, weeds=0.3, straw=0.7, footprints=0.8, glint=0.4))
    found = read_picture(image, 5, find_model("hills")).positions
    assert f1(found.xy[found.state != MISSING], xy[state != MISSING]) > 0.97
    assert set(found.state) == {UNCLASSIFIED, MISSING}


def test_sharp_pictures_give_each_state():
    image, xy, state = paddy(Transplanter(floating=0.12, damaged=0.12), gsd_mm=1.6)
    found = read_picture(image, 1.6, find_model("hills"), classified=AREA).positions
    answers = found.state[KDTree(found.xy).query(xy)[1]]
    assert all(np.mean(answers[state == kind] == kind) > 0.8 for kind in range(3))


def test_the_untrained_finders_work_on_clean_ground(plain):
    image, xy, state = plain
    peaks = by_band_pass(measure_contrast(image, 5))
    assert f1(peaks.xy[peaks.score > 0.5], xy[state != MISSING]) > 0.95
    assert f1(by_otsu(image, 5).xy, xy[state != MISSING]) > 0.9


def test_the_filter_takes_over_where_the_network_sees_no_rows(plain):
    image, xy, state = plain
    contrast = measure_contrast(image, 5)
    found = _combine(Candidates(np.zeros((0, 2)), np.zeros(0)), by_band_pass(contrast), contrast)
    assert f1(found.xy[found.score > 0.5], xy[state != MISSING]) > 0.95


@pytest.mark.parametrize("hidden_by", ["glare", "deep water"])
def test_ground_where_hills_cannot_show_is_unjudged_and_has_no_gaps(hidden_by):
    sound = Transplanter(missing=0, runs=0)
    image, water = paddy(sound)[0], paddy(replace(sound, missing=1))[0]
    distance_m = np.hypot(*(np.indices(image.shape[:2]) - [[[300]], [[400]]])) * 0.005
    if hidden_by == "glare":
        image = np.where(distance_m[..., None] < 0.7, 250, image).astype(np.uint8)
    else:
        shows = np.interp(distance_m, [0.3, 0.4, 0.9, 1.1], [0, 0.25, 0.25, 1])[..., None]
        image = (image * shows + water * (1 - shows)).astype(np.uint8)
    reading = read_picture(image, 5, find_model("hills"))
    assert reading.unjudged.contains(shapely.Point(2, 1.5).buffer(0.4)) and reading.unjudged.area < 4.5
    assert (reading.positions.state == MISSING).sum() <= 3


def test_bare_water_has_no_hills():
    reading = read_picture(paddy(Transplanter(missing=1))[0], 5, find_model("hills"))
    assert len(reading.positions.xy) <= 3 and reading.bare.area > 0.9 * AREA.area


def test_a_crop_shows_the_same_ground_from_any_height():
    image = cv2.circle(np.zeros((600, 600, 3), np.uint8), (250, 300), 50, (255, 255, 255), -1)
    low, high = (cut_crops(resample(image, 1 / mm), mm, np.array([[0.25, 0.3]]), 112)[0] for mm in (1, 2))
    assert (low.mean(), high.mean()) == pytest.approx([255 * np.pi * 50**2 / 180**2] * 2, rel=0.03)


def test_the_outline_of_a_green_bar():
    crop = cv2.rectangle(np.full((224, 224, 3), 120, np.uint8), (30, 100), (189, 139), (60, 170, 110), -1)
    assert describe(crop, 0.8)[:3] == pytest.approx([0.25, 1, 4 * np.pi * 160 * 40 / 400**2], abs=0.04)


def test_standing_off_the_row_speaks_for_floating_but_only_so_much():
    evidence = drift_evidence(np.array([0, 0.01, -0.01, 0.005, 0.08, 0.5]))
    assert evidence[0] < 0 < evidence[4] <= evidence[5] < 2.5


def test_a_crop_from_a_turned_photo_shows_the_same_ground():
    image = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 255, (300, 400, 3), np.uint8), (0, 0), 2)
    upright, places = Detail.of(image, 1.8), np.array([[0.27, 0.36], [0.45, 0.18]])
    turned = Detail(cv2.rotate(image, cv2.ROTATE_180), lambda xy_m: np.array([400, 300]) - xy_m / 0.0018)
    crops = upright.cut(upright.windows(places, 100), 100)
    assert (crops[0] == image[150:250, 100:200]).all()
    assert (turned.cut(turned.windows(places, 100), 100) == crops).all()
    assert (upright.cut(upright.windows(places, 100, 1), 100) == np.rot90(crops, -1, (1, 2))).all()


def test_strips_leave_no_trace(monkeypatch):
    image = np.random.default_rng(0).integers(40, 200, (203, 150, 3), np.uint8)
    in_strips = contrast.measure_contrast(image, 10)
    found = find.by_band_pass(replace(in_strips, deviation=in_strips.deviation / 2))
    for module in (contrast, find):
        monkeypatch.setattr(module, "STRIP_PX", 1000)
    whole = contrast.measure_contrast(image, 10)
    assert abs(in_strips.picture.astype(int) - whole.picture).max() <= 1
    assert in_strips.band == pytest.approx(whole.band, abs=1e-5)
    assert len(found.xy) > 20
    assert found.xy == pytest.approx(find.by_band_pass(replace(whole, deviation=whole.deviation / 2)).xy)

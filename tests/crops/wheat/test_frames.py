import cv2
import numpy as np
import pytest

from fieldmap.core.errors import UnusableImage
from fieldmap.crops.wheat.frames.find import find_frame, measure_frame
from fieldmap.imagery.decode import decode
from fieldmap.imagery.quad import UNIT, Quad
from fieldmap.models.model import find_model
from fieldmap.simulate.wheat import WheatField
from fieldmap.simulate.wheat.frame_surveys import coverage
from fieldmap.simulate.wheat.frames import RED, WHITE, with_frame

SLANTED = np.array([[420, 80], [950, 260], [760, 800], [190, 560]], float)


@pytest.fixture(scope="module")
def canopy():
    return WheatField(2).orthophoto((0, 0, 1.8, 1.35), 1.5)[0]


def framed(canopy, corners, **how):
    return with_frame(canopy, Quad(np.asarray(corners, float)), np.random.default_rng(0), **how)


def find(image):
    return find_frame(image, find_model("frames"))


@pytest.mark.parametrize(
    ("corners", "colour", "width"),
    [
        (SLANTED, RED, 0.02),
        (SLANTED, WHITE, 0.06),
        (SLANTED, (40, 215, 235), 0.008),
        (UNIT * 840 + [150, 30], (200, 110, 30), 0.025),
        (SLANTED / 3.5 + [700, 100], RED, 0.04),
    ],
)
def test_the_inner_corners_are_found_to_a_pixel(canopy, corners, colour, width):
    found, truth = find(framed(canopy, corners, colour=colour, width=width)), Quad.through(corners)
    assert found.corners == pytest.approx(truth.corners, abs=1)
    assert found.outline.area == pytest.approx(truth.outline.area, rel=0.01)


def test_a_hidden_corner_is_where_its_bars_meet(canopy):
    hidden = cv2.circle(np.zeros(canopy.shape[:2], np.uint8), (950, 260), 70, 1, cv2.FILLED)[..., None]
    found = find(np.where(hidden, canopy, framed(canopy, SLANTED)))
    assert found.corners == pytest.approx(Quad.through(SLANTED).corners, abs=1.5)


def test_what_is_not_one_whole_square_is_refused(canopy):
    open_side = framed(canopy, UNIT * 600 + 150)
    open_side[:, 735:] = canopy[:, 735:]
    strung = canopy.copy()
    for at in range(130, 1200, 420):
        strung[at : at + 10] = strung[:, at : at + 10] = WHITE
    pictures = {
        "cells of a larger frame": strung,
        "bare canopy": canopy,
        "pole": cv2.line(canopy.copy(), (0, 100), (1200, 700), WHITE, 14),
        "three bars": open_side,
        "a corner outside": framed(canopy, SLANTED + np.array([0, 140])),
        "oblong": framed(canopy, UNIT * [900, 420] + 150),
        "white card": cv2.rectangle(canopy.copy(), (300, 200), (700, 600), WHITE, cv2.FILLED),
        "blank": np.zeros((300, 400, 3), np.uint8),
        "sliver": canopy[:1],
    }
    for image in pictures.values():
        with pytest.raises(UnusableImage, match="No whole sampling frame"):
            find(image)
    with pytest.raises(UnusableImage, match="more than one"):
        find(framed(framed(canopy, UNIT * 400 + 80), UNIT * 400 + [680, 380]))


def test_a_frame_too_small_to_count_in_is_refused(canopy):
    with pytest.raises(UnusableImage, match=r"At 4\.0 mm/px .* at least 333 pixels"):
        measure_frame(framed(canopy, UNIT * 250 + 200), 1, find_model("frames"), 3)


def test_real_canopies_hold_no_frame(data):
    for path in sorted((data / "wheat/images").iterdir())[::30]:
        with pytest.raises(UnusableImage):
            find(decode(path))


@pytest.mark.parametrize("shared_errors", [True, False])
def test_a_fields_interval_holds_its_true_density(shared_errors):
    assert coverage(60, 6, shared_errors=shared_errors) >= 0.9

"""The distance to the ground and the true yaw, from two overlapping photos whose positions are known.

Seen from above, a level surface in one photo is the other's turned, scaled and shifted. The shift is the
baseline over the distance, and its direction against the baseline's is the yaw error.
"""

import cmath
import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from fieldmap.core.arrays import Array, Points
from fieldmap.core.errors import UnusableImage
from fieldmap.imagery.card import reading_card
from fieldmap.imagery.decode import decode, resample
from fieldmap.imagery.photo import Photo

SIDE_PX = 680
FINEST_MM = 8
"""Finer than this, plants at different heights hide the pattern that two photos share."""
LEAST_MATCHES = 14
TRIED = 400
"""The likeliest matches, among which a fit is sought."""
MOUNTING_SD_DEG = 1.2
"""A gimbal's steady tilt. It cancels between photos that face the same way."""


@dataclass(frozen=True)
class Station:
    """A photo in the flight's frame. Levels can be compared only within one sortie."""

    photo: Photo
    place: Points
    level_m: float
    sortie: int
    guess_m: float | None
    """The distance to the surface by the tags alone."""


@dataclass(frozen=True)
class Features:
    points: Points
    """East and north of the nadir, on a surface one unit below."""
    descriptors: Array
    pixel: float
    """The size of a pixel in those units."""


@dataclass(frozen=True)
class Solution:
    distance_m: float
    """Below the first camera."""
    distance_sd_m: float
    yaw_errors_deg: tuple[float, float]
    """To add to each photo's yaw."""
    yaw_sd_deg: float
    matches: int


def find_features(station: Station) -> Features | None:
    """None if the photo is broken or blank."""
    photo = station.photo
    long_side = max(photo.lens.width, photo.lens.height)
    ground_mm = 1000 * (station.guess_m or math.inf) * long_side / photo.lens.focal_px
    side_px = np.clip(ground_mm / FINEST_MM, SIDE_PX / 2, SIDE_PX)
    try:
        with reading_card(photo.path):
            grey = cv2.cvtColor(decode(photo.path, long_side / side_px * 1.2), cv2.COLOR_BGR2GRAY)
    except UnusableImage:
        return None
    if max(grey.shape) > 1.3 * side_px:
        grey = resample(grey, side_px / max(grey.shape))
    orb = cv2.ORB.create(1400, nlevels=3, edgeThreshold=16, fastThreshold=8)
    keypoints, descriptors = orb.detectAndCompute(grey, None)
    if len(keypoints) < LEAST_MATCHES:
        return None
    lens = photo.lens.resized(grey.shape[1], grey.shape[0])
    points = photo.attitude.spread(lens.rays(cv2.KeyPoint.convert(keypoints) + 0.5))
    return Features(points.astype(np.float32), descriptors, 1 / lens.focal_px)


def solve_pair(first: Station, second: Station, seen: tuple[Features, Features], relief_m: float) -> Solution | None:
    """None unless one believable answer stands clear of the rest: rows of plants also match a row out of step."""
    answers = [answer for fit in _fits(*seen) if (answer := _interpret(first, second, *fit))]
    if not answers:
        return None
    best, *rivals = sorted(answers, key=lambda answer: -answer.matches)
    for rival in rivals:
        deeper_leaves = abs(rival.distance_m - best.distance_m) < 0.04 * best.distance_m + relief_m
        same_way = abs(wrap_deg(rival.yaw_errors_deg[0] - best.yaw_errors_deg[0])) < 3
        if rival.matches > 0.6 * best.matches and not (deeper_leaves and same_way):
            return None
    return best


def wrap_deg(angle: float) -> float:
    return (angle + 180) % 360 - 180


def _fits(first: Features, second: Features) -> Iterator[tuple[complex, complex, int]]:
    """The best few ways to lay the second photo on the first: turn and scale, shift, and the matches that agree."""
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(first.descriptors, second.descriptors)
    matches = sorted(matches, key=lambda match: match.distance)
    here, there = first.points[[m.queryIdx for m in matches]], second.points[[m.trainIdx for m in matches]]
    for _ in range(3):
        if len(here) < LEAST_MATCHES:
            return
        fit, inliers = cv2.estimateAffinePartial2D(
            there[:TRIED], here[:TRIED], ransacReprojThreshold=2.5 * first.pixel, maxIters=1500, confidence=0.999
        )
        if fit is None or inliers.sum() < LEAST_MATCHES:
            return
        agree = np.hypot(*(there @ fit[:, :2].T + fit[:, 2] - here).T) < 2.5 * first.pixel
        # One corner can be found several times over, and one patch of pattern proves nothing.
        if len(np.unique(here[agree] // (12 * first.pixel), axis=0)) >= LEAST_MATCHES * 0.7:
            yield complex(fit[0, 0], fit[1, 0]), complex(*fit[:, 2]), int(agree.sum())
        here, there = here[~agree], there[~agree]


def _interpret(first: Station, second: Station, turn: complex, shift: complex, matches: int) -> Solution | None:
    if abs(shift) < 0.03:  # the sky in water, and the drone's own shadow, travel with the camera
        return None
    baseline = complex(*(second.place - first.place))
    distance_m = abs(baseline) / abs(shift)
    if first.guess_m and not 1 / 3 < distance_m / first.guess_m < 3:
        return None
    one, other = first.photo, second.photo
    position_sd_m, tilt_sd = math.hypot(one.position_sd_m, other.position_sd_m), one.tilt_sd_deg
    climb = (second.level_m - first.level_m) / distance_m
    if abs(abs(turn) - 1 - climb) > 0.03 + 0.03 * tilt_sd + 2 * min(position_sd_m, 0.3) / distance_m:
        return None

    yaw_error = -math.degrees(cmath.phase(baseline / shift))
    errors = wrap_deg(yaw_error), wrap_deg(yaw_error - math.degrees(cmath.phase(turn)))
    facing = complex(*one.attitude.rotation[:2, 0]) / complex(*other.attitude.rotation[:2, 0]) / turn
    tilt_deg = math.hypot(tilt_sd, other.tilt_sd_deg, MOUNTING_SD_DEG * abs(facing / abs(facing) - 1))
    relative_sd = math.hypot(position_sd_m / abs(baseline), math.radians(tilt_deg) / abs(shift), 0.005)
    return Solution(distance_m, relative_sd * distance_m, errors, math.degrees(relative_sd), matches)

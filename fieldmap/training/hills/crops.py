"""Labelled crops of single hills."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from fieldmap.core.arrays import Array
from fieldmap.core.columns import Columns
from fieldmap.crops.rice.classify import CROP_M, cut_crops
from fieldmap.crops.rice.layers import MISSING, QUALIFIED
from fieldmap.training.hills.closeups import GSD_MM, Closeup
from fieldmap.training.hills.scenes import Scene, draw_machine, draw_scene

COARSEST_MM = 2.1
PLACING_SD_MM = 7
WHOLE_REAL_SHARE = 0.03
"""Of the crops, those that are real hills where they grew. They are all qualified, so they are kept few."""


@dataclass(frozen=True)
class Crops(Columns):
    images: Array
    states: Array


def draw_crops(count: int, size_px: int, closeups: Sequence[Closeup], seed: int) -> Crops:
    """About that many, in about equal numbers of each state, each among its neighbours."""
    rng, parts, drawn = np.random.default_rng([2, seed]), [], 0
    while drawn < count:
        machine = replace(draw_machine(rng, 0.29, 0.33), row_spacing_m=rng.uniform(0.19, 0.26))
        scene = draw_scene(0.88, GSD_MM, machine, rng, closeups).inside(75 / GSD_MM)
        parts.append(_cut(scene, size_px, rng))
        drawn += len(parts[-1].states)
    whole = [real_crops(closeups, size_px, int(WHOLE_REAL_SHARE * count), rng)] if closeups else []
    return Crops.join(parts + whole)


def real_crops(closeups: Sequence[Closeup], size_px: int, count: int, rng: np.random.Generator) -> Crops:
    """Real rooted hills on their own ground, turned, and from their true size down to a fresh transplant's."""
    hills = [(closeup, hill) for closeup in closeups for hill in closeup.hills]
    parts, side = [], 2 * round(1000 * CROP_M / GSD_MM * 0.6)
    for closeup, hill in (hills[index % len(hills)] for index in range(max(count, 1))):
        centre = hill.corner + 0.7 * hill.middle + 0.3 * hill.foot
        turn = cv2.getRotationMatrix2D(centre.tolist(), rng.uniform(0, 360), rng.uniform(0.55, 1))
        turn[:, 2] += side / 2 - centre
        image = cv2.warpAffine(closeup.image, turn, (side, side), borderMode=cv2.BORDER_REFLECT)
        parts.append(_cut(Scene(image, GSD_MM, np.full((1, 2), side / 2), np.array([QUALIFIED])), size_px, rng))
    return Crops.join(parts)


def _cut(scene: Scene, size_px: int, rng: np.random.Generator) -> Crops:
    working_mm = 1000 * CROP_M / size_px
    scene = scene.photographed(rng.uniform(GSD_MM, COARSEST_MM), rng)
    scene = scene.resampled(max(scene.gsd_mm, working_mm))
    xy_m = (scene.hills * scene.gsd_mm + rng.normal(0, PLACING_SD_MM, scene.hills.shape)) / 1000
    return Crops(cut_crops(scene.image, scene.gsd_mm, xy_m, size_px), scene.state[scene.state != MISSING])

"""Freely turned pictures labelled by the accurate network, for the fast one to learn from.

Turning a photo loosens its boxes, and labellers disagree about half-hidden ears. The teacher draws tight boxes at
any angle, and its score says how sure each one is.
"""

import math
from collections.abc import Sequence

import numpy as np

from fieldmap.core.arrays import Array
from fieldmap.core.parallel import in_order
from fieldmap.crops.wheat.detect import read_maps
from fieldmap.imagery.decode import resample
from fieldmap.training.labels import LabelledPhoto
from fieldmap.training.loop import as_bytes
from fieldmap.training.mosaics import TILE_MM, Mosaics
from fieldmap.training.unexported import Unexported

BATCH = 16
KEPT_PX = 256


def model_labelled(
    teacher: Unexported, photos: Sequence[LabelledPhoto], count: int
) -> list[tuple[LabelledPhoto, Array]]:
    """About `count` pictures with their boxes' weights. An ear at the teacher's threshold weighs a half."""
    gsd_mm, threshold = teacher.card["working_gsd_mm"], teacher.card["threshold"]
    mosaics, rng = Mosaics(photos, gsd_mm), np.random.default_rng(0)
    size_px = round(TILE_MM / gsd_mm / 32) * 32

    def labelled(pair: tuple[Array, Array]) -> tuple[LabelledPhoto, Array]:
        image, maps = pair
        ears = read_maps(maps, size_px / maps.shape[1], threshold / 2)
        boxes = np.hstack([ears[:, :2] - ears[:, 2:4] / 2, ears[:, :2] + ears[:, 2:4] / 2]).clip(0, size_px)
        small = resample(image, KEPT_PX / size_px)
        photo = LabelledPhoto("", "", small, boxes * KEPT_PX / size_px, TILE_MM / KEPT_PX)
        return photo, (ears[:, 4] / threshold - 0.5).clip(0, 1)

    guessed = []
    for _ in range(math.ceil(count / BATCH)):
        images = as_bytes(mosaics.canopies(BATCH, size_px, rng, turned=1, colour=0.3, spread=0.3).images)
        guessed += in_order(labelled, list(zip(images, teacher.network()(images)[0], strict=True)))
    return guessed

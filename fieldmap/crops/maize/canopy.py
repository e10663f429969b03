"""Where the canopy has closed, so that plants can no longer be told apart."""

import itertools

import cv2
import numpy as np
import shapely

from fieldmap.core.arrays import Array, Pixels

SAMPLE_MM, BLOCK_MM = 16, 2400
DARK = 35
"""Pixels no brighter than this are deep shade, or were not photographed. They count as neither leaf nor soil."""


def cover(image: Pixels, gsd_mm: float) -> float:
    """The share of leaf in a picture."""
    step = max(1, round(SAMPLE_MM / gsd_mm))
    blue, green, red = cv2.split(image[::step, ::step].astype(np.int16))
    lit = np.maximum(green, red) > DARK
    leaf = lit & (green > red + 2) & (2 * green - red - blue > green // 8)
    return int(leaf.sum()) / max(int(lit.sum()), 1)


def closed_blocks(image: Pixels, gsd_mm: float, closed_cover: float) -> Array:
    """Boxes, in pixels, in which leaves cover more than that. Each is some rows wide."""
    rows, columns = (
        itertools.pairwise(np.linspace(0, side, max(1, round(side * gsd_mm / BLOCK_MM)) + 1).astype(int))
        for side in image.shape[:2]
    )
    boxes = [
        shapely.box(left, top, right, bottom)
        for (top, bottom), (left, right) in itertools.product(rows, columns)
        if cover(image[top:bottom, left:right], gsd_mm) > closed_cover
    ]
    return np.array(boxes, object)

"""Ground where a hill could stand and not be seen."""

import cv2
import numpy as np
import shapely
from affine import Affine
from scipy.spatial import KDTree

from fieldmap.core.arrays import Array, Points
from fieldmap.crops.rice.contrast import Contrast
from fieldmap.crops.rice.rows.clearance import outline

CELL_PX = 4
"""Of `Contrast.ground`."""
BURNT_OUT, GLARE, GLARE_RATIO = 238, 205, 1.45
"""Grey levels: ground this bright hides hills, as does ground nearly so and much brighter than the rest."""
DROWNED = 0.33
"""Where hills show this much less than the picture's clear ones, others are likely under water."""


def obscured(contrast: Contrast, hills_m: Points) -> shapely.Geometry:
    """Glare, and water so deep that the hills in it fade away. In metres from the picture's corner."""
    brightness = contrast.ground[..., 1]
    usual = np.median(brightness[brightness > 1]) if (brightness > 1).any() else 0
    hidden = brightness > np.clip(GLARE_RATIO * usual, GLARE, BURNT_OUT)
    hidden |= _drowned(contrast, hills_m)
    if not hidden.any():
        return shapely.Polygon()
    scale = contrast.pixel_m * contrast.band.shape[::-1] / brightness.shape[::-1]
    return outline(cv2.dilate(hidden.astype(np.uint8), np.ones((5, 5), np.uint8)), Affine.scale(*scale))


def _drowned(contrast: Contrast, hills_m: Points) -> Array:
    """The ground whose nearest hills are all faint."""
    shape = contrast.ground.shape[:2]
    if len(hills_m) < 50:
        return np.zeros(shape, bool)
    strength = contrast.peak(hills_m)
    around = np.median(strength[KDTree(hills_m).query(hills_m, 12)[1]], axis=1)
    faint = around < DROWNED * np.quantile(around, 0.75)
    if not faint.any():
        return np.zeros(shape, bool)
    row, column = contrast.index(hills_m)
    cells = np.minimum(row // CELL_PX, shape[0] - 1), np.minimum(column // CELL_PX, shape[1] - 1)

    def distance_to(chosen: Array) -> Array:
        empty = np.ones(shape, np.uint8)
        empty[cells[0][chosen], cells[1][chosen]] = 0
        return cv2.distanceTransform(empty, cv2.DIST_L2, 3)

    return distance_to(faint) < distance_to(~faint)

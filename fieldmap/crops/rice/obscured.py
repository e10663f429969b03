"""Ground where a hill could stand and not be seen."""

import cv2
import numpy as np
import shapely
from affine import Affine

from fieldmap.core.arrays import Array, Points
from fieldmap.crops.rice.contrast import CELL_PX, Contrast
from fieldmap.crops.rice.rows.clearance import outline
from fieldmap.crops.rice.rows.lattice import tree_of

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
    scale = Affine.scale(*CELL_PX * contrast.pixel_m)
    return outline(cv2.dilate(hidden.astype(np.uint8), np.ones((5, 5), np.uint8)), scale)


def _drowned(contrast: Contrast, hills_m: Points) -> Array:
    """The ground whose nearest hills are all faint."""
    shape = contrast.ground.shape[:2]
    if len(hills_m) < 50:
        return np.zeros(shape, bool)
    strength, tree = contrast.peak(hills_m), tree_of(hills_m)

    def around(chosen: Array | slice) -> Array:
        return np.median(strength[tree.query(hills_m[chosen], 12)[1]], axis=1)

    least = DROWNED * np.quantile(around(slice(None, None, len(hills_m) // 1000 + 1)), 0.75)
    if not (around(strength < least) < least).any():
        return np.zeros(shape, bool)
    faint, cells = around(slice(None)) < least, np.array(contrast.index(hills_m)) // CELL_PX

    def distance_to(chosen: Array) -> Array:
        empty = np.ones(shape, np.uint8)
        empty[cells[0][chosen], cells[1][chosen]] = 0
        return cv2.distanceTransform(empty, cv2.DIST_L2, 3)

    return distance_to(faint) < distance_to(~faint)

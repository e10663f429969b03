"""A wheat field that can be photographed anywhere."""

import cv2
import numpy as np
from affine import Affine

from fieldmap.core.arrays import Pixels
from fieldmap.imagery.view import View
from fieldmap.simulate.wheat.cameras import Camera, Overhead, Perspective
from fieldmap.simulate.wheat.ears import draw_ears
from fieldmap.simulate.wheat.foliage import draw_foliage
from fieldmap.simulate.wheat.soil import draw_soil
from fieldmap.simulate.wheat.stand import CANOPY_M, Bounds, Stand

REACH_M = 0.2
"""No part of a tiller is further to the side of its ear than this."""


class WheatField(Stand):
    """Positions are metres east and north. Drill rows run north, and `ears(bounds)` is the truth."""

    def photograph(self, view: View) -> Pixels:
        """What the camera records. The view's distance is to the ears, which are `CANOPY_M` above the soil."""
        return self._draw(Perspective(view))

    def orthophoto(self, bounds: Bounds, gsd_mm: float) -> tuple[Pixels, Affine]:
        """The window from straight above with north up, and the transform from its pixels to metres."""
        west, south, east, north = bounds
        gsd_m = gsd_mm / 1000
        transform = Affine(gsd_m, 0, west, 0, -gsd_m, north)
        return self._draw(
            Overhead((round((east - west) / gsd_m), round((north - south) / gsd_m)), transform)
        ), transform

    def _draw(self, camera: Camera) -> Pixels:
        lattice = np.mgrid[0:1:5j, 0:1:5j].reshape(2, -1).T * camera.size
        seen = np.vstack([camera.ground(lattice, height_m) for height_m in (0, CANOPY_M)])
        (west, south), (east, north) = seen.min(axis=0) - REACH_M, seen.max(axis=0) + REACH_M
        tillers = self.tillers((west, south, east, north))
        # Neighbours share their light and ripeness, which gives a canopy its mottled look from afar.
        light = np.exp(0.13 * self.waves(tillers.ears[:, :2], 0.3, stream=3))
        ripeness = 0.3 + 0.08 * self.waves(tillers.ears[:, :2], 3, stream=4)
        ripeness += 0.5 * (1 - self.density(tillers.ears[:, :2]) / self.ears_m2)  # poor wheat ripens first

        picture = draw_foliage(draw_soil(self, camera), camera, tillers, light, ripeness)
        picture = draw_ears(picture, camera, tillers, light, ripeness)
        return cv2.GaussianBlur(picture, (3, 3), 0.5)  # no lens is perfectly sharp

"""A paddy that a drone can photograph from any height."""

import functools
from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from affine import Affine

from fieldmap.core.arrays import Pixels
from fieldmap.imagery.decode import resample
from fieldmap.imagery.frame import warp_matrix
from fieldmap.imagery.view import View
from fieldmap.simulate.drone import photograph
from fieldmap.simulate.rice.conditions import Conditions
from fieldmap.simulate.rice.scene import Canvas, bare_canvas, grass_over, plant
from fieldmap.simulate.rice.stand import Stand

GROUND_GSD_MM = 5.0
COARSEST_DRAWN_MM = 2.0
"""Leaves are a few millimetres wide, so they are drawn this finely however high the camera is."""


@dataclass(frozen=True)
class Paddy:
    stand: Stand
    extent: shapely.Geometry
    """The ground that is drawn. Photos should stay over it."""
    conditions: Conditions = Conditions()  # noqa: RUF009 (it is frozen)
    bunds: tuple[shapely.Polygon, ...] = ()
    seed: int = 0

    @functools.cached_property
    def ground(self) -> Canvas:
        rng = np.random.default_rng(self.seed)
        canvas = bare_canvas(self.extent, GROUND_GSD_MM, self.conditions, rng)
        for bund in self.bunds:
            grass_over(canvas, bund, self.conditions, rng)
        return canvas

    def photograph(self, view: View) -> Pixels:
        photo_mm = 1000 * view.distance_m / view.lens.focal_px
        drawn_mm = min(photo_mm / 2, COARSEST_DRAWN_MM)
        west, south, east, north = view.footprint().buffer(0.1).bounds
        size = round(1000 * (east - west) / drawn_mm), round(1000 * (north - south) / drawn_mm)
        window = Canvas.of(np.zeros((1, 1, 3), np.uint8), west, north, drawn_mm).transform
        lookup = warp_matrix(~self.ground.transform @ window)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        bare = cv2.warpAffine(self.ground.image, lookup, size, None, flags, cv2.BORDER_REFLECT)
        camera = (view.east, view.north, view.distance_m)
        image, _ = plant(Canvas.of(bare, west, north, drawn_mm), self.stand, self.conditions, camera)
        reduced = resample(image, drawn_mm / photo_mm)
        return photograph(view, reduced, window @ Affine.scale(*np.divide(size, reduced.shape[1::-1])))

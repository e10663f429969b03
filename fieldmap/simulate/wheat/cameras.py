"""Two ways to look at a canopy: through a drone's lens, and straight down as on a map."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from affine import Affine

from fieldmap.core.arrays import Array, Points
from fieldmap.imagery.frame import move
from fieldmap.imagery.view import View
from fieldmap.simulate.wheat.stand import CANOPY_M


class Camera(Protocol):
    @property
    def size(self) -> tuple[int, int]:
        """Width and height in pixels."""

    def pixels(self, points: Array) -> Array:
        """Where points appear. The last axis holds east, north and height, and becomes x and y."""

    def ground(self, pixels: Points, height_m: float) -> Points:
        """What the pixels see at a height above the soil."""


@dataclass(frozen=True)
class Perspective:
    view: View
    """Its distance is to the mean height of the ears."""

    @property
    def size(self) -> tuple[int, int]:
        return self.view.lens.width, self.view.lens.height

    def pixels(self, points: Array) -> Array:
        flat = points.reshape(-1, 3)
        on_canopy = self.view.nadir + (flat[:, :2] - self.view.nadir) / self._depth(flat[:, 2:])
        return self.view.to_pixels(on_canopy).reshape(*points.shape[:-1], 2)

    def ground(self, pixels: Points, height_m: float) -> Points:
        return self.view.nadir + (self.view.to_ground(pixels) - self.view.nadir) * self._depth(np.array(height_m))

    def _depth(self, height_m: Array) -> Array:
        """The distance below the camera, as a multiple of the canopy's."""
        return 1 + (CANOPY_M - height_m) / self.view.distance_m


@dataclass(frozen=True)
class Overhead:
    size: tuple[int, int]
    transform: Affine
    """From pixels to metres."""

    def pixels(self, points: Array) -> Array:
        return move(points[..., :2], ~self.transform)

    def ground(self, pixels: Points, height_m: float) -> Points:
        return move(pixels, self.transform)

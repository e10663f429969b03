"""A camera above a level surface: from pixels to the ground and back."""

import functools
import math
from dataclasses import dataclass

import numpy as np
import shapely

from fieldmap.core.arrays import Array, Points
from fieldmap.imagery.lens import Lens

WIDEST_VIEW_DEG = 40
"""Further from straight down than this, plants hide each other and look unlike the training photos."""


@dataclass(frozen=True)
class Attitude:
    """Gimbal angles in degrees: yaw from north, then pitch (-90 looks down), then roll."""

    yaw: float = 0
    pitch: float = -90
    roll: float = 0

    @classmethod
    def of_airframe(cls, yaw: float, pitch: float, roll: float) -> "Attitude":
        """For a camera fixed to look down from an aircraft with these angles, the top of the picture forward."""
        right, belly, _ = cls(yaw, pitch, roll).rotation.T
        if math.hypot(*belly[:2]) < 1e-6:
            return cls(yaw)
        level = cls(math.degrees(math.atan2(belly[0], belly[1])), math.degrees(math.asin(belly[2])))
        along_right, along_down, _ = right @ level.rotation
        return cls(level.yaw, level.pitch, math.degrees(math.atan2(along_down, along_right)))

    @functools.cached_property
    def rotation(self) -> Array:
        """Turns the camera's right, down and forward into east, north and up."""
        (sy, cy), (sp, cp), (sr, cr) = (
            (math.sin(angle), math.cos(angle)) for angle in map(math.radians, (self.yaw, self.pitch, self.roll))
        )
        forward, level_right = np.array([sy * cp, cy * cp, sp]), np.array([cy, -sy, 0])
        level_down = np.array([sy * sp, cy * sp, -cp])
        return np.column_stack([cr * level_right + sr * level_down, cr * level_down - sr * level_right, forward])

    @property
    def tilt_deg(self) -> float:
        """The angle from straight down."""
        return math.degrees(math.acos(np.clip(-self.rotation[2, 2], -1, 1)))

    def spread(self, rays: Points) -> Points:
        """Where the rays land, east and north of the nadir, on a surface one unit below."""
        directions = np.column_stack([rays, np.ones(len(rays))]) @ self.rotation.T
        return directions[:, :2] / np.maximum(-directions[:, 2:], 1e-3)


@dataclass(frozen=True)
class View:
    lens: Lens
    attitude: Attitude
    east: float
    north: float
    distance_m: float
    """From the camera straight down to the counted surface."""

    @property
    def nadir(self) -> Points:
        return np.array([self.east, self.north])

    @property
    def gsd_mm(self) -> float:
        """The ground size of the pixel at the picture's centre."""
        return 1000 * self.distance_m / self.lens.focal_px / max(-self.attitude.rotation[2, 2], 0.01) ** 1.5

    def to_ground(self, pixels: Points) -> Points:
        return self.nadir + self.distance_m * self.attitude.spread(self.lens.rays(pixels))

    def to_pixels(self, ground: Points) -> Points:
        """Where the ground points appear. Points well outside the picture stay outside it."""
        seen = np.column_stack([ground - self.nadir, np.full(len(ground), -self.distance_m)]) @ self.attitude.rotation
        rays = seen[:, :2] / np.maximum(seen[:, 2:], 1e-6)
        # Past the corners the distortion polynomial turns back, and would fold far ground into the picture.
        beyond = np.maximum(np.hypot(*rays.T) / np.hypot(*_edge_rays(self.lens).T).max(), 1)[:, None]
        return (self.lens.pixels(rays / beyond) - [self.lens.cx, self.lens.cy]) * beyond + [self.lens.cx, self.lens.cy]

    def footprint(self) -> shapely.Polygon:
        """All the ground in the picture."""
        return shapely.Polygon(self.nadir + self.distance_m * self.attitude.spread(_edge_rays(self.lens)))

    def countable(self) -> shapely.Polygon:
        """The ground that is seen steeply enough to count."""
        reach = self.distance_m * math.tan(math.radians(WIDEST_VIEW_DEG))
        return self.footprint().intersection(shapely.Point(self.nadir).buffer(reach, 8))


@functools.lru_cache(maxsize=64)
def _edge_rays(lens: Lens) -> Points:
    return lens.rays(lens.outline())

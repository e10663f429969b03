"""Metres east and north of a place on the Earth."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from affine import Affine
from pyproj import Proj

from fieldmap.core.arrays import Array, Points


@dataclass(frozen=True)
class Frame:
    """A transverse Mercator plane centred on a flight or field, so that its north is true and its scale exact."""

    lon: float
    lat: float

    @classmethod
    def around(cls, lonlat: Points) -> "Frame":
        """Centred on the middle one of the points, which a stray point cannot move."""
        lon, lat = np.quantile(lonlat, 0.5, axis=0, method="lower").round(5)
        return cls(float(lon), float(lat))

    @property
    def crs(self) -> str:
        return f"+proj=tmerc +lon_0={self.lon} +lat_0={self.lat} +ellps=WGS84 +units=m"

    def xy(self, lonlat: Points) -> Points:
        return np.column_stack(_projection(self.crs)(*_columns(lonlat)))

    def lonlat(self, xy: Points) -> Points:
        return np.column_stack(_projection(self.crs)(*_columns(xy), inverse=True))

    def project(self, geometry: Any) -> Any:
        """A geometry, or an array of them, from longitude and latitude into metres."""
        return shapely.transform(geometry, self.xy)

    def unproject(self, geometry: Any) -> Any:
        return shapely.transform(geometry, self.lonlat)

    def north_deg(self, lonlat: Points) -> Array:
        """The bearing of true north in this plane, at each point."""
        return ((self.lon - lonlat[:, 0] + 180) % 360 - 180) * np.sin(np.radians(lonlat[:, 1]))

    def affine_to(self, other: "Frame", near: Points) -> Affine:
        """From this plane to another. Within a kilometre of `near` it is right to a millimetre."""
        origin = np.reshape(near, 2)
        return linearised(lambda xy: other.xy(self.lonlat(xy)), origin, (10, 10))


def linearised(transform: Callable[[Points], Points], origin: Points, steps: tuple[float, float]) -> Affine:
    """The affine transform that agrees with a smooth one at the origin, and one step from it along each axis."""
    at, right, down = transform(origin + np.array([[0, 0], [1, 0], [0, 1]]) * steps)
    (a, d), (b, e) = (right - at) / steps[0], (down - at) / steps[1]
    return Affine(a, b, at[0], d, e, at[1]) @ Affine.translation(*-origin)


def move(points: Points, transform: Affine) -> Points:
    """Points through an affine transform."""
    matrix = np.reshape(transform[:6], (2, 3))
    return points @ matrix[:, :2].T + matrix[:, 2]


def warp_matrix(transform: Affine) -> Array:
    """A transform between pictures as OpenCV takes it: from the first pixel's centre, where ours is from its corner."""
    return np.reshape((Affine.translation(-0.5, -0.5) @ transform @ Affine.translation(0.5, 0.5))[:6], (2, 3))


def move_shape(geometry: Any, transform: Affine) -> Any:
    return shapely.transform(geometry, lambda points: move(points, transform))


def _columns(points: Points) -> tuple[Array, Array]:
    x, y = np.asarray(points, float).reshape(-1, 2).T
    return x, y


@functools.lru_cache(maxsize=512)
def _projection(crs: str) -> Proj:
    return Proj(crs)

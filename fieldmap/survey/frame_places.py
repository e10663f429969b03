"""Laying sampling frames on the map. Each counts whole, although its position is only good to metres."""

import numpy as np
import shapely

from fieldmap.core.arrays import Points
from fieldmap.core.errors import UnusableImage
from fieldmap.imagery.listing import OUTSIDE

GPS_ERROR_M, RTK_ERROR_M = 10, 1
"""A frame this far outside a field is taken to lie in it."""
MOST_SHIFT_M = 25
GAP_M = 0.02


class Places:
    """Gives each frame the nearest spot that is inside its field and clear of the frames before it."""

    def __init__(self, fields: shapely.Geometry | None, side_m: float) -> None:
        self._fields = None if fields is None else shapely.STRtree(shapely.get_parts(fields))
        self._apart_m = side_m + GAP_M
        self._taken = np.zeros((0, 2))
        self._surveyed: list[Points] = []

    def take(self, wanted: Points, surveyed: bool = False) -> Points:
        """The middle of the frame. Raises `UnusableImage` if it is in no field, or has been counted.

        A `surveyed` place comes from RTK, which can tell that two photos show one frame.
        """
        if surveyed:
            if any(np.hypot(*(wanted - other)) < 0.8 * self._apart_m for other in self._surveyed):
                raise UnusableImage("Another photo shows the same frame.")
            self._surveyed.append(wanted)
        point = shapely.Point(wanted)
        ground = point.buffer(MOST_SHIFT_M, cap_style="square")
        if self._fields is not None:
            near = self._fields.query_nearest(point, RTK_ERROR_M if surveyed else GPS_ERROR_M)
            if not len(near):
                raise UnusableImage(OUTSIDE)
            ground = ground.intersection(self._fields.geometries[near.min()])
        others = self._taken[abs(self._taken - wanted).max(axis=1) < MOST_SHIFT_M + self._apart_m]
        crowded = shapely.union_all(shapely.box(*(others - self._apart_m).T, *(others + self._apart_m).T))
        # In a plot too narrow for that, the part of the frame that fits is counted.
        for inset_m in (self._apart_m / 2**0.5, self._apart_m / 4):
            if not (free := ground.buffer(-inset_m).difference(crowded)).is_empty:
                spot = shapely.get_coordinates(shapely.shortest_line(free, point))[0]
                self._taken = np.vstack([self._taken, spot])
                return spot
        raise UnusableImage("Its field has no room for another frame. Check --frame and the boundary.")

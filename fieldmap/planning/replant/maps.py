"""The sheets' maps, as SVG paths in metres with y running south."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from fieldmap.core.arrays import Array, Points
from fieldmap.core.layers import Rows
from fieldmap.imagery.frame import Frame
from fieldmap.planning.documents import svg_area, svg_line

WIDTH, HEIGHT = 300, 210
"""A map's size in the units of its labels."""
LABEL = 14
"""Stop numbers keep this far apart."""

Mark = tuple[str, float, float]


@dataclass(frozen=True)
class Map:
    unit_m: float
    """Metres in one unit of `WIDTH`."""
    left: float
    top: float
    bar_m: float
    around: str
    fields: str
    zones: list[tuple[str, bool]]
    """Each zone's outline, and whether it was measured."""
    route: str
    leaders: str
    """From zones to their numbers."""
    stops: list[Mark]
    corners: list[Mark]
    names: list[Mark]


class Atlas:
    """Draws any of a plan's zones among the farm's fields."""

    def __init__(self, boundaries: Mapping[int, shapely.Geometry]) -> None:
        self.boundaries, self._tree = boundaries, shapely.STRtree(list(boundaries.values()))

    def draw(self, zones: Sequence[Rows]) -> Map:
        """Within one field, every stop is numbered. Over several, each field shows its name and its first stop."""
        names = {zone["field_id"]: zone["field"] for zone in zones}
        frame = Frame(zones[0]["corner_lon"], zones[0]["corner_lat"])
        fields = frame.project([self.boundaries.get(key, shapely.Polygon()) for key in names])
        shapes = frame.project([zone["geometry"] for zone in zones])
        low, high = np.reshape(shapely.total_bounds([*fields, *shapes]), (2, 2))
        unit_m = float(((high - low) / (WIDTH - 70, HEIGHT - 56)).max())
        low, high = ((low + high + side * unit_m * np.array([WIDTH, HEIGHT])) / 2 for side in (-1, 1))
        view = shapely.box(*low, *high)
        around = frame.project(self._tree.geometries[self._tree.query(frame.unproject(view))])
        centres = shapely.get_coordinates(shapely.point_on_surface(shapes))

        one = len(names) == 1
        numbered = [at for at, zone in enumerate(zones) if one or not at or zone["field"] != zones[at - 1]["field"]]
        labels = _spread(centres[numbered], shapely.union_all(shapes), LABEL * unit_m, view.buffer(-9 * unit_m))
        corners = {(zone["corner"], zone["corner_lon"], zone["corner_lat"]) for zone in zones if one}
        field_at = shapely.get_coordinates(shapely.point_on_surface(fields))
        return Map(
            unit_m,
            low[0],
            -high[1],
            _round_down(WIDTH * unit_m / 4),
            _outlines(around, unit_m),
            _outlines(fields, unit_m),
            [(svg_area(shape), zone["measured"]) for shape, zone in zip(shapes, zones, strict=True)],
            svg_line(centres) if zones[0]["crew"] else "",
            "".join(svg_line(np.array(ends)) for ends in zip(centres[numbered], labels, strict=True)),
            [(str(zones[at]["stop"]), x, -y) for at, (x, y) in zip(numbered, labels, strict=True)],
            [(name, *frame.xy(np.array(place))[0] * (1, -1)) for name, *place in sorted(corners)],
            [] if one else [(name, x, -y) for name, (x, y) in zip(names.values(), field_at, strict=False)],
        )


def _outlines(fields: Array, unit_m: float) -> str:
    return "".join(map(svg_area, shapely.simplify(fields, unit_m / 4)))


def _spread(anchors: Points, ground: shapely.Geometry, apart_m: float, view: shapely.Geometry) -> Points:
    """A place near each anchor that keeps clear of the other labels and, if it can, of the zones."""
    rings = itertools.product(np.arange(0.8, 6, 0.5), np.arange(0.5, 12) * np.pi / 6)
    offsets = apart_m * np.array([(radius * np.cos(angle), radius * np.sin(angle)) for radius, angle in rings])
    covered, placed = ground.buffer(apart_m / 2, 2), np.zeros((0, 2))
    shapely.prepare([covered, view])
    for anchor in anchors:
        places = anchor + offsets
        crowded = (np.linalg.norm(places[:, None] - placed, axis=2) < apart_m).any(axis=1)
        unusable, hiding = crowded | ~shapely.contains_xy(view, *places.T), shapely.contains_xy(covered, *places.T)
        placed = np.vstack([placed, places[(np.hypot(*offsets.T) / apart_m + hiding + 100 * unusable).argmin()]])
    return placed


def _round_down(length_m: float) -> float:
    power = 10.0 ** math.floor(math.log10(length_m))
    return max(step * power for step in (1, 2, 5) if step * power <= length_m * (1 + 1e-9))

"""The sheets' maps, as SVG paths in metres with y running south."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely

from fieldmap.core.arrays import Array, Points
from fieldmap.core.documents import scale_bar_m, svg_area, svg_line
from fieldmap.core.layers import Rows
from fieldmap.imagery.frame import Frame

WIDTH, HEIGHT = 280, 220
"""A map's size in the units of its labels."""
LABEL = 15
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
    zones: Sequence[tuple[str, bool]] = ()
    """Each zone's outline, and whether it was measured."""
    route: str = ""
    leaders: str = ""
    """From zones to their numbers."""
    stops: Sequence[Mark] = ()
    corners: Sequence[Mark] = ()
    names: Sequence[Mark] = ()


class Atlas:
    """Draws any of a plan's zones among the farm's fields."""

    def __init__(self, boundaries: Mapping[int, shapely.Geometry]) -> None:
        self.boundaries, self._tree = boundaries, shapely.STRtree(list(boundaries.values()))

    def draw(self, zones: Sequence[Rows]) -> Map:
        """Within one field, every stop is numbered. Over several, each field shows its name and its first stop."""
        names = {zone["field_id"]: zone["field"] for zone in zones}
        frame = Frame(zones[0]["corner_lon"], zones[0]["corner_lat"])
        shapes = frame.project([zone["geometry"] for zone in zones])
        # A field that was deleted from the store since is drawn as one of its zones.
        drawn = {zone["field_id"]: self.boundaries.get(zone["field_id"], zone["geometry"]) for zone in zones}
        fields = frame.project(list(drawn.values()))
        low, high = np.reshape(shapely.total_bounds([*fields, *shapes]), (2, 2))
        unit_m = float(((high - low) / (WIDTH - 60, HEIGHT - 64)).max())
        low, high = ((low + high + side * unit_m * np.array([WIDTH, HEIGHT])) / 2 for side in (-1, 1))
        view = shapely.box(*low, *high)
        around = frame.project(self._tree.geometries[self._tree.query(frame.unproject(view))])
        bar_m = scale_bar_m(WIDTH * unit_m / 4)
        base = Map(unit_m, low[0], -high[1], bar_m, _outlines(around, unit_m), _outlines(fields, unit_m))
        if len(names) > 1:
            places = dict(zip(names, _inner_points(fields), strict=True))
            firsts = {zone["field_id"]: zone["stop"] for zone in reversed(zones)}
            return replace(
                base,
                route=svg_line(np.array([places[zone["field_id"]] for zone in zones])),
                stops=[(str(firsts[key]), x, -y) for key, (x, y) in places.items()],
                names=[(names[key], x, -y) for key, (x, y) in places.items()],
            )
        centres = _inner_points(shapes)
        labels = _spread(centres, shapely.union_all(shapes), LABEL * unit_m, view.buffer(-9 * unit_m))
        corners = {(zone["corner"], zone["corner_lon"], zone["corner_lat"]) for zone in zones}
        return replace(
            base,
            zones=[(svg_area(shape), zone["measured"]) for shape, zone in zip(shapes, zones, strict=True)],
            route=svg_line(centres),
            leaders="".join(svg_line(np.array(ends)) for ends in zip(centres, labels, strict=True)),
            stops=[(str(zone["stop"]), x, -y) for zone, (x, y) in zip(zones, labels, strict=True)],
            corners=[(name, *frame.xy(np.array(place))[0] * (1, -1)) for name, *place in sorted(corners)],
        )


def _inner_points(shapes: Array) -> Points:
    return shapely.get_coordinates(shapely.point_on_surface(shapes))


def _outlines(fields: Array, unit_m: float) -> str:
    return svg_area(shapely.simplify(fields, unit_m / 4))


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

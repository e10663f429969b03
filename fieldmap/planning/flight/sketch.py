"""A small map of each field's route, as SVG paths for the settings card."""

from dataclasses import dataclass

import numpy as np

from fieldmap.core.documents import svg_area, svg_line
from fieldmap.planning.flight.missions import Waypoint
from fieldmap.planning.flight.plan import Stage
from fieldmap.planning.flight.route import Route


@dataclass(frozen=True)
class Sketch:
    """Metres, with y running south."""

    route: Route
    box: tuple[float, float, float]
    """Left, top and side of the square to show."""
    field: str
    counted: str
    low: str
    high: str
    """The ways flown at the transit height."""
    starts: list[tuple[int, float, float]]
    """Each mission's number and where it enters the field."""


def sketches(stage: Stage) -> list[Sketch]:
    visits: dict[str, dict[int, list[Waypoint]]] = {}
    for mission in stage.missions:
        for waypoint in mission.waypoints:
            visits.setdefault(waypoint.field, {}).setdefault(mission.number, []).append(waypoint)
    return [_sketch(route, visits.get(route.field.name, {})) for route in stage.routes]


def _sketch(route: Route, visits: dict[int, list[Waypoint]]) -> Sketch:
    ground = route.frame.project(route.field.boundary)
    west, south, east, north = ground.bounds
    side = 1.1 * max(east - west, north - south)
    low: list[str] = []
    high: list[str] = []
    starts = []
    for number, waypoints in visits.items():
        places = route.frame.xy(np.array([(point.lon, point.lat) for point in waypoints]))
        starts.append((number, places[0, 0], -places[0, 1]))
        for index, point in enumerate(waypoints[:-1]):
            (low if point.photo else high).append(svg_line(places[index : index + 2]))
    box = (west + east - side) / 2, -(south + north + side) / 2, side
    counted = route.counted.simplify(side / 2000)
    return Sketch(route, box, svg_area(ground), svg_area(counted), "".join(low), "".join(high), starts)

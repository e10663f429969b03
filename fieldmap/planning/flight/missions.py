"""Routes cut into missions that each fit one battery and the flight app's limits."""

import itertools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from fieldmap.core.errors import FieldmapError
from fieldmap.planning.flight.patterns import LONGEST_STRIP_M, SHORTEST_LEG_M, Leg
from fieldmap.planning.flight.route import Route
from fieldmap.planning.flight.setup import Setup

TRANSIT_M_S, CLIMB_M_S, DESCENT_M_S, ACCELERATION_M_S2 = 10.0, 3.0, 2.0, 2.0
HOVER_S, PHOTO_S, TAKEOFF_AND_LANDING_S = 1.0, 1.0, 60.0
TAKEOFF_WITHIN_M = 500
"""The flight out and back that each battery keeps time for, and the furthest that a joined field may start."""
MOST_WPML_WAYPOINTS, MOST_OTHER_WAYPOINTS = 65_535, 99
METRES_PER_DEGREE = 111_250


@dataclass(frozen=True)
class Waypoint:
    field: str
    lon: float
    lat: float
    height_m: float
    """Above the take-off point."""
    heading_deg: float
    speed_m_s: float
    """On the way to the next waypoint."""
    photo: bool = False
    photo_every_m: float | None = None
    """On the way to the next waypoint."""

    def metres_to(self, other: "Waypoint") -> float:
        """Over the ground."""
        east = (other.lon - self.lon) * math.cos(math.radians(self.lat))
        return METRES_PER_DEGREE * math.hypot(east, other.lat - self.lat)


@dataclass
class Mission:
    """It starts and ends at the transit height. The aircraft stops at every waypoint."""

    number: int
    setup: Setup
    transit_m: float
    waypoints: list[Waypoint] = field(default_factory=list)
    photos: int = 0

    @property
    def fields(self) -> list[str]:
        return list(dict.fromkeys(waypoint.field for waypoint in self.waypoints))

    @property
    def name(self) -> str:
        """Fit for a file and for DJI's route library, which takes no dots or underscores."""
        plain = re.sub(r"[\W_]+", "-", self.fields[0])[:30].strip("-")
        return "-".join(filter(None, (f"{self.number:03d}", plain, self.setup.need.pattern)))

    @property
    def length_m(self) -> float:
        return sum(math.hypot(a.metres_to(b), b.height_m - a.height_m) for a, b in itertools.pairwise(self.waypoints))

    @property
    def route_s(self) -> float:
        return _seconds(self.waypoints, self.setup)

    @property
    def seconds(self) -> float:
        """From take-off to landing."""
        return self.route_s + _overhead_s(self.waypoints[0], self.waypoints[-1], self.transit_m)


def cut_missions(routes: Sequence[Route], transit_m: float, battery_s: float, join: bool, first: int) -> list[Mission]:
    """The routes share one setup. Missions are numbered from `first`."""
    setup = routes[0].setup
    most = MOST_WPML_WAYPOINTS if setup.camera.aircraft.wpml else MOST_OTHER_WAYPOINTS
    missions: list[Mission] = []
    spent_s = 0.0
    for route in routes:
        for before, leg in zip([None, *route.legs], route.legs, strict=False):
            work = _work(route, leg)
            if missions and (before or (join and missions[-1].waypoints[0].metres_to(work[0]) <= TAKEOFF_WITHIN_M)):
                mission = missions[-1]
                last = mission.waypoints[-1]
                direct = before is not None and route.stays_inside(before.end, leg.start)
                tail = _joined(last, work, None if direct else transit_m)
                added_s = _seconds(tail, setup)
                closing_s = _seconds(_climb(tail[-1], transit_m), setup)
                closing_s += _overhead_s(mission.waypoints[0], tail[-1], transit_m)
                if (
                    spent_s + added_s + closing_s <= battery_s
                    and len(mission.waypoints) + len(tail) <= most
                    and last.metres_to(work[0]) <= LONGEST_STRIP_M
                ):
                    mission.waypoints[-1:] = tail
                    mission.photos += leg.photos - (not _apart(last, work[0]))
                    spent_s += added_s
                    continue
            waypoints = [*_descent(work[0], transit_m), *work[1:]]
            missions.append(Mission(first + len(missions), setup, transit_m, waypoints, leg.photos))
            spent_s = _seconds(waypoints, setup)
    for mission in missions:
        mission.waypoints[-1:] = _climb(mission.waypoints[-1], transit_m)
        if len(mission.waypoints) == 1:  # A mission needs two.
            mission.waypoints[:0] = _descent(mission.waypoints[0], transit_m + 2)[:1]
        if mission.seconds > battery_s + 1:
            raise FieldmapError(
                f"{battery_s / 60:g} minutes is too short to fly out, photograph and return. Raise --battery-minutes."
            )
    return missions


def _work(route: Route, leg: Leg) -> list[Waypoint]:
    setup = route.setup
    (lon, lat), (end_lon, end_lat) = route.frame.lonlat(np.array([leg.start, leg.end])).tolist()
    heading = (leg.heading_deg + 180) % 360 - 180
    start = Waypoint(route.field.name, lon, lat, setup.height_m, heading, setup.speed_m_s, photo=True)
    end = replace(start, lon=end_lon, lat=end_lat)
    if leg.photos > 2:
        step_m = leg.length_m / (leg.photos - 1)
        speed_m_s = min(setup.speed_m_s, max(math.floor(10 * step_m / setup.camera.aircraft.interval_s) / 10, 0.1))
        start = replace(start, photo_every_m=step_m, speed_m_s=speed_m_s)
    return [start, end][: leg.photos]


def _joined(last: Waypoint, work: list[Waypoint], transit_m: float | None) -> list[Waypoint]:
    """The waypoints that take the place of the last one, to fly `work` after it: directly, or by that height."""
    if not _apart(last, work[0]):
        return [replace(work[0], lon=last.lon, lat=last.lat), *(point for point in work[1:] if _apart(last, point))]
    if transit_m is None:
        return [last, *work]
    return [*_climb(last, transit_m), *_descent(work[0], transit_m), *work[1:]]


def _apart(one: Waypoint, other: Waypoint) -> bool:
    return one.metres_to(other) >= 0.9 * SHORTEST_LEG_M


def _climb(start: Waypoint, height_m: float) -> list[Waypoint]:
    if height_m <= start.height_m:
        return [start]
    return [replace(start, speed_m_s=CLIMB_M_S), replace(start, height_m=height_m, speed_m_s=TRANSIT_M_S, photo=False)]


def _descent(end: Waypoint, height_m: float) -> list[Waypoint]:
    if height_m <= end.height_m:
        return [end]
    return [replace(end, height_m=height_m, speed_m_s=DESCENT_M_S, photo=False, photo_every_m=None), end]


def _seconds(waypoints: Sequence[Waypoint], setup: Setup) -> float:
    total = 0.0
    for here, there in itertools.pairwise(waypoints):
        metres = math.hypot(here.metres_to(there), there.height_m - here.height_m)
        peak_m_s = min(here.speed_m_s, math.sqrt(metres * ACCELERATION_M_S2))
        total += metres / peak_m_s + peak_m_s / ACCELERATION_M_S2
        total += there.photo * (PHOTO_S + HOVER_S * (setup.need.pattern == "sample"))
    return total


def _overhead_s(first: Waypoint, last: Waypoint, transit_m: float) -> float:
    """Take-off, the flights out and home, and landing."""
    level_m = 2 * TAKEOFF_WITHIN_M + first.metres_to(last)
    return TAKEOFF_AND_LANDING_S + transit_m / CLIMB_M_S + transit_m / DESCENT_M_S + level_m / TRANSIT_M_S

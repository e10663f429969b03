"""One field's flight at one height: its legs in the order to fly them."""

import functools
from dataclasses import dataclass

import numpy as np
import shapely

from fieldmap.fields.field import Field
from fieldmap.imagery.frame import Frame
from fieldmap.planning.flight.patterns import Leg, cover, sample_count, samples
from fieldmap.planning.flight.setup import Setup

SLACK_M = 0.25
"""Photos lie this far inside the setback, so that the way between two of them stays inside it too."""
CLIMB_COSTS_M = 100
"""A climb to the transit height and back takes about as long as this much level flight."""
NEAREST_TRIED = 12
MOST_EXACT_VERTICES, SMOOTHING_M = 1000, 0.5
"""A walked outline's jitter takes minutes to buffer, so it is smoothed and the setback widened to match."""


@dataclass(frozen=True)
class Route:
    field: Field
    setup: Setup
    frame: Frame
    allowed: shapely.Geometry
    """Where the aircraft may be below the transit height, in `frame`."""
    legs: list[Leg]

    @property
    def photos(self) -> int:
        return sum(leg.photos for leg in self.legs)

    @functools.cached_property
    def counted(self) -> shapely.Geometry:
        """The ground that the photos will count, in `frame`."""
        seen = shapely.union_all([leg.counted(self.setup) for leg in self.legs])
        return seen.intersection(self.frame.project(self.field.boundary).buffer(0))

    def stays_inside(self, start: tuple[float, float], end: tuple[float, float]) -> bool:
        return self.allowed.covers(shapely.LineString([start, end]))


def lay_route(field: Field, setup: Setup, setback_m: float) -> Route | None:
    """None if the setback leaves no room to fly."""
    frame = field.frame
    ground = frame.project(field.boundary).buffer(0)
    if shapely.get_num_coordinates(ground) > MOST_EXACT_VERTICES:
        ground, setback_m = ground.simplify(SMOOTHING_M), setback_m + SMOOTHING_M
    allowed = ground.buffer(-setback_m)
    flyable = ground.buffer(-setback_m - SLACK_M)
    flyable = shapely.MultiPolygon([part for part in shapely.get_parts(flyable) if part.area >= 1])
    if flyable.is_empty:
        return None
    if setup.need.pattern == "cover":
        legs = cover(flyable, setup, setback_m + SLACK_M)
    else:
        legs = samples(flyable, setup, sample_count(ground.area, setup))
    shapely.prepare(allowed)
    return Route(field, setup, frame, allowed, _in_order(legs, allowed, setup.need.pattern == "cover"))


def _in_order(legs: list[Leg], allowed: shapely.Geometry, strips: bool) -> list[Leg]:
    """From one edge, always on to the leg that is quickest to reach, by whichever end is nearer."""
    ends = np.array([(leg.start, leg.end) for leg in legs]).reshape(-1, 2)
    waiting = np.ones(len(ends), bool)
    end = 0 if strips else int(np.hypot(*(ends - ends.mean(axis=0)).T).argmax())
    ordered = []
    while True:
        ordered.append(legs[end // 2].reversed() if end % 2 else legs[end // 2])
        waiting[[end, end ^ 1]] = False
        left = np.flatnonzero(waiting)
        if not len(left):
            return ordered
        here = ends[end ^ 1]
        distance = np.hypot(*(ends[left] - here).T)
        near = np.argpartition(distance, min(NEAREST_TRIED, len(left)) - 1)[:NEAREST_TRIED]
        inside = shapely.covers(allowed, shapely.linestrings([(here, there) for there in ends[left[near]]]))
        end = int(left[near[np.argmin(distance[near] + CLIMB_COSTS_M * ~inside)]])

"""One crew's day: which zones, and in what order."""

from dataclasses import dataclass

import numpy as np

from fieldmap.core.arrays import Array, Points

DETOUR = 1.3
"""Bunds and roads are this much longer than the straight line."""
IN_SIGHT_M = 15
"""A crew wades straight to a zone this near. To find any other, it goes back to the bund and counts rows."""
MOVING_H = 3 / 60
"""Bringing the trays to another paddy, and finding its corner."""


@dataclass(frozen=True)
class Jobs:
    """The zones that crews could do. Each array has an entry for each zone."""

    xy: Points
    entry_xy: Points
    """Where its rows meet the bund."""
    paddy: Array
    wade_m: Array
    """From there to its middle."""
    hours: Array
    trays: Array
    saved_m2: Array
    last_day: Array
    """The last working day, counted from 0, that meets its deadline. Negative if none does."""
    wade_m_h: float
    travel_m_h: float

    def wade_h(self, zones: Array) -> Array:
        return self.wade_m[zones] / self.wade_m_h

    def travel_h(self, start: Array | int, end: Array) -> Array:
        straight_m, bund_m = (
            np.sqrt((x[start] - x[end]) ** 2 + (y[start] - y[end]) ** 2) for x, y in (self.xy.T, self.entry_xy.T)
        )
        moving = self.paddy[start] != self.paddy[end]
        around_h = (self.wade_m[start] + self.wade_m[end]) / self.wade_m_h + DETOUR * bund_m / self.travel_m_h
        straight_h = np.where(moving | (straight_m > IN_SIGHT_M), np.inf, straight_m / self.wade_m_h)
        return np.minimum(around_h + MOVING_H * moving, straight_h)

    def legs_h(self, route: Array) -> Array:
        """The travel before each stop, and back to the bund after the last. A day starts and ends on the bund."""
        if not len(route):
            return np.zeros(1)
        return np.concatenate([self.wade_h(route[:1]), self.travel_h(route[:-1], route[1:]), self.wade_h(route[-1:])])

    def length_h(self, route: Array) -> float:
        return float(self.hours[route].sum() + self.legs_h(route).sum())


def fill_day(jobs: Jobs, route: Array, offered: Array, hours: float, trays: float, thrift: float) -> Array:
    """The route with as many of the offered zones as fit, on `trays` more trays.

    The zone that saves most for its hours goes in first, where it adds least travel. An hour of travel counts as
    `thrift` hours: above 1, a crew finishes a neighbourhood and leaves the next to another day.
    """
    while True:
        longer = _insert(jobs, route, offered, hours, trays, thrift)
        if len(longer) == len(route):
            return route
        trays -= jobs.trays[longer].sum() - jobs.trays[route].sum()
        route, offered = untangle(jobs, longer), np.setdiff1d(offered, longer, assume_unique=True)


def untangle(jobs: Jobs, route: Array) -> Array:
    """Reverses stretches of the route for as long as that shortens it (2-opt)."""
    between = np.zeros((len(route) + 1,) * 2)
    between[1:, 1:] = jobs.travel_h(route[:, None], route)
    between[0, 1:] = between[1:, 0] = jobs.wade_h(route)
    order = np.append(np.arange(len(between)), 0)
    while True:
        start, end = order[:-1], order[1:]
        legs = between[start, end]
        saving = np.triu(legs[:, None] + legs - between[np.ix_(start, start)] - between[np.ix_(end, end)], 2)
        first, last = divmod(int(saving.argmax()), len(legs))
        if saving[first, last] < 1e-6:
            return route[order[1:-1] - 1]
        order[first + 1 : last + 1] = order[last:first:-1].copy()


def _insert(jobs: Jobs, route: Array, offered: Array, hours: float, trays: float, thrift: float) -> Array:
    hours -= jobs.length_h(route)
    offered = offered[(jobs.hours[offered] <= hours) & (jobs.trays[offered] <= trays)]
    if not len(offered):
        return route
    work_h, needs, saved_m2 = jobs.hours[offered], jobs.trays[offered], jobs.saved_m2[offered]
    stops, legs, bund = route.tolist(), jobs.legs_h(route).tolist(), jobs.wade_h(offered)
    reach = [bund, *(jobs.travel_h(stop, offered) for stop in stops), bund]
    # What each zone would add at its best place. An insertion can spoil that place, so it is checked when chosen.
    added_h = np.min([reach[at] + reach[at + 1] - leg for at, leg in enumerate(legs)], axis=0)
    while True:
        fits = (work_h + added_h <= hours) & (needs <= trays)
        merit = fits * saved_m2 / (work_h + thrift * np.maximum(added_h, 0))
        best = int(merit.argmax())
        if merit[best] <= 0:
            return np.array(stops, int)
        to_best = np.array([times[best] for times in reach])
        detours = to_best[:-1] + to_best[1:] - legs
        at = int(detours.argmin())
        if detours[at] > added_h[best] + 1e-9:
            added_h[best] = detours[at]
            continue
        hours, trays = hours - work_h[best] - detours[at], trays - needs[best]
        stops.insert(at, offered[best])
        reach.insert(at + 1, jobs.travel_h(offered[best], offered))
        legs[at : at + 1] = to_best[at : at + 2]
        beside = np.minimum(reach[at] - legs[at], reach[at + 2] - legs[at + 1]) + reach[at + 1]
        added_h = beside if len(stops) == 1 else np.minimum(added_h, beside)
        saved_m2[best] = 0

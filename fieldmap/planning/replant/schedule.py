"""Sharing zones among crews and days, to save the most before each deadline.

The days are filled from the last to the first. A late day can only take fields with late deadlines, which leaves the
early days to the fields that have no others.
"""

import bisect
import functools
import itertools
from dataclasses import dataclass

import numpy as np

from fieldmap.core.arrays import Array
from fieldmap.planning.replant.routes import Jobs, fill_day

THRIFTS = (1, 4, 30)
"""How strongly travel is avoided. Little suits a farm short of hands, and much one where everything fits."""
TRAY_WEIGHTS = (1, 0.6, 0.2)
"""When trays are short, how far zones are chosen for saving trays rather than hours."""
TRAVEL_COSTS = 0.02
"""An hour of travel counts as this share of what an hour of work saves. It settles near ties."""
RETRIES, MOST_RETRIES = 40, 600
"""Attempts to improve each crew's day, and all of them."""

Routes = dict[tuple[int, int], Array]


@dataclass(frozen=True)
class Means:
    crews: int
    days: int
    hours_per_day: float
    trays: float


def schedule(jobs: Jobs, means: Means) -> Routes:
    """The zones in order for each day and crew, both counted from 0."""
    timely = np.flatnonzero(jobs.last_day >= 0)
    if not len(timely):
        return {}
    hour_m2 = jobs.saved_m2[timely].sum() / jobs.hours[timely].sum()

    @functools.cache
    def attempt(thrift: float, weight: float, days: int) -> Routes:
        return _fill(jobs, means, _shortlist(jobs, means, timely, weight), thrift, days)

    def saved_m2(routes: Routes) -> float:
        return sum(jobs.saved_m2[route].sum() for route in routes.values())

    def merit(routes: Routes) -> float:
        return saved_m2(routes) - TRAVEL_COSTS * hour_m2 * sum(jobs.legs_h(route).sum() for route in routes.values())

    weights = TRAY_WEIGHTS if jobs.trays[timely].sum() > means.trays else TRAY_WEIGHTS[:1]
    weight = max(weights, key=lambda weight: merit(attempt(THRIFTS[1], weight, means.days)))
    thrift = max(THRIFTS, key=lambda thrift: merit(attempt(thrift, weight, means.days)))
    best = attempt(thrift, weight, means.days)
    # Where there is time to spare, finish in as few days as save the same.
    fewest = int(sum(jobs.hours[route].sum() for route in best.values()) // (means.crews * means.hours_per_day)) + 1
    enough = (1 - 1e-9) * saved_m2(best)
    days = fewest + bisect.bisect_left(
        range(fewest, means.days), True, key=lambda days: saved_m2(attempt(thrift, weight, days)) >= enough
    )
    routes = _improve(jobs, means, attempt(thrift, weight, min(days, means.days)))
    return _best_first(jobs, [route for route in routes.values() if len(route)], means)


def _shortlist(jobs: Jobs, means: Means, timely: Array, weight: float) -> Array:
    """The zones that the trays go to. Without it, the last days would use them up on poor zones."""
    hours = jobs.hours[timely] / (means.crews * means.days * means.hours_per_day)
    trays = jobs.trays[timely] / max(min(means.trays, jobs.trays.sum()), 1e-9)
    ranked = timely[np.argsort(((1 - weight) * hours + weight * trays) / jobs.saved_m2[timely], kind="stable")]
    return ranked[jobs.trays[ranked].cumsum() <= means.trays]


def _fill(jobs: Jobs, means: Means, shortlist: Array, thrift: float, days: int) -> Routes:
    shifts = [(day, crew) for day in reversed(range(days)) for crew in range(means.crews)]
    routes = dict.fromkeys(shifts, np.zeros(0, int))
    free = np.ones(len(jobs.hours), bool)
    for offered in (shortlist, np.flatnonzero(jobs.last_day >= 0)):
        for shift in shifts:
            open_to = offered[free[offered] & (jobs.last_day[offered] >= shift[0])]
            trays = means.trays - jobs.trays[~free].sum()
            routes[shift] = fill_day(jobs, routes[shift], open_to, means.hours_per_day, trays, thrift)
            free[routes[shift]] = False
    return routes


def _improve(jobs: Jobs, means: Means, routes: Routes) -> Routes:
    """Takes a stretch out of a day and fills the day again from the zones left over, keeping it if it saves more."""
    rng, routes, free = np.random.default_rng(0), dict(routes), jobs.last_day >= 0
    for route in routes.values():
        free[route] = False
    shifts = [shift for shift, route in routes.items() if len(route)]
    for shift in itertools.islice(itertools.cycle(shifts), min(RETRIES * len(shifts), MOST_RETRIES)):
        old, left = routes[shift], np.flatnonzero(free & (jobs.last_day >= shift[0]))
        if not len(left):
            continue
        first, last = np.sort(rng.integers(len(old) + 1, size=2))
        kept, out = np.concatenate([old[:first], old[last:]]), old[first:last]
        if jobs.length_h(kept) > means.hours_per_day:  # what was taken out was a short cut
            continue
        trays = means.trays - jobs.trays[~free & (jobs.last_day >= 0)].sum() + jobs.trays[out].sum()
        offered = np.concatenate([left, out])
        offered = offered[rng.random(len(offered)) < 0.85]  # all of them would only rebuild the same day
        new = fill_day(jobs, kept, offered, means.hours_per_day, trays, rng.lognormal())
        if jobs.saved_m2[new].sum() > jobs.saved_m2[old].sum() + 1e-6:
            free[old], free[new], routes[shift] = True, False, new
    return routes


def _best_first(jobs: Jobs, routes: list[Array], means: Means) -> Routes:
    """The days that save most come as early as the deadlines of the others allow, in case the work is cut short."""
    waiting = sorted(routes, key=lambda route: -jobs.saved_m2[route].sum())
    due = np.array([jobs.last_day[route].min() for route in waiting], int)
    shifts = {}
    for slot in range(len(routes)):
        spare = means.crews * np.arange(1, means.days + 1) - slot - np.bincount(due, minlength=means.days).cumsum()
        tight = (day for day in range(slot // means.crews, means.days) if spare[day] <= 0)
        chosen = int(np.argmax(due <= next(tight, means.days)))
        shifts[divmod(slot, means.crews)], due = waiting.pop(chosen), np.delete(due, chosen)
    return shifts

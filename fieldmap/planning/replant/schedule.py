"""Sharing zones among crews and days, to save the most before each deadline.

The days are filled from the last to the first. A late day can only take fields with late deadlines, which leaves the
early days to the fields that have no others.
"""

import bisect
import functools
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


@dataclass(frozen=True)
class Means:
    crews: int
    days: int
    hours_per_day: float
    trays: float


def schedule(jobs: Jobs, means: Means) -> dict[tuple[int, int], Array]:
    """The zones in order for each day and crew, both counted from 0."""
    timely = np.flatnonzero(jobs.last_day >= 0)
    if not len(timely):
        return {}
    hour_m2 = jobs.saved_m2[timely].sum() / jobs.hours[timely].sum()

    @functools.cache
    def attempt(thrift: float, weight: float, days: int) -> list[Array]:
        return _fill(jobs, means, _shortlist(jobs, means, timely, weight), thrift, days)

    def saved_m2(routes: list[Array]) -> float:
        return sum(jobs.saved_m2[route].sum() for route in routes)

    def merit(routes: list[Array]) -> float:
        return saved_m2(routes) - TRAVEL_COSTS * hour_m2 * sum(jobs.legs_h(route).sum() for route in routes)

    weights = TRAY_WEIGHTS if jobs.trays[timely].sum() > means.trays else TRAY_WEIGHTS[:1]
    weight = max(weights, key=lambda weight: merit(attempt(THRIFTS[1], weight, means.days)))
    thrift = max(THRIFTS, key=lambda thrift: merit(attempt(thrift, weight, means.days)))
    best = attempt(thrift, weight, means.days)
    # Where there is time to spare, finish in as few days as save the same.
    fewest = int(sum(jobs.hours[route].sum() for route in best) // (means.crews * means.hours_per_day)) + 1
    enough = (1 - 1e-9) * saved_m2(best)
    days = fewest + bisect.bisect_left(
        range(fewest, means.days), True, key=lambda days: saved_m2(attempt(thrift, weight, days)) >= enough
    )
    return _best_first(jobs, attempt(thrift, weight, min(days, means.days)), means)


def _shortlist(jobs: Jobs, means: Means, timely: Array, weight: float) -> Array:
    """The zones that the trays go to. Without it, the last days would use them up on poor zones."""
    hours = jobs.hours[timely] / (means.crews * means.days * means.hours_per_day)
    trays = jobs.trays[timely] / max(min(means.trays, jobs.trays.sum()), 1e-9)
    ranked = timely[np.argsort(((1 - weight) * hours + weight * trays) / jobs.saved_m2[timely], kind="stable")]
    return ranked[jobs.trays[ranked].cumsum() <= means.trays]


def _fill(jobs: Jobs, means: Means, shortlist: Array, thrift: float, days: int) -> list[Array]:
    shifts = [(day, crew) for day in reversed(range(days)) for crew in range(means.crews)]
    routes = dict.fromkeys(shifts, np.zeros(0, int))
    free = np.ones(len(jobs.hours), bool)
    for offered in (shortlist, np.flatnonzero(jobs.last_day >= 0)):
        for shift in shifts:
            open_to = offered[free[offered] & (jobs.last_day[offered] >= shift[0])]
            trays = means.trays - jobs.trays[~free].sum()
            routes[shift] = fill_day(jobs, routes[shift], open_to, means.hours_per_day, trays, thrift)
            free[routes[shift]] = False
    return [route for route in routes.values() if len(route)]


def _best_first(jobs: Jobs, routes: list[Array], means: Means) -> dict[tuple[int, int], Array]:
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

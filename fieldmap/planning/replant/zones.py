"""Grouping gaps into zones. A zone is a rectangle of rows, since that is what a person can find without a map."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from fieldmap.core.arrays import Array
from fieldmap.planning.replant.doubt import MACHINE_ENDS
from fieldmap.planning.replant.need import HILLS_PER_CELL, Box, Need
from fieldmap.planning.replant.settings import Settings

FINDING_H = 3 / 60
"""What one person takes to find a zone by its directions."""
LONGEST_H = 2
"""A zone that would take a crew longer is cut up, so that days can be filled and the worst of it done first."""
NEAR_M = 0.7
"""Gaps about this near each other are looked at together."""
WINDOW, MACHINE_WINDOW = (40, 100), (120, 200)
"""The most rows and cells of one zone."""
MACHINE_ROWS = 4
"""The narrowest transplanter."""
ESTIMATED = 0.25
"""A zone with more of its hills from interpolated rates is not called measured."""
_TAKEN = -1e6


@dataclass(frozen=True)
class Zone:
    bounds: Array
    """In the paddy's plane."""
    machine: bool
    amounts: dict[str, float]
    """Its hills, open_m2 and hours."""
    low: dict[str, float]
    high: dict[str, float]
    """The ends of their 95% intervals. They take the work rates as given."""
    measured: bool
    headland: bool


def find_zones(need: Need, settings: Settings) -> list[Zone]:
    """Zones that share no ground with each other or with what is done."""
    taken, zones = need.done.copy(), []
    if settings.machine:
        for box in _machine_boxes(need, settings):
            taken[box] = True
            zones.append(_zone(need, box, settings, machine=True))
    work_h = settings.work_h(need.hills, need.cell_m.prod())
    gain = need.open_m2 - settings.worth_m2_per_hour * work_h
    least = settings.worth_m2_per_hour * FINDING_H
    most_h = settings.people * min(LONGEST_H, settings.hours_per_day / 4)
    # A zone is done whole or not at all, so none may ask for more than half of a small stock.
    most_hills = max(100, settings.trays * settings.hills_per_tray / 2) if settings.trays else math.inf
    load = np.maximum(work_h / most_h, need.hills / most_hills)
    for whole in _rectangles(gain, taken, need.cell_m, least, WINDOW):
        if gain[whole].sum() <= least + settings.worth_m2_per_hour * need.wade_m(whole) / (1000 * settings.wade_km_h):
            continue
        pieces = (box for box in _pieces(whole, load, need.cell_m) if need.open_m2[box].any())
        zones += [_zone(need, box, settings, machine=False) for box in pieces]
    return zones


def best_rectangle(gain: Array) -> tuple[float, Box]:
    """The rectangle with the greatest sum: Kadane's method, on every band of rows at once."""
    sums = np.zeros((gain.shape[0] + 1, gain.shape[1] + 1))
    sums[1:, 1:] = gain.cumsum(0, float).cumsum(1)
    top, bottom = np.nonzero(~np.tri(len(sums), dtype=bool))
    bands = sums[bottom] - sums[top]
    rises = bands[:, 1:] - np.minimum.accumulate(bands[:, :-1], axis=1)
    band, last = divmod(int(rises.argmax()), gain.shape[1])
    first = int(bands[band, : last + 1].argmin())
    return float(rises[band, last]), (slice(int(top[band]), int(bottom[band])), slice(first, last + 1))


def _zone(need: Need, box: Box, settings: Settings, machine: bool) -> Zone:
    amounts = (need.hills, need.open_m2, need.ground_m2, need.estimated, need.estimated_sd, need.turned)
    gaps, open_m2, ground_m2, estimated, estimated_sd, turned = (float(amount[box].sum()) for amount in amounts)
    positions, box_m2 = float(need.positions(box).sum()), need.hills[box].size * float(need.cell_m.prod())

    def figures(true_gaps: float, density: float) -> dict[str, float]:
        by_hand_h = (settings.work_h(true_gaps, box_m2) + FINDING_H) / settings.people
        return {
            "hills": round(density * positions if machine else true_gaps),
            "open_m2": min(open_m2 * true_gaps / gaps, max(open_m2, box_m2)),
            "hours": ground_m2 / settings.machine_m2_per_hour if machine else by_hand_h,
        }

    low, high = map(figures, need.doubt.gaps(gaps, positions, estimated, estimated_sd), MACHINE_ENDS)
    measured, headland = estimated <= ESTIMATED * gaps, turned > gaps / 2
    return Zone(need.bounds(box), machine, figures(gaps, 1), low, high, measured, headland)


def _machine_boxes(need: Need, settings: Settings) -> Iterator[Box]:
    """A machine flattens the hills that still stand, so it gets only wide ground where most are gone."""
    excess = need.hills - min(settings.machine_pct / 100, 0.95) * need.positions()
    least = 0.02 * HILLS_PER_CELL * settings.machine_m2 / need.cell_m.prod()
    for box in _rectangles(excess, need.done, need.cell_m, least, MACHINE_WINDOW):
        if box[0].stop - box[0].start >= MACHINE_ROWS and need.ground_m2[box].sum() >= settings.machine_m2:
            yield box


def _rectangles(gain: Array, taken: Array, cell_m: Array, least: float, window: tuple[int, int]) -> Iterator[Box]:
    """Around each cluster of gain, the best rectangle that is left, for as long as it gains more than `least`."""
    free = np.where(taken, 0, gain).astype(np.float32)
    labels, _ = ndimage.label(ndimage.gaussian_filter(free, NEAR_M / cell_m, truncate=2.5) > 0)
    promise = np.bincount(labels.ravel(), free.clip(0).ravel())[1:]
    clusters = ndimage.find_objects(labels)
    free[taken] = _TAKEN
    for index in np.argsort(-promise, kind="stable")[: np.count_nonzero(promise > least)]:
        for rows, along in itertools.product(*map(_cuts, clusters[index], window)):
            view = free[rows, along]
            while view.clip(0).sum() > least:
                total, box = best_rectangle(view)
                if total <= least:
                    break
                view[box] = _TAKEN
                yield _shifted(box[0], rows.start), _shifted(box[1], along.start)


def _cuts(span: slice, most: int) -> list[slice]:
    length = span.stop - span.start
    count = math.ceil(length / most)
    edges = [span.start + length * part // count for part in range(count + 1)]
    return [slice(*ends) for ends in itertools.pairwise(edges)]


def _shifted(span: slice, by: int) -> slice:
    return slice(span.start + by, span.stop + by)


def _pieces(box: Box, load: Array, cell_m: Array) -> Iterator[Box]:
    """Halves of halves, until each has a load of at most 1. They stay long, since people work along the rows."""
    part = load[box]
    if part.sum() <= 1 or part.size == 1:
        yield box
        return
    width_m, length_m = part.shape * cell_m
    axis = int(part.shape[1] > 1 and (length_m > 4 * width_m or part.shape[0] == 1))
    running = part.sum(axis=1 - axis).cumsum()
    middle = box[axis].start + int(abs(running[:-1] - running[-1] / 2).argmin()) + 1
    for half in (slice(box[axis].start, middle), slice(middle, box[axis].stop)):
        yield from _pieces((box[0], half) if axis else (half, box[1]), load, cell_m)

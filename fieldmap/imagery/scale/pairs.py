"""Choosing which photos to match, and matching them."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from fieldmap.core.parallel import Progress, as_finished, in_order
from fieldmap.imagery.scale.parallax import Features, Solution, Station, find_features, solve_pair

BATCH = 200
"""Pairs matched at a time, which bounds the features held in memory."""


@dataclass(frozen=True)
class Pair:
    first: int
    second: int
    solution: Solution


def choose_pairs(stations: Sequence[Station]) -> list[tuple[int, int]]:
    """For each photo, in the order taken, the later photo that should give the best parallax."""
    places = np.array([station.place for station in stations])
    tree = shapely.STRtree(shapely.points(places))
    pairs = []
    for index, station in enumerate(stations):
        lens = station.photo.lens
        short_m, long_m = np.sort([lens.width, lens.height]) / lens.focal_px * (station.guess_m or np.inf)
        # The next photo is tried even when far, since the ground may lie well below the take-off point.
        candidates = {index + 1} if index + 1 < len(stations) else set()
        if station.guess_m:
            candidates |= set(tree.query(shapely.Point(station.place), "dwithin", 0.9 * long_m))
        ranked = []
        for other in candidates:
            gap_m = float(np.hypot(*(places[other] - station.place)))
            least_m = max(0.1 * short_m if station.guess_m else 0, 4 * station.photo.position_sd_m)
            if other > index and least_m < gap_m < 1.3 * long_m and _alike(station, stations[other]):
                same_strip = other - index <= 6 and _facing(station, stations[other]) > 0.9
                ranked.append((not same_strip, abs(gap_m / short_m - 0.5), int(other)))
        if ranked:
            pairs.append((index, min(ranked)[2]))
    return pairs


def solve_pairs(
    stations: Sequence[Station], pairs: Sequence[tuple[int, int]], relief_m: float, progress: Progress
) -> list[Pair]:
    """The pairs that could be solved."""
    features_of = functools.lru_cache(4 * BATCH)(lambda index: find_features(stations[index]))

    def solve(pair: tuple[int, int]) -> Pair | None:
        first, second = pair
        here: Features | None = features_of(first)
        there: Features | None = features_of(second)
        solution = here and there and solve_pair(stations[first], stations[second], (here, there), relief_m)
        return Pair(first, second, solution) if solution else None

    solved = []
    for start in range(0, len(pairs), BATCH):
        batch = pairs[start : start + BATCH]
        photos = set(itertools.chain(*batch))
        for done, _ in enumerate(as_finished(features_of, sorted(photos)), 1):
            progress("Measuring scale", start + done * len(batch) // len(photos), len(pairs))
        solved += [pair for pair in in_order(solve, batch) if pair]
    return solved


def _alike(station: Station, other: Station) -> bool:
    zoom, other_zoom = (lens.focal_px / max(lens.width, lens.height) for lens in (station.photo.lens, other.photo.lens))
    same_height = abs(other.level_m - station.level_m) < 0.3 * (station.guess_m or np.inf)
    return station.sortie == other.sortie and same_height and abs(zoom / other_zoom - 1) < 0.2


def _facing(station: Station, other: Station) -> float:
    """1 if the two photos face the same way, -1 if opposite ways."""
    return float(station.photo.attitude.rotation[:, 0] @ other.photo.attitude.rotation[:, 0])

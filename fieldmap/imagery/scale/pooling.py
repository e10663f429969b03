"""From many noisy pairs to each photo's yaw and the level of the surface below it."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from fieldmap.core.arrays import Array, Points
from fieldmap.imagery.scale.pairs import Pair
from fieldmap.imagery.scale.parallax import Station, wrap_deg

NEIGHBOURS = 12
SLOPE_SD = 0.08
UNEVENNESS = 0.015
"""How far a field strays from a plane, in metres per metre."""


def yaw_corrections(stations: Sequence[Station], pairs: Sequence[Pair]) -> dict[int, float]:
    """Degrees to add to each yaw that the matches show to be wrong. Where they disagree, the tags stand."""
    evidence: dict[int, list[tuple[float, float]]] = defaultdict(list)
    for pair in pairs:
        for index, error in zip((pair.first, pair.second), pair.solution.yaw_errors_deg, strict=True):
            evidence[index].append((error, pair.solution.yaw_sd_deg))

    measured = {}
    for index, found in evidence.items():
        errors, sds = np.array(found).T
        agree = abs(wrap_deg(errors[:, None] - errors)) < 3 * np.hypot(sds[:, None], sds)
        anchor = min(range(len(errors)), key=lambda one: (-agree[one].sum(), abs(errors[one])))
        weights = agree[anchor] / sds**2
        error = errors[anchor] + np.average(wrap_deg(errors - errors[anchor]), weights=weights)
        doubt_deg = max(3 * weights.sum() ** -0.5, 2) if stations[index].photo.yaw_trusted else 0
        measured[index] = wrap_deg(float(error)) if abs(wrap_deg(error)) > doubt_deg else 0.0

    # A bad compass start turns a whole sortie, so photos without a match follow the rest.
    for sortie in {station.sortie for station in stations}:
        members = [index for index, station in enumerate(stations) if station.sortie == sortie]
        turns = np.exp(1j * np.radians([measured[index] for index in members if index in measured]))
        if len(turns) >= 4 and abs(turns.mean()) > 0.99 and abs(shared := np.angle(turns.mean(), deg=True)) > 2:
            measured = dict.fromkeys(members, float(shared)) | measured
    return {index: error for index, error in measured.items() if error}


def surface_distances(
    stations: Sequence[Station], pairs: Sequence[Pair], corrections: dict[int, float]
) -> dict[int, tuple[float, float]]:
    """The distance down to the surface and its standard error, for every photo of a sortie that has pairs."""
    samples: dict[int, list[list[float]]] = defaultdict(list)
    for pair in pairs:
        first, second, solution = stations[pair.first], stations[pair.second], pair.solution
        misses = np.subtract(solution.yaw_errors_deg, [corrections.get(pair.first, 0), corrections.get(pair.second, 0)])
        if max(abs(wrap_deg(miss)) for miss in misses) < 2 + 4 * solution.yaw_sd_deg:
            middle = (first.place + second.place) / 2
            samples[first.sortie].append([*middle, first.level_m - solution.distance_m, solution.distance_sd_m])

    distances = {}
    for sortie, found in samples.items():
        table = np.array(found)
        for index, station in enumerate(stations):
            if station.sortie == sortie:
                level_m, sd_m = _local_level(table[:, :2] - station.place, table[:, 2], table[:, 3])
                distances[index] = station.level_m - level_m, sd_m
    return distances


def _local_level(offsets: Points, levels_m: Array, sds_m: Array) -> tuple[float, float]:
    """A plane through the nearest samples that agree with the very nearest: it follows a slope and stops at a step."""
    gaps_m = np.hypot(*offsets.T)
    near = np.argpartition(gaps_m, min(NEIGHBOURS, len(gaps_m)) - 1)[:NEIGHBOURS]
    near = near[np.argsort(gaps_m[near])]
    offsets, levels_m, sds_m, gaps_m = offsets[near], levels_m[near], sds_m[near], gaps_m[near]
    spread_m = np.hypot(sds_m, UNEVENNESS * (gaps_m - gaps_m[0]))

    # A slope is not carried beyond its samples: a photo far from them gets the level in their middle.
    reach_m = np.hypot(*np.ptp(offsets, axis=0)) / 2
    origin = offsets.mean(axis=0) * np.clip(2 * gaps_m[0] / max(reach_m, 1e-6) - 1, 0, 1)
    design = np.column_stack([np.ones(len(near)), offsets - origin])
    anchor = np.argsort(levels_m[:3])[1] if len(near) > 2 else sds_m.argmin()
    plane = np.array([levels_m[anchor], 0, 0])
    for _ in range(4):
        misfit = (levels_m - design @ plane) / sds_m
        kept = (abs(misfit) < 3) | (np.arange(len(near)) == anchor)
        weighted = design.T * kept / spread_m**2
        covariance = np.linalg.inv(weighted @ design + np.diag([0, SLOPE_SD**-2, SLOPE_SD**-2]))
        plane = covariance @ weighted @ levels_m
    scatter = max(1, float(np.sqrt(np.square(misfit[kept]).mean())))
    return float(plane[0]), float(np.hypot(scatter * np.sqrt(covariance[0, 0]), min(0.004 * gaps_m[0], 0.15)))

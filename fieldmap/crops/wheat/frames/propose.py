"""Joining the corners that the network finds into likely frames."""

import itertools

import numpy as np

from fieldmap.crops.wheat.frames.maps import Maps, read
from fieldmap.imagery.quad import Quad

MOST_CORNERS, LEAST_CORNER = 9, 0.06
LEAST_SQUARENESS, LEAST_TAPER = 0.6, 0.55
"""A camera tilted by 50° still passes. A frame twice as long as it is wide does not."""
LEAST_SIDE_PX = 36
LEAST_EDGES = 0.2
_STEPS = np.linspace(0.04, 0.96, 24)[:, None]


def is_plausible(quad: Quad) -> bool:
    """Whether a square seen from above can look like this."""
    large = quad.is_convex and quad.side_px >= LEAST_SIDE_PX
    return large and quad.taper >= LEAST_TAPER and quad.squareness >= LEAST_SQUARENESS


def propose(maps: Maps) -> list[Quad]:
    """The best first. Three corners propose a fourth, which a closer look must then find."""
    points, _ = maps.corners(MOST_CORNERS, LEAST_CORNER)
    if len(points) < 3:
        return []
    between = points[:, None, None] + _STEPS * (points[None, :, None] - points[:, None, None])
    joined = read(maps.edge, between.reshape(-1, len(_STEPS), 2)).mean(axis=1).reshape(len(points), -1)
    linked = (joined > LEAST_EDGES / 2) & ~np.eye(len(points), dtype=bool)

    scored: list[tuple[float, Quad]] = []
    for at, (before, after) in itertools.product(range(len(points)), itertools.combinations(range(len(points)), 2)):
        if not (linked[at, before] and linked[at, after]):
            continue
        two_sides = joined[at, before] + joined[at, after]
        opposite = points[before] + points[after] - points[at]
        scored.append((two_sides / 4, Quad.through(np.array([*points[[at, before, after]], opposite]))))
        for far in np.flatnonzero(linked[before] & linked[after]).tolist():
            if at < min(before, far):
                score = (two_sides + joined[far, before] + joined[far, after]) / 4
                scored.append((score, Quad.through(points[[at, before, after, far]])))
    scored.sort(key=lambda pair: -pair[0])
    return [quad for score, quad in scored if score >= LEAST_EDGES and is_plausible(quad)]

"""Bare ground that is missing rice, as against a bund, a channel, a join between passes or a pond."""

from dataclasses import dataclass

import numpy as np
import shapely
from affine import Affine
from scipy.spatial import KDTree

from fieldmap.core.arrays import Array, Points
from fieldmap.crops.rice.rows.lattice import aligned, as_complex
from fieldmap.imagery.frame import move, move_shape

LARGEST_M2 = 60
"""From above, a larger opening may as well be deep water or ground that was never meant to be planted."""
LONGEST_PATCH = 4
"""Length over width. Anything longer is a strip."""


@dataclass(frozen=True)
class Patch:
    area: shapely.Geometry
    xy: Points
    heading: complex
    run: Array


@dataclass(frozen=True)
class Planting:
    """What is known of the rows around the bare ground."""

    row_spacing_m: float
    hill_spacing_m: float
    heading: complex
    long_gaps: Points
    """Missing hills in runs of three or more."""
    long_gap_headings: Array


def empty_patches(bare: shapely.Geometry, judged: Array, planting: Planting) -> list[Patch]:
    """The parts of the bare ground where rows should run, with the hills that they lack.

    `judged` holds the polygons of all the ground that was looked at. A part must be nearly surrounded by it.
    """
    patches, shares, gaps = [], shapely.STRtree(judged), KDTree(planting.long_gaps)
    for part in shapely.get_parts(bare):
        if not 2 * planting.row_spacing_m * planting.hill_spacing_m < part.area < LARGEST_M2:
            continue
        rim = part.buffer(0.1, quad_segs=2).exterior
        if shapely.length(shapely.intersection(judged[shares.query(rim)], rim)).sum() < 0.8 * rim.length:
            continue
        corners = as_complex(shapely.get_coordinates(shapely.oriented_envelope(part)))
        axis = max(corners[1] - corners[0], corners[2] - corners[1], key=abs)
        near = np.array(gaps.query_ball_point(part.centroid.coords[0], abs(axis) + 0.5), int)
        near = near[shapely.dwithin(part, shapely.points(planting.long_gaps[near]), 0.4)]
        headings = planting.long_gap_headings[near]
        if abs(axis) ** 2 < LONGEST_PATCH * part.area:
            heading = np.exp(0.5j * np.angle((headings**2).sum() + 0.5 * planting.heading**2))
            patches.append(_fill(part, heading, planting))
            continue
        # A strip is missing rice only if rows run out into it at both ends, as when a tray feeds badly.
        along = (as_complex(planting.long_gaps[near]) / axis).real[aligned(headings, np.array(axis / abs(axis)))]
        if len(along) and np.ptp(along) > 0.9:
            patches.append(_fill(part, axis / abs(axis), planting))
    return patches


def _fill(part: shapely.Geometry, heading: complex, planting: Planting) -> Patch:
    """At each step along the rows, as many hills as fit across. That follows a strip round its bends."""
    turn = Affine.rotation(np.angle(heading, deg=True))
    level = move_shape(part, ~turn)
    left, low, right, high = level.bounds
    places = []
    for along in np.arange(left + planting.hill_spacing_m / 2, right, planting.hill_spacing_m):
        for cut in shapely.get_parts(level.intersection(shapely.LineString([(along, low - 1), (along, high + 1)]))):
            count = round(cut.length / planting.row_spacing_m)
            places += [(along, cut.bounds[1] + cut.length * (row + 0.5) / count) for row in range(count)]
    xy = np.reshape(places, (-1, 2))
    lanes = [
        part.length for part in shapely.intersection(level, shapely.linestrings(_level_lines(xy[:, 1], left, right)))
    ]
    return Patch(part, move(xy, turn), heading, np.maximum(np.round(np.divide(lanes, planting.hill_spacing_m)), 1))


def _level_lines(heights: Array, left: float, right: float) -> Array:
    return np.stack([np.column_stack([np.full(len(heights), x), heights]) for x in (left, right)], axis=1)

"""Directions that need no GPS: a corner, a count of rows, and metres along them."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import shapely

from fieldmap.core.arrays import Array, Points
from fieldmap.core.figures import Row
from fieldmap.core.language import Language, translate
from fieldmap.planning.replant.paddies import Paddy

COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
ONE_ROW = "From the {corner} corner, count {towards} to row {first} ({across:.1f} m)."
SEVERAL_ROWS = "From the {corner} corner, count {towards} to rows {first}–{last} ({across:.1f} m to the first)."
ALONG = "Go {towards} along the rows, and plant from {start} to {end} m."
HEADLAND = "The rows in the zone itself run another way."
ESTIMATED = "Estimated from interpolated rates: look for the gaps."

_SIDES = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
WADING_COSTS = 4
"""Metres along the bund that a metre of mud is worth, in choosing which end to enter by."""


def directions(zone: Row, language: Language = "en") -> str:
    """The way to a row of `replant_zones`, in words."""
    corner, count, wade = (translate(zone[name], language) for name in ("corner", "count_towards", "wade_towards"))
    first, last, (start, end) = int(zone["row_first"]), int(zone["row_last"]), stretch_m(zone)
    rows = ONE_ROW if first == last else SEVERAL_ROWS
    sentences = [
        translate(rows, language, corner=corner, towards=count, first=first, last=last, across=zone["across_m"]),
        translate(ALONG, language, towards=wade, start=start, end=end),
        *[translate(HEADLAND, language)] * bool(zone["headland"]),
        *[translate(ESTIMATED, language)] * (not zone["measured"]),
    ]
    text = ("" if language == "zh" else " ").join(sentences)
    return translate("{field}: {directions}", language, field=zone["field"], directions=text)


def stretch_m(zone: Row) -> tuple[int, int]:
    """Whole metres along the rows that take in all of the zone."""
    return math.floor(zone["from_m"]), math.ceil(zone["to_m"])


def find_ways(paddy: Paddy, shapes: Array) -> Iterator[dict[str, Any]]:
    """For each zone's ground, in the paddy's plane, the columns of `replant_zones` that say where it is."""
    corners, bounds = _corners(paddy.bund), shapely.bounds(shapes)
    inner = shapely.get_coordinates(shapely.point_on_surface(shapes))
    ends = _row_ends(paddy.bund, inner)
    left, low, right, high = bounds.T[:, :, None]
    # Each of these is zones by corners.
    entry_y = ends[:, (_SIDES[:, 1] + 1) // 2]
    from_m = np.where(_SIDES[:, 1] < 0, low - entry_y, entry_y - high).clip(0)
    to_m = np.where(_SIDES[:, 1] < 0, high - entry_y, entry_y - low)
    way = np.where((left + right) / 2 > corners[:, 0], 1, -1)
    across_m = np.where(way > 0, left - corners[:, 0], corners[:, 0] - right)
    # Rows on both sides of a corner cannot be counted from it in one direction.
    straddle_m = (-across_m - paddy.row_m / 2).clip(0)
    walk_m = np.hypot(inner[:, :1] - corners[:, 0], entry_y - corners[:, 1])
    best = (walk_m + WADING_COSTS * from_m + 1e4 * straddle_m).argmin(axis=1)
    chosen = np.arange(len(best)), best
    corner_at, entry_at = paddy.lonlat(corners)[best], paddy.lonlat(np.column_stack([inner[:, 0], entry_y[chosen]]))
    for index, at in enumerate(zip(*chosen, strict=True)):
        first = max(1, round(across_m[at] / paddy.row_m) + 1)
        yield {
            "corner": _compass(paddy, *_SIDES[at[1]]),
            "count_towards": _compass(paddy, way[at], 0),
            "row_first": first,
            "row_last": max(first, round((across_m[at] + right[index, 0] - left[index, 0]) / paddy.row_m)),
            "across_m": round(max(across_m[at], 0) + paddy.row_m / 2, 2),
            "wade_towards": _compass(paddy, 0, -_SIDES[at[1], 1]),
            "from_m": round(from_m[at], 2),
            "to_m": round(to_m[at], 2),
            **dict(zip(("corner_lon", "corner_lat"), corner_at[index], strict=True)),
            **dict(zip(("entry_lon", "entry_lat"), entry_at[index], strict=True)),
        }


def _corners(bund: shapely.Polygon) -> Points:
    """The vertices that reach furthest towards each corner of the box around the paddy."""
    vertices = shapely.get_coordinates(bund)
    return vertices[(vertices / np.ptp(vertices, axis=0) @ _SIDES.T).argmax(axis=0)]


def _row_ends(bund: shapely.Polygon, points: Points) -> Array:
    """Where the row through each point meets the bund, below it and above it."""
    vertices = shapely.get_coordinates(bund.simplify(0.02))
    (x0, y0), (x1, y1) = vertices[:-1].T, vertices[1:].T
    ends = np.empty((len(points), 2))
    for index, (x, y) in enumerate(points):
        cut = (x0 <= x) != (x1 <= x)
        met = y0[cut] + (x - x0[cut]) * (y1 - y0)[cut] / (x1 - x0)[cut]
        ends[index] = max(met[met <= y], default=y), min(met[met > y], default=y)
    return ends


def _compass(paddy: Paddy, x: float, y: float) -> str:
    return COMPASS[math.floor((paddy.bearing_deg + math.degrees(math.atan2(x, y))) / 45 + 0.5 + 1e-9) % 8]

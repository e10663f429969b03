"""Totals over fields, from rows of `field_summary`."""

import itertools
import json
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import shapely

from fieldmap.core.figures import Row, budget_of, estimates, is_missing
from fieldmap.core.layers import Column
from fieldmap.store.seasons import PLANTING_GAP_DAYS, days_apart

AMOUNTS = ("t",)
"""Figures in these units add up. All others are averaged by area."""
INDEPENDENT = ("sampling", "interpolation", "review", "quadrats", "harvest")
"""These errors differ from field to field. Any other is taken to be shared, so more fields never shrink it."""
COVERED = (0.9, 0.5)
"""A result goes if others cover this much of it. Plain repeats go first, so that a part never ousts its whole."""


def preference(row: Row) -> tuple[bool, str, float]:
    """Of several results for a field, the greatest counts: one with figures, then the latest, then the fullest."""
    has_figures = any(name.endswith("_low") and not is_missing(value) for name, value in row.items())
    return has_figures, row["date"] or "", row["observed_m2"] or 0


def one_per_season(rows: Iterable[Row]) -> list[Row]:
    """One result for each field, crop and season, in the order of the fields' numbers."""
    chosen = {(row["field_id"], row["season"], row["crop"]): row for row in sorted(rows, key=preference)}
    return [chosen[key] for key in sorted(chosen)]


def repeats(rows: Sequence[Row]) -> dict[int, int]:
    """The places of the results whose ground others of that planting count, and the chief such other of each.

    The earlier of two goes, and of two from one day the larger, such as a farm's outline over its plots.
    """
    shapes = shapely.make_valid(np.array([row.get("geometry") for row in rows], object))
    tree, ranks = shapely.STRtree(shapes), [preference(row) for row in rows]
    worst_first = sorted(range(len(rows)), key=lambda at: (ranks[at][:2], -round(rows[at]["area_m2"]), ranks[at], -at))
    found: dict[int, int] = {}
    for share, at in itertools.product(COVERED, worst_first):
        others = [
            int(other)
            for other in tree.query(shapes[at], "intersects")
            if other != at
            and other not in found
            and ranks[other][0] >= ranks[at][0]
            and _one_planting(rows[other], rows[at])
        ]
        if others and at not in found:
            overlaps = shapely.intersection(shapes[others], shapes[at])
            if shapely.union_all(overlaps).area > share * shapes[at].area:
                found[at] = others[shapely.area(overlaps).argmax()]
    return found


def totals(rows: Sequence[Row], columns: Iterable[Column]) -> dict[str, Any]:
    """Fields of one crop and season as one row like theirs, with intervals, a `budget`, and `fields` for their count.

    `columns` are the crop's own (`crops.summary_of`). Fields with no figures are left out, even of `area_m2`,
    and so are those whose ground other fields count: `overlapping` lists their names.
    """
    rows = [row for row in rows if preference(row)[0]]
    covered = repeats(rows)
    total: dict[str, Any] = {"overlapping": [rows[at]["field"] for at in sorted(covered)]}
    rows = [row for at, row in enumerate(rows) if at not in covered]
    total |= {"fields": len(rows), "unverified": any(row["unverified"] for row in rows)}
    total |= {name: sum(row[name] for row in rows) for name in ("area_m2", "observed_m2")}
    columns, budgets = list(columns), {}
    total |= {column.name: any(row.get(column.name) for row in rows) for column in columns if column.kind == "BOOLEAN"}
    for column in estimates(columns):
        names = (column.name, f"{column.name}_low", f"{column.name}_high")
        known = [row for row in rows if row["area_m2"] and not any(is_missing(row.get(name)) for name in names)]
        if not known:
            total |= dict.fromkeys(names)
            continue
        area_m2 = sum(row["area_m2"] for row in known)
        weighted = [(1 if column.unit in AMOUNTS else row["area_m2"] / area_m2, row) for row in known]
        value = sum(weight * row[column.name] for weight, row in weighted)
        below, above = (_reach(weighted, column.name, end) for end in names[1:])
        total |= dict(zip(names, (value, value - below, value + above), strict=True))
        budgets[column.name] = _combine([(weight, budget_of(row, column.name)) for weight, row in weighted])
    return total | {"budget": json.dumps(budgets)}


def _one_planting(row: Row, other: Row) -> bool:
    """By their dates, since two stores may name one planting differently, or two plantings alike."""
    apart = days_apart(row["date"], row["season"], other["date"], other["season"])
    return row["crop"] == other["crop"] and apart <= PLANTING_GAP_DAYS


def _reach(weighted: Sequence[tuple[float, Row]], name: str, end: str) -> float:
    """From the total to one end of its interval. Each field's own reach is split among its causes of error."""
    parts = []
    for weight, row in weighted:
        budget = budget_of(row, name)
        budget = budget if any(budget.values()) else {"unknown": 1}
        parts.append((weight * abs(row[end] - row[name]) / math.hypot(*budget.values()), budget))
    return math.hypot(*_combine(parts).values())


def _combine(parts: Sequence[tuple[float, dict[str, float]]]) -> dict[str, float]:
    terms: dict[str, list[float]] = {}
    for weight, budget in parts:
        for cause, sd in budget.items():
            terms.setdefault(cause, []).append(weight * sd)
    return {cause: math.hypot(*sds) if cause in INDEPENDENT else sum(sds) for cause, sds in terms.items()}

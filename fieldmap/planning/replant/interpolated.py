"""The gaps to expect on ground that no photo judged, and those that a user's checks showed the model to miss."""

import json
from dataclasses import dataclass

import numpy as np
import shapely

from fieldmap.core.arrays import Array, Points
from fieldmap.core.layers import Rows
from fieldmap.crops.rice.layers import TRANSPLANT_QUALITY
from fieldmap.fields.grid import Grid
from fieldmap.imagery.frame import Frame
from fieldmap.stats.intervals import Z95
from fieldmap.store.store import Store

RATES = {"missing": "miss_pct", "floating": "floating_pct"}
"""The states of hills that are gaps, and their rates."""
COVERED = 0.8
"""A flight that judged this much of a field covered it. Any other sampled it."""


@dataclass(frozen=True)
class Unseen:
    grid: Grid
    rates: Array
    """For each cell, as shares of its positions: the gaps, those that `hills` does not list, and their error."""

    def at(self, points: Points) -> Array:
        cell = self.grid.locate(points)
        return (self.rates[cell] * (cell >= 0)[:, None]).T


def is_sampled(survey: Rows) -> bool:
    return survey["observed_m2"] < COVERED * survey["area_m2"]


def correction(survey: Rows, rate: str) -> tuple[float, float]:
    """How many gaps each listed one stands for, and the share of positions with gaps that the list cannot place."""
    found = json.loads(survey.get("corrections") or "{}").get(rate)
    if not found:
        return 1, 0
    too_many = min(found["shift"], 0) / found["raw"] if found["raw"] else 0
    return max(found["factor"] + too_many, 0), max(found["shift"], 0)


def read_unseen(store: Store, survey: Rows, frame: Frame, cell_m: float) -> Unseen | None:
    """None if `hills` lists every gap."""
    key = {"flight": survey["flight"], "field_id": survey["field_id"]}
    names = ["measured", "positions", "classified", "observed_m2", "miss_pct", "floating_pct"]
    cells = store.rows(TRANSPLANT_QUALITY.name, names, **key)
    measured, positions, classified, observed_m2, miss, floating = np.nan_to_num(np.array([*cells.values()], float))
    sampled, more_missing, more_floating = is_sampled(survey), *(correction(survey, rate)[1] for rate in RATES.values())
    sharp = np.divide(classified, positions, out=np.zeros(len(positions)), where=positions > 0)
    unlisted = sampled or more_missing or more_floating or (miss * (1 - measured) + floating * (1 - sharp)).any()
    if not (unlisted and (miss + floating).any()):
        return None
    shapes = frame.project(store.rows(TRANSPLANT_QUALITY.name, ["geometry"], **key)["geometry"])
    # Under full cover, what a measured cell lacks is its bund, which has no gaps.
    seen = (observed_m2 / np.maximum(shapely.area(shapes), 1e-9)).clip(0, 1) if sampled else measured
    grid = Grid(frame.project(survey["geometry"]).envelope, cell_m)
    cell = grid.locate(shapely.bounds(shapes).reshape(-1, 2, 2).mean(axis=1))
    rates, unseen = np.zeros((len(grid), 3)), np.array([1 - seen, 1 - seen * sharp])
    ends = store.rows(
        TRANSPLANT_QUALITY.name, [rate + end for end in ("_low", "_high") for rate in RATES.values()], **key
    )
    low, high = np.nan_to_num(np.array([*ends.values()], float)).reshape(2, len(RATES), -1)
    sd = np.hypot(*(unseen * (high - low) / (2 * Z95)))
    found = np.column_stack([miss + floating, (unseen * [miss, floating]).sum(axis=0), sd]) / 100
    found[:, 1] += seen * (more_missing + sharp * more_floating)
    rates[cell[cell >= 0]] = found[cell >= 0].clip(0, 1)
    return Unseen(grid, rates)

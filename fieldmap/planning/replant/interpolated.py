"""The gaps to expect on ground that no photo judged."""

from dataclasses import dataclass

import numpy as np
import shapely

from fieldmap.core.arrays import Array, Points
from fieldmap.core.layers import Rows
from fieldmap.crops.rice.layers import TRANSPLANT_QUALITY
from fieldmap.fields.grid import Grid
from fieldmap.imagery.frame import Frame
from fieldmap.store.store import Store
from fieldmap.store.tables import FLIGHT_FIELDS

COVERED = 0.8
"""A flight that judged this much of a field covered it. Any other sampled it."""


@dataclass(frozen=True)
class Unseen:
    grid: Grid
    rates: Array
    """For each cell, its share of positions that are gaps, and the share that are gaps which `hills` does not list."""

    def at(self, points: Points) -> Array:
        cell = self.grid.locate(points)
        return (self.rates[cell] * (cell >= 0)[:, None]).T


def read_unseen(store: Store, survey: Rows, frame: Frame) -> Unseen | None:
    """None if `hills` lists every gap."""
    key = {"flight": survey["flight"], "field_id": survey["field_id"]}
    names = ["measured", "positions", "classified", "observed_m2", "miss_pct", "floating_pct"]
    cells = store.rows(TRANSPLANT_QUALITY.name, names, **key)
    measured, positions, classified, observed_m2, miss, floating = np.nan_to_num(np.array([*cells.values()], float))
    sampled = survey["observed_m2"] < COVERED * survey["area_m2"]
    sharp = np.divide(classified, positions, out=np.zeros(len(positions)), where=positions > 0)
    if not (miss + floating).any() or not (sampled or (miss * (1 - measured) + floating * (1 - sharp)).any()):
        return None
    shapes = frame.project(store.rows(TRANSPLANT_QUALITY.name, ["geometry"], **key)["geometry"])
    # Under full cover, what a measured cell lacks is its bund, which has no gaps.
    seen = (observed_m2 / np.maximum(shapely.area(shapes), 1e-9)).clip(0, 1) if sampled else measured
    (cell_m,) = store.rows(FLIGHT_FIELDS.name, ["cell_m"], **key)["cell_m"]
    grid = Grid(frame.project(survey["geometry"]).envelope, cell_m)
    cell = grid.locate(shapely.bounds(shapes).reshape(-1, 2, 2).mean(axis=1))
    rates = np.zeros((len(grid), 2))
    found = np.column_stack([miss + floating, miss * (1 - seen) + floating * (1 - seen * sharp)]) / 100
    rates[cell[cell >= 0]] = found[cell >= 0].clip(0, 1)
    return Unseen(grid, rates)

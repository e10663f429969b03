"""Where a transplanter put its hills, and what became of each."""

from dataclasses import dataclass

import numpy as np
import shapely
from affine import Affine

from fieldmap.core.arrays import Array, Points
from fieldmap.core.columns import Columns
from fieldmap.crops.rice.layers import DAMAGED, FLOATING, MISSING, QUALIFIED
from fieldmap.imagery.frame import move


@dataclass(frozen=True)
class Stand(Columns):
    """One entry for each planting position."""

    xy: Points
    """Where the hill is now, in metres: a floating one has drifted."""
    state: Array
    seed: Array
    """Gives a hill the same shape in every photo."""

    def within(self, area: shapely.Geometry) -> "Stand":
        return self[shapely.contains_xy(area, *self.xy.T)]

    def spoil(self, chance: Array | float, state: int, rng: np.random.Generator) -> "Stand":
        """Each qualified hill takes the state with that chance. Those that float drift by some centimetres."""
        hit = (self.state == QUALIFIED) & (rng.random(len(self.xy)) < chance)
        drift = rng.normal(0, 1, self.xy.shape) * rng.uniform(0.015, 0.08, (len(hit), 1))
        return Stand(
            self.xy + drift * (hit & (state == FLOATING))[:, None], np.where(hit, state, self.state), self.seed
        )


@dataclass(frozen=True)
class Transplanter:
    row_spacing_m: float = 0.30
    hill_spacing_m: float = 0.16
    bearing_deg: float = 0
    rows_per_pass: int = 6
    join_sd_m: float = 0.03
    """How much wider or narrower than a row the join between two passes is."""
    sway_m: float = 0.08
    """How far the rows wander from a straight line."""
    jitter_m: float = 0.01
    missing: float = 0.03
    runs: float = 0.004
    """The chance that a run of two to six gaps starts at a position."""
    floating: float = 0.0
    damaged: float = 0.0

    def plant(self, area: shapely.Geometry, rng: np.random.Generator) -> Stand:
        turn = Affine.translation(*area.centroid.coords[0]) @ Affine.rotation(90 - self.bearing_deg)
        corners = move(shapely.get_coordinates(area), ~turn)
        first, size = corners.min(axis=0) - 1 - rng.random(2), np.ptp(corners, axis=0) + 3
        row, hill = np.indices((int(size[1] / self.row_spacing_m), int(size[0] / self.hill_spacing_m)))
        trip = (row + rng.integers(self.rows_per_pass)) // self.rows_per_pass
        trips = trip.max() + 1
        slip = 1 + rng.normal(0, 0.015, trips)
        along = first[0] + (hill + rng.random(trips)[trip]) * self.hill_spacing_m * slip[trip]
        joins = (rng.normal(0.5, 1, trips).clip(-1.5) * self.join_sd_m).cumsum()
        sway = self.sway_m * np.sin(along / rng.uniform(1.8, 3.5) + rng.uniform(0, 7))
        xy = np.column_stack([along.ravel(), (first[1] + row * self.row_spacing_m + joins[trip] + sway).ravel()])
        gap = rng.random(row.shape) < self.missing
        for at_row, at_hill in np.argwhere(rng.random(row.shape) < self.runs):
            gap[at_row, at_hill : at_hill + rng.integers(2, 7)] = True
        stand = Stand(
            move(xy + rng.normal(0, self.jitter_m, xy.shape), turn),
            np.where(gap.ravel(), MISSING, QUALIFIED),
            rng.integers(2**62, size=len(xy)),
        ).within(area)
        return stand.spoil(self.floating, FLOATING, rng).spoil(self.damaged / (1 - self.floating), DAMAGED, rng)

"""A paddy's gaps, and the ground that they leave open, on a grid that follows its rows."""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import KDTree

from fieldmap.core.arrays import Array
from fieldmap.core.errors import FieldmapError
from fieldmap.planning.replant.doubt import Doubt
from fieldmap.planning.replant.paddies import Paddy

HILLS_PER_CELL = 3
"""A cell is one row wide, and this many hills long."""
MOST_CELLS = 20_000_000
"""In the box around one paddy: about 290 ha."""
USUAL_OPEN_SHARE, USUAL_GAPS = 0.25, 20
"""The share of a gap that stays open, as if this many gaps had shown it. It matters where samples hold few."""

Box = tuple[slice, slice]
"""Some rows, and a stretch along them."""


@dataclass(frozen=True)
class Need:
    """Each array is rows by cells along them."""

    first: Array
    """The first cell's number. Cell edges lie on multiples of their size, so a flight always gets the same cells."""
    cell_m: Array
    ground_m2: Array
    done: Array
    hills: Array
    open_m2: Array
    estimated: Array
    """Those of the hills that come from interpolated rates."""
    estimated_sd: Array
    """The standard error of those, which neighbouring cells share."""
    turned: Array
    """Those of the hills whose rows run another way."""
    doubt: Doubt

    def bounds(self, box: Box) -> Array:
        """The least x and y, then the greatest."""
        corners = np.array([[box[0].start, box[1].start], [box[0].stop, box[1].stop]])
        return ((corners + self.first) * self.cell_m).ravel()

    def positions(self, box: Box = np.s_[:, :]) -> Array:
        return HILLS_PER_CELL * self.ground_m2[box] / self.cell_m.prod()

    def wade_m(self, box: Box) -> float:
        """Along the rows, from the nearer edge of the planted ground."""
        planted = np.flatnonzero(((self.ground_m2[box[0]] > 0) | self.done[box[0]]).any(axis=0))
        cells = min(box[1].start - planted[0], planted[-1] + 1 - box[1].stop) if len(planted) else 0
        return max(0, cells) * self.cell_m[1]


def measure_need(paddy: Paddy, name: str) -> Need:
    cell_m, position_m2 = np.array([paddy.row_m, HILLS_PER_CELL * paddy.hill_m]), paddy.row_m * paddy.hill_m
    first, last = np.floor(np.reshape(paddy.area.bounds, (2, 2)) / cell_m).astype(int)
    shape = tuple(last - first + 1)
    if np.prod(shape) > MOST_CELLS:
        raise FieldmapError(
            f"'{name}' spans {np.prod(shape) * cell_m.prod() / 1e4:,.0f} ha, too much for one paddy. "
            "Draw its paddies as separate fields."
        )
    x, y = ((np.arange(count) + start + 0.5) * size for count, start, size in zip(shape, first, cell_m, strict=True))
    shapely.prepare(paddy.done)
    inside, done = (shapely.contains_xy(ground, x[:, None], y) for ground in (paddy.area, paddy.done))
    cell = np.ravel_multi_index(tuple((np.floor(paddy.gaps / cell_m).astype(int) - first).T), shape)

    def total(amounts: Array) -> Array:
        return np.bincount(cell, amounts, inside.size).reshape(shape).astype(np.float32)

    shares, listed, weighted = open_shares(paddy), total(np.ones(len(cell))), total(paddy.gap_weights)
    hills = np.minimum(weighted, np.maximum(listed, HILLS_PER_CELL))  # a correction cannot make bare ground barer
    open_hills = total(shares) * hills / np.maximum(listed, 1)
    estimated, estimated_sd = np.zeros((2, *shape), np.float32)
    if paddy.unseen:
        row, along = np.nonzero(inside)
        rate, unlisted, sd = paddy.unseen.at(paddy.in_frame(np.column_stack([x[row], y[along]])))
        # A gap's neighbour is a gap too, either by chance or because the machine fails in runs.
        seen_share = (shares.sum() + USUAL_OPEN_SHARE * USUAL_GAPS) / (len(shares) + USUAL_GAPS)
        in_runs = max(0, 1 - (1 - seen_share) / max(1 - rate.mean(), 1e-6))
        estimated[inside], estimated_sd[inside] = HILLS_PER_CELL * unlisted, HILLS_PER_CELL * sd
        open_hills[inside] += estimated[inside] * (in_runs + (1 - in_runs) * rate)
    turned = total(abs(np.sin(np.radians(paddy.gap_turns_deg))) > 0.5)
    ground_m2, open_m2 = inside * np.float32(cell_m.prod()), open_hills * position_m2
    return Need(
        first, cell_m, ground_m2, done, hills + estimated, open_m2, estimated, estimated_sd, turned, paddy.doubt
    )


def open_shares(paddy: Paddy) -> Array:
    """How much of each gap stays open. A standing hill closes half a position, so a run of n leaves n - 1."""
    one, other = KDTree(paddy.gaps).query_pairs(1.5 * paddy.hill_m, output_type="ndarray").T
    (x, y), turn = (paddy.gaps[other] - paddy.gaps[one]).T, np.radians(paddy.gap_turns_deg[one])
    across, along = abs(x * np.cos(turn) - y * np.sin(turn)), abs(x * np.sin(turn) + y * np.cos(turn))
    in_row = (across < paddy.row_m / 2) & (along > paddy.hill_m / 4)
    neighbours = np.bincount(np.concatenate([one[in_row], other[in_row]]), minlength=len(paddy.gaps))
    return np.minimum(neighbours, 2) / 2

"""From what each photo saw in each cell to a value for every cell and for the whole field."""

from dataclasses import dataclass

import numpy as np

from fieldmap.core.arrays import Array, Points
from fieldmap.stats.process import Process

MOST_BLOCKS = 600
LATTICE_NODES = 4000
MEASURED_SHARE, MEASURED_M2, SMALLEST_M2 = 0.5, 4.0, 0.01
"""A cell is measured if half of it or 4 m² was seen, but never on less than 10 cm square."""


@dataclass(frozen=True)
class Tally:
    """One entry for each image and cell that it saw. The quantity is `total / weight`.

    Ears per m² has ears for its total and area for its weight; a miss rate has gaps and planting positions.
    """

    image: Array
    cell: Array
    area_m2: Array
    total: Array
    weight: Array


@dataclass(frozen=True)
class Surface:
    """Errors here come from the ground that was not seen. The caller adds those of its model and scale."""

    total: Array
    weight: Array
    observed_m2: Array
    measured: Array
    value: Array
    sd: Array
    mean: float
    mean_sd: float


def estimate_surface(
    centres: Points, areas_m2: Array, tally: Tally, *, usual_sd: float, limits: tuple[float, float] = (0, np.inf)
) -> Surface:
    """Measured cells keep their own value, and the rest are interpolated. With nothing seen, all is NaN.

    `usual_sd` is how much the quantity tends to differ between photos; it matters only when they are few.
    """
    counted = tally.weight > 0
    total, weight, observed_m2 = (
        np.bincount(tally.cell[counted], part[counted], len(centres))
        for part in (tally.total, tally.weight, tally.area_m2)
    )
    if not counted.any():
        unknown = np.full(len(centres), np.nan)
        return Surface(total, weight, observed_m2, weight > 0, unknown, unknown, np.nan, np.nan)

    own = total / np.where(weight > 0, weight, 1)
    enough_m2 = np.clip(MEASURED_SHARE * areas_m2, min(SMALLEST_M2, 0.9 * areas_m2.max()), MEASURED_M2)
    measured = observed_m2 >= enough_m2
    unseen_m2 = (areas_m2 - observed_m2).clip(0)
    unseen_share = unseen_m2.sum() / areas_m2.sum()

    parts = (tally.area_m2[counted], tally.total[counted], tally.weight[counted])
    places, *per_image = _pool(
        np.unique(tally.image[counted], return_inverse=True)[1], centres[tally.cell[counted]], *parts
    )
    most = MOST_BLOCKS if unseen_share > 0.05 else 100
    places, block_m2, block_total, block_weight = _pool(_squares(places, most), places, *per_image)
    extent_m = float(np.hypot(*np.ptp(centres, axis=0)) + np.sqrt(areas_m2.max()))
    process = Process(places, block_total / block_weight, block_m2, extent_m, max(usual_sd, 1e-6))

    guess, guess_sd = _on_cells(process, centres, float(areas_m2.max()))
    unseen = np.where(measured, own, guess.clip(*limits))
    amounts = own * observed_m2 + unseen * unseen_m2
    value = np.where(observed_m2 >= SMALLEST_M2, amounts / (observed_m2 + unseen_m2), unseen)
    mean = amounts.sum() / (observed_m2 + unseen_m2).sum()
    mean_sd = 0.0
    if unseen_share > 1e-6:
        open_cells = unseen_m2 > 0
        nodes, node_m2 = _pool(_squares(centres[open_cells], 400), centres[open_cells], unseen_m2[open_cells])
        mean_sd = unseen_share * process.average(nodes, node_m2)[1]
    sd = guess_sd * np.where(measured, np.sqrt(unseen_m2 / areas_m2), 1)
    return Surface(total, weight, observed_m2, measured, value, sd, float(mean), float(mean_sd))


def _pool(group: Array, places: Points, areas_m2: Array, *amounts: Array) -> tuple[Array, ...]:
    """Each group's centre, area and sums."""
    area = np.bincount(group, areas_m2)
    centre = np.column_stack([np.bincount(group, axis * areas_m2) / area for axis in places.T])
    return centre, area, *(np.bincount(group, amount) for amount in amounts)


def _squares(places: Points, most: int) -> Array:
    """Numbers the places by the square that they lie in, with squares just large enough to number `most`."""
    if len(places) <= most:
        return np.arange(len(places))
    offsets = places - places.min(axis=0)
    side = max(np.sqrt(offsets.max(axis=0).prod() / most) / 2, offsets.max() / most / 2, 0.01)
    while True:
        column, row = (offsets // side).astype(int).T
        key = column * (row.max() + 1) + row
        used = np.bincount(key) > 0
        if used.sum() <= most:
            return (used.cumsum() - 1)[key]
        side *= 1.2


def _on_cells(process: Process, centres: Points, cell_m2: float) -> tuple[Array, Array]:
    """The process at each cell: directly, or for many cells by way of a lattice."""
    if len(centres) <= LATTICE_NODES:
        return process.at(centres, cell_m2)
    low, span = centres.min(axis=0), np.ptp(centres, axis=0) + 1e-6
    shape = np.ceil(span / np.sqrt(span.prod() / LATTICE_NODES)).astype(int).clip(2, LATTICE_NODES // 2)
    step = span / (shape - 1)
    nodes = low + np.indices(shape).reshape(2, -1).T * step
    from scipy.ndimage import map_coordinates  # slow to import, and only large fields need it

    places = ((centres - low) / step).T
    mean, sd = (
        map_coordinates(part.reshape(shape), places, order=1, mode="nearest") for part in process.at(nodes, cell_m2)
    )
    return mean, sd

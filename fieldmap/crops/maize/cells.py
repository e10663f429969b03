"""One flight's plants and leaves, by cell and for the whole field."""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy.ndimage import uniform_filter
from scipy.spatial import KDTree

from fieldmap.core.arrays import Array, Points
from fieldmap.crops.base import FieldSurvey, Sighting
from fieldmap.crops.maize.canopy import BLOCK_MM
from fieldmap.fields.grid import Grid
from fieldmap.stats.surface import Surface, Tally, estimate_surface

POOLED_M = 2.0
"""Smaller cells are pooled with their neighbours: they hold too few plants, and one row or two by chance."""
FEWEST_PLANTS = 5
MOST_CLOSED = 0.2
"""With more of the canopy closed than this, what is left open is the field's weak part, and does not stand for it."""
USUAL_LEAVES_SD, USUAL_STAND_VARIATION = 0.4, 0.12
"""Between the photos of one field."""


@dataclass(frozen=True)
class Cells:
    stand: Surface
    leaves: Surface
    value: Array
    """Leaves per plant. NaN where the canopy is closed, or the ground is bare."""
    sd: Array
    plant_sd: float
    """Between neighbouring plants, counting error included."""
    closed: Array
    mostly_open: bool
    reference: tuple[float, int]
    """The sum of leaves and the number of plants in the reference area."""

    @property
    def chance_sd(self) -> float:
        """Of the mean over all the plants that were counted."""
        return self.plant_sd / max(self.leaves.weight.sum(), 1) ** 0.5


def count_cells(survey: FieldSurvey) -> Cells:
    grid, closed_points, in_reference = survey.grid, [], np.zeros(2)
    reference = survey.frame.project(shapely.from_wkt(survey.settings.get("reference", "POLYGON EMPTY")))
    shapely.prepare(reference)

    def each_plant(sighting: Sighting) -> tuple[Points, dict[str, Array]]:
        arrays = sighting.load()
        points, leaves = arrays["xy"], arrays["leaves"].astype(float)
        closed_points.append(arrays["closed_xy"])
        watered = shapely.contains_xy(reference, *points.T) & sighting.holds(points)
        in_reference[:] += leaves[watered].sum(), watered.sum()
        return points, {"plants": np.ones(len(points)), "leaves": leaves, "squares": leaves**2}

    tallies = survey.tally(each_plant)
    plants, sums = tallies["plants"], tallies["leaves"].total
    density = plants.total.sum() / max(plants.weight.sum(), 1e-6)
    stand = estimate_surface(grid.centres, grid.areas_m2, plants, usual_sd=USUAL_STAND_VARIATION * max(density, 1))
    per_plant = Tally(plants.image, plants.cell, plants.area_m2, sums, plants.total)
    leaves = estimate_surface(grid.centres, grid.areas_m2, per_plant, usual_sd=USUAL_LEAVES_SD)

    within = tallies["squares"].total.sum() - (sums**2 / plants.total.clip(1)).sum()
    # A few imagined plants of the usual spread keep a nearly bare field's error sensible.
    plant_sd = float(np.sqrt((within + 4 * 0.7**2) / ((plants.total - 1).clip(0).sum() + 4)))
    pooled_leaves, pooled_plants = (pooled(grid, amount) for amount in (leaves.total, leaves.weight))
    enough = pooled_plants > FEWEST_PLANTS - 0.5
    own = np.where(enough, pooled_leaves / pooled_plants.clip(1), np.nan)
    # A cell that was seen between two rows takes its value from its neighbours' plants, not from interpolation.
    unseen_sd = np.where(stand.measured & ~leaves.measured, 0, leaves.sd)
    sd = np.hypot(unseen_sd, plant_sd / np.sqrt(pooled_plants.clip(1)) * stand.measured)
    closed = _under_closed_canopy(grid, stand.measured, np.vstack(closed_points))
    value = np.where(stand.measured, own, np.where(closed, np.nan, leaves.value))

    unjudged_m2 = sum(sighting.unjudged_m2 for sighting in survey.sightings)
    mostly_open = unjudged_m2 <= MOST_CLOSED * (unjudged_m2 + plants.area_m2.sum())
    return Cells(stand, leaves, value, sd, plant_sd, closed, mostly_open, (in_reference[0], int(in_reference[1])))


def pooled(grid: Grid, amount: Array) -> Array:
    """For each cell, the sum over the smallest square of cells around it that is `POOLED_M` wide."""
    size = int(np.ceil(POOLED_M / grid.cell_m - 1e-6)) // 2 * 2 + 1
    place = np.floor(grid.centres / grid.cell_m).astype(int)
    index = tuple((place - place.min(0)).T)
    raster = np.zeros(np.ptp(place, axis=0) + 1)
    np.add.at(raster, index, amount)
    return uniform_filter(raster, size, mode="constant")[index] * size**2


def _under_closed_canopy(grid: Grid, measured: Array, closed_points: Points) -> Array:
    """Cells that lie nearer to a closed canopy than to a count. Open ground says nothing about them."""
    if not len(closed_points) or not measured.any():
        return np.full(len(grid), len(closed_points) > 0)
    to_closed, to_counted = (
        KDTree(points).query(grid.centres)[0] for points in (closed_points, grid.centres[measured])
    )
    return ~measured & (to_closed < to_counted + BLOCK_MM / 1000)

"""Where the tillers stand. Each square metre has its own random numbers, so any window can be made alone."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
import shapely

from fieldmap.core.arrays import Array, Points
from fieldmap.core.columns import Columns

Bounds = tuple[float, float, float, float]
"""West, south, east and north, in metres."""

CANOPY_M = 0.8
"""The mean height of the ears' centres above the soil."""
ROWS_PER_M = 5
PLACES_PER_ROW_M = 160
"""With the rows, this caps the density at 800 ears/m²."""
TRAITS = 37


@dataclass(frozen=True)
class ThinPatch:
    east: float
    north: float
    radius_m: float
    loss: float = 0.6
    """The share of ears lost at the centre."""


@dataclass(frozen=True)
class Tillers(Columns):
    ears: Array
    """N x 3: east, north and height of each ear's centre."""
    roots: Points
    traits: Array
    """N x TRAITS uniform numbers, from which each tiller's shape and colour are made."""


@dataclass(frozen=True)
class Stand:
    seed: int = 0
    ears_m2: float = 450
    """The mean density, thin patches aside."""
    variation: float = 0.17
    """The standard deviation of the density, as a share of its mean."""
    wavelength_m: float = 25
    """The usual distance from one dense part of the field to the next."""
    patches: tuple[ThinPatch, ...] = ()
    sown: shapely.Geometry | None = None
    """Outside this the soil is bare. Without it, the wheat has no end."""

    def density(self, ground: Points) -> Array:
        """The expected ears per square metre at each point."""
        density = self.ears_m2 * (1 + self.variation * self.waves(ground, self.wavelength_m, stream=0))
        for patch in self.patches:
            reach = np.hypot(*(ground - [patch.east, patch.north]).T) / patch.radius_m
            density *= 1 - patch.loss * np.exp(-(reach**3))
        if self.sown is not None:
            density *= shapely.contains_xy(self.sown, *ground.T)
        return density.clip(0, ROWS_PER_M * PLACES_PER_ROW_M)

    def waves(self, ground: Points, wavelength_m: float, stream: int) -> Array:
        """A smooth random surface with mean 0 and variance 1."""
        count = 12
        rng = np.random.default_rng([self.seed, stream])
        bearing, phase = rng.uniform(0, 2 * np.pi, (2, count))
        frequency = 2 * np.pi / wavelength_m * np.exp(rng.uniform(-0.7, 0.7, count))
        angles = ground @ (frequency * [np.sin(bearing), np.cos(bearing)]) + phase
        return np.cos(angles).sum(axis=1) * math.sqrt(2 / count)

    def ears(self, bounds: Bounds) -> Points:
        """East and north of the centre of every ear in the window."""
        return np.concatenate([self._square(*corner, bounds).ears[:, :2] for corner in _corners(bounds)])

    def tillers(self, bounds: Bounds) -> Tillers:
        """The tillers whose ears are in the window."""
        return Tillers.join([self._square(*corner, bounds) for corner in _corners(bounds)])

    def _square(self, east: int, north: int, bounds: Bounds) -> Tillers:
        rng = np.random.default_rng([self.seed, 1, east % 2**32, north % 2**32])
        row, place = np.indices((ROWS_PER_M, PLACES_PER_ROW_M)).reshape(2, -1)
        along, jitter, chance = rng.random((3, len(row)))
        roots = np.column_stack([east + (row + 0.5) / ROWS_PER_M, north + (place + along) / PLACES_PER_ROW_M])
        # Tillers fan out from their row and jostle for light. Golden-ratio steps spread them in the same way.
        fan = 2 * ((place * 0.618034 + rng.random(ROWS_PER_M)[row] + 0.12 * jitter) % 1) - 1
        ground = roots + np.outer(fan * (0.62 + 0.36 * fan**2) * 0.5 / ROWS_PER_M, [1, 0])
        inside = ((ground >= bounds[:2]) & (ground < bounds[2:])).all(axis=1)
        kept = inside & (chance * len(row) < self.density(ground))
        height = CANOPY_M + rng.normal(0, 0.025, len(row))[kept] + 0.015 * self.waves(ground[kept], 0.6, stream=2)
        return Tillers(np.column_stack([ground[kept], height]), roots[kept], rng.random((len(row), TRAITS))[kept])


def _corners(bounds: Bounds) -> list[tuple[int, int]]:
    west, south, east, north = map(math.floor, bounds)
    return list(itertools.product(range(west, east + 1), range(south, north + 1)))

"""Least-squares lines of leaves against time. Their errors come from leaving out one plant at a time."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from fieldmap.core.arrays import Array
from fieldmap.stats.intervals import Z95

SHORTEST_PIECE_DAYS, MOST_PIECES = 4, 12
ROUNDING_VARIANCE = 1 / 12
"""Counts are whole leaves, so a few plants that happen to agree are still this uncertain."""
STRAIGHTENING = 1e-6  # settles a bend that no plant is left to place


@dataclass(frozen=True)
class Figures:
    """Estimates with Student's errors."""

    value: Array
    variance: Array
    freedom: Array | float

    def __sub__(self, other: "Figures") -> "Figures":
        """For independent groups, by Welch's rule."""
        variance = self.variance + other.variance
        freedom = variance**2 / (self.variance**2 / self.freedom + other.variance**2 / other.freedom)
        return Figures(self.value - other.value, variance, freedom)

    @property
    def sd(self) -> Array:
        """Widened, so that a normal interval is Student's."""
        return np.sqrt(self.variance) * stats.t.ppf(0.975, self.freedom) / Z95

    def columns(self, name: str) -> dict[str, Array]:
        return {name: self.value, f"{name}_low": self.value - Z95 * self.sd, f"{name}_high": self.value + Z95 * self.sd}


class Line:
    """A group's leaves against days: straight between knots, since a deficit begins part of the way through."""

    def __init__(self, plants: Array, days: Array, leaves: Array, knots: Array) -> None:
        self.knots = knots
        plant = np.unique(plants, return_inverse=True)[1]
        design, count = self._design(days), plant.max() + 1
        squares, products = np.zeros((count, len(knots), len(knots))), np.zeros((count, len(knots)))
        np.add.at(products, plant, design * leaves[:, None])
        for knot in range(len(knots)):
            np.add.at(squares[:, knot], plant, design * design[:, [knot]])
        steps = np.diff(np.eye(len(knots)), axis=0)
        normal = squares.sum(0) + STRAIGHTENING * steps.T @ steps
        self.heights = np.linalg.solve(normal, products.sum(0))
        self._rounding = ROUNDING_VARIANCE * np.linalg.inv(normal)
        self._covariance, self.freedom = np.full_like(normal, np.nan), max(count - 1, 1)
        if count > 1:
            without = np.linalg.solve(normal - squares, (products.sum(0) - products)[..., None])[..., 0] - self.heights
            self._covariance = without.T @ without * (count - 1) / count

    def at(self, days: Array) -> Figures:
        """NaN outside the days that were measured."""
        inside = (days >= self.knots[0]) & (days <= self.knots[-1])
        return self._combined(np.where(inside[:, None], self._design(days), np.nan))

    def rate(self) -> Figures:
        """Leaves a day, from the first knot to the last."""
        ends = self._design(self.knots[[0, -1]])
        return self._combined(np.diff(ends, axis=0) / (np.ptp(self.knots) or np.nan))

    def _design(self, days: Array) -> Array:
        return np.column_stack([np.interp(days, self.knots, column) for column in np.eye(len(self.knots))])

    def _combined(self, weights: Array) -> Figures:
        variances = [((weights @ matrix) * weights).sum(1) for matrix in (self._covariance, self._rounding)]
        return Figures(weights @ self.heights, np.maximum(*variances), self.freedom)


def knots_for(days: Array) -> Array:
    """Days that were measured, far enough apart that each piece has a slope worth fitting."""
    measured = np.unique(days)
    least = max(SHORTEST_PIECE_DAYS, np.ptp(measured) / MOST_PIECES)
    knots = [measured[0]]
    for day in measured:
        if day - knots[-1] >= least and measured[-1] - day >= least / 2:
            knots.append(day)
    return np.unique([*knots, measured[-1]])

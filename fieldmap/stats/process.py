"""A Gaussian process over a field, with its length, roughness and noise averaged over rather than fixed.

A few dozen photos do not pin those down, and fixing them at their best values makes intervals too narrow.
"""

from dataclasses import dataclass

import numpy as np

from fieldmap.core.arrays import Array, Points
from fieldmap.stats.intervals import student_factor

LENGTHS = (0.03, 0.08, 0.2, 0.5, 1.2)
"""As fractions of the field's extent."""
NOISE_RATIOS = np.logspace(-3, 2, 11)
PRIOR_WEIGHT = 2
"""The expected spread counts as this many observations."""


@dataclass(frozen=True)
class _Kernel:
    length_m: float
    smooth: bool

    def __call__(self, distance_m: Array) -> Array:
        if not self.smooth:
            return np.exp(-distance_m / self.length_m)
        r = np.sqrt(5) * distance_m / self.length_m
        return (1 + r + r * r / 3) * np.exp(-r)


class _Fit:
    """One kernel under every noise ratio at once, by diagonalising it. The mean and variance are integrated out."""

    def __init__(self, kernel: _Kernel, distances: Array, values: Array, noise: Array, usual_sd: float) -> None:
        self.kernel = kernel
        whiten = noise**-0.5
        spectrum, basis = np.linalg.eigh(kernel(distances) * np.outer(whiten, whiten))
        self.basis = basis * whiten[:, None]
        self.precision = 1 / (spectrum.clip(0) + NOISE_RATIOS[:, None])
        self.ones, data = self.basis.sum(axis=0), values @ self.basis
        self.information = self.precision @ self.ones**2
        self.mean = self.precision @ (self.ones * data) / self.information
        residual = data - self.mean[:, None] * self.ones
        self.weights = residual * self.precision

        freedom = len(values) - 1 + PRIOR_WEIGHT
        prior = PRIOR_WEIGHT * usual_sd**2 / (1 + NOISE_RATIOS)
        squares = (residual * self.weights).sum(axis=1) + prior
        self.evidence = 0.5 * (
            np.log(self.precision).sum(axis=1)
            - np.log(self.information)
            + PRIOR_WEIGHT * np.log(prior)
            - freedom * np.log(squares)
        )
        self.variance = squares / freedom * student_factor(freedom) ** 2

    def predict(self, covariance: Array, own_variance: float, noise: Array) -> tuple[Array, Array]:
        """Mean and variance, noise ratios by targets, of targets with that covariance to the data."""
        along = covariance @ self.basis
        mean = self.mean[:, None] + self.weights @ along.T
        unknown_mean = (1 - (self.precision * self.ones) @ along.T) ** 2 / self.information[:, None]
        left = (own_variance - self.precision @ (along**2).T).clip(0)
        return mean, self.variance[:, None] * (left + unknown_mean + NOISE_RATIOS[:, None] * noise)


class Process:
    """Fitted to values measured on patches of ground. A smaller patch gives a noisier value."""

    def __init__(self, places: Points, values: Array, areas_m2: Array, extent_m: float, usual_sd: float) -> None:
        self._places, self._usual_m2 = places, float(np.median(areas_m2))
        distances, noise = _distances(places, places), self._usual_m2 / areas_m2
        kernels = [_Kernel(share * extent_m, smooth) for share in LENGTHS for smooth in (False, True)]
        fits = [_Fit(kernel, distances, values, noise, usual_sd) for kernel in kernels]
        evidence = np.array([fit.evidence for fit in fits])
        chances = np.exp(evidence - evidence.max())
        likely = chances.sum(axis=1) > 0.01 * chances.sum()
        self._fits = [fit for fit, kept in zip(fits, likely, strict=True) if kept]
        self._chances = chances[likely] / chances[likely].sum()

    def at(self, places: Points, area_m2: float) -> tuple[Array, Array]:
        """Mean and standard error of the value on a patch of that area at each place."""
        distances, noise = _distances(places, self._places), np.array([self._usual_m2 / area_m2])
        return self._mix([fit.predict(fit.kernel(distances), 1, noise) for fit in self._fits])

    def average(self, places: Points, areas_m2: Array) -> tuple[float, float]:
        """Mean and standard error of the average over patches, from their joint covariance."""
        shares, noise = areas_m2 / areas_m2.sum(), np.array([self._usual_m2 / areas_m2.sum()])
        across, within = _distances(places, self._places), _distances(places, places)
        mean, sd = self._mix(
            [
                fit.predict(shares[None] @ fit.kernel(across), shares @ fit.kernel(within) @ shares, noise)
                for fit in self._fits
            ]
        )
        return float(mean[0]), float(sd[0])

    def _mix(self, predictions: list[tuple[Array, Array]]) -> tuple[Array, Array]:
        means, variances = (np.array(part) for part in zip(*predictions, strict=True))
        mean = np.tensordot(self._chances, means)
        return mean, np.sqrt(np.tensordot(self._chances, variances + (means - mean) ** 2))


def _distances(first: Points, second: Points) -> Array:
    return np.hypot(first[:, :1] - second[:, 0], first[:, 1:] - second[:, 1])

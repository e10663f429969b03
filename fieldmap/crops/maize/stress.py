"""Growth lines, and the stress class that a lag's interval supports."""

from collections.abc import Sequence

import numpy as np

from fieldmap.core.arrays import Array
from fieldmap.stats.intervals import Z95

MILD, SEVERE = 0.5, 1.5
"""Leaves of lag."""
DROUGHT_LAG = 1.0
"""What three weeks of water deficit cost in a real trial."""


def slopes(days: Sequence[float], values: Sequence[Array], sds: Sequence[Array]) -> tuple[Array, Array, Array]:
    """For each column, the weighted least-squares slope over the days with a value, its error, and the days spanned."""
    known = np.isfinite(values) & np.isfinite(sds)
    day, weight = np.reshape(days, (-1, 1)), np.where(known, sds, np.inf) ** -2.0
    span = np.where(known, day, min(days)).max(0) - np.where(known, day, max(days)).min(0)
    offset = day - (weight * day).sum(0) / weight.sum(0).clip(1e-12)
    information = np.where(span > 0, (weight * offset**2).sum(0), np.nan)
    return (weight * offset * np.where(known, values, 0)).sum(0) / information, information**-0.5, span


def classify(lags: Sequence[tuple[Array, Array]], *, can_clear: bool = True) -> Array:
    """none, mild, severe or None, from a lag and its standard error. Nothing is classed on its estimate alone.

    Further lags are evidence too. By the lag gained over a season, a flattened growth line is stress even in a crop
    that began ahead.
    """

    def reaches(estimate: float, surely: float) -> Array:
        return np.any([(value >= estimate) & (value - Z95 * sd > surely) for value, sd in lags], axis=0)

    lag, sd = lags[0]
    classes = np.full(len(lag), None, object)
    classes[can_clear & ~reaches(MILD, -np.inf) & (lag + Z95 * sd < DROUGHT_LAG)] = "none"
    classes[reaches(MILD, 0)] = "mild"
    classes[reaches(SEVERE, MILD)] = "severe"
    return classes

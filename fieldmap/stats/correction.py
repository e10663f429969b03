"""Removing a model's bias with a checked sample of the ground that it counted."""

from dataclasses import dataclass

import numpy as np

from fieldmap.core.arrays import Array
from fieldmap.stats.intervals import student_factor

PROPORTIONAL_FROM = 30
"""With this many of the model's objects in the sample, its error is taken to grow with its count."""
MOST_FACTOR = 1.5
"""Past this the model's map says little of where the rest lie, so they are spread evenly."""
UNSEEN_SLIPS = 1
"""Mistakes that the sample may have missed. A sample without any does not prove that there are none."""


@dataclass(frozen=True)
class Checked:
    """One amount, such as ears or planting positions."""

    model_total: float
    """On all the observed ground."""
    model: Array
    user: Array
    """In each checked patch."""


@dataclass(frozen=True)
class Correction:
    """From the model's value of a figure to the true one: times `factor`, plus `shift`."""

    factor: float
    shift: float
    sd: float
    """The standard error that is left in the figure. It takes the place of the model's."""
    raw: float
    """The model's own figure on the observed ground."""
    checks: int

    def __call__(self, values: Array | float) -> Array | float:
        return values * self.factor + self.shift


def correct(top: Checked, bottom: Checked, stands_for: Array, *, proportional: bool = True) -> Correction | None:
    """The correction of the figure `top / bottom`, or None if the sample shows nothing to divide by.

    `stands_for` is how many times its own area each patch represents. The estimate is the model's total plus
    the weighted differences, so it is unbiased however poor the model is.
    """
    if bottom.model_total <= 0 or not bottom.user.any():
        return None
    (above, above_residuals), (below, below_residuals) = _total(top, stands_for), _total(bottom, stands_for)
    if below <= 0:
        return None
    raw, figure, checks = top.model_total / bottom.model_total, max(above / below, 0), len(stands_for)
    errors = stands_for * (above_residuals - figure * below_residuals)
    variance = checks * errors.var(ddof=1) + UNSEEN_SLIPS * np.quantile(stands_for, 0.9) ** 2
    factor = min(figure / raw, MOST_FACTOR) if proportional and raw > 0 else 1
    sd = student_factor(checks - 1) * np.sqrt(variance) / below
    return Correction(float(factor), float(figure - factor * raw), float(sd), float(raw), checks)


def _total(amount: Checked, stands_for: Array) -> tuple[float, Array]:
    """The true total, and what the model leaves unexplained in each patch."""
    slope = 1.0
    if amount.model.sum() >= PROPORTIONAL_FROM:
        slope = (stands_for @ amount.user) / (stands_for @ amount.model)
    residuals = amount.user - slope * amount.model
    return float(slope * amount.model_total + stands_for @ residuals), residuals

"""95% intervals from standard errors."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Z95 = 1.959964


def interval(value: Any, sd: Any, relative_sd: Any = 0.0) -> tuple[Any, Any]:
    """For amounts that cannot be negative, with an error that adds and one that multiplies. Takes arrays too."""
    factor = np.exp(Z95 * np.asarray(relative_sd))
    low = value - np.hypot(Z95 * sd, value * (1 - 1 / factor))
    return np.maximum(low, 0), value + np.hypot(Z95 * sd, value * (factor - 1))


def student_factor(freedom: float) -> float:
    """What widens a standard error from so few degrees of freedom until a normal interval matches Student's."""
    # A series, since SciPy's statistics take longer to import than a small run takes.
    return 1 + (Z95**2 + 1) / (4 * freedom) + 1.44 / freedom**2 + 1.8 / freedom**3


def rate_interval(rate: Any, sd: Any, trials: Any) -> tuple[Any, Any]:
    """Wilson's score interval for a rate in 0-1 whose standard error is `sd`. Takes arrays too.

    A rate of exactly 0 or 1 says nothing of its own error, so there the number of `trials` sets the width.
    """
    spread = np.asarray(rate * (1 - rate))
    # A rate far below its own error would otherwise pass for a handful of trials, and reach far too high.
    least = np.minimum(2 * sd, 0.5)
    implied = np.maximum(spread, least * (1 - least)) / np.maximum(np.square(sd), 1e-18)
    effective = np.maximum(np.where(spread > 0, implied, trials), 1e-9)
    pull = Z95**2 / effective
    half = np.sqrt(pull * spread + pull**2 / 4)
    low, high = (rate + pull / 2 - half) / (1 + pull), (rate + pull / 2 + half) / (1 + pull)
    return np.clip(low, 0, rate), np.clip(high, rate, 1)


@dataclass(frozen=True)
class Estimate:
    """A figure with its error budget: independent standard errors by their cause."""

    value: float
    added: dict[str, float] = field(default_factory=dict)
    """In the figure's own unit."""
    relative: dict[str, float] = field(default_factory=dict)
    """As fractions of the figure."""

    @property
    def sd(self) -> float:
        return math.hypot(*self.budget.values())

    @property
    def budget(self) -> dict[str, float]:
        """Each cause's standard error in the figure's unit, largest first."""
        terms = self.added | {cause: abs(self.value) * sd for cause, sd in self.relative.items()}
        return dict(sorted(terms.items(), key=lambda term: -term[1]))

    def interval(self) -> tuple[float, float]:
        """For an amount that cannot be negative."""
        low, high = interval(self.value, math.hypot(*self.added.values()), math.hypot(*self.relative.values()))
        return float(low), float(high)

    def times(self, factor: float, **relative: float) -> "Estimate":
        """The figure multiplied by a factor that brings relative errors of its own."""
        added = {cause: sd * factor for cause, sd in self.added.items()}
        return Estimate(self.value * factor, added, self.relative | relative)

    def columns(self, name: str) -> dict[str, float]:
        low, high = self.interval()
        return {name: self.value, f"{name}_low": low, f"{name}_high": high}

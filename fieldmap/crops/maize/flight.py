"""One flight's leaves and leaf lag with their errors, after the user's checks, and their trend over a season."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fieldmap.core.arrays import Array
from fieldmap.crops.base import FieldSurvey
from fieldmap.crops.maize.cells import FEWEST_PLANTS, Cells, count_cells
from fieldmap.crops.maize.expected import THERMAL, Expected, best_part, expected_leaves
from fieldmap.crops.maize.stress import slopes

REAL_LEAVES_SD, REAL_STAND_SD = 0.2, 0.03
"""Assumed for real photos, on top of the errors measured on simulated ones."""


@dataclass(frozen=True)
class Flight:
    """Each array holds the cells, and then the whole field."""

    cells: Cells
    expected: Expected
    leaves: Array
    sampling_sd: Array
    bias: dict[str, float]
    """The error that all its counts share, by its cause: the model, or what is left after a review."""

    @property
    def leaves_sd(self) -> Array:
        return np.hypot(self.sampling_sd, math.hypot(*self.bias.values()))

    @property
    def lag(self) -> Array:
        return self.expected.leaves - self.leaves

    @property
    def lag_causes(self) -> dict[str, float]:
        """Against plants of the same flight, the bias cancels."""
        return {"expected_leaves": self.expected.sd} | (self.bias if self.expected.basis == THERMAL else {})

    @property
    def lag_sd(self) -> Array:
        return np.hypot(self.sampling_sd, math.hypot(*self.lag_causes.values()))

    @property
    def behind_best(self) -> tuple[Array, Array]:
        """The part of the lag that also lies behind the field's best part, which is surer than thermal time."""
        best, sd = best_part(self.cells)
        behind = np.append(best - self.cells.value, np.nan)
        return np.minimum(self.lag, behind), np.hypot(self.sampling_sd, sd)


def model_errors(card: Mapping[str, Any]) -> tuple[float, float]:
    """At a new farm: the standard error of leaves per plant, and the relative one of stand density."""
    errors = card["errors"]
    return math.hypot(errors["leaves_sd"], REAL_LEAVES_SD), math.hypot(errors["density_sd"], REAL_STAND_SD)


def measure_flight(survey: FieldSurvey) -> Flight:
    cells = count_cells(survey)
    stands_for_field = cells.mostly_open and cells.leaves.weight.sum() >= FEWEST_PLANTS
    leaves = np.append(cells.value, _mean_per_plant(survey, cells) if stands_for_field else np.nan)
    expected, bias = expected_leaves(survey, cells), {"model": model_errors(survey.card)[0]}
    field_sd = math.hypot(cells.leaves.mean_sd, cells.chance_sd)
    if checked := survey.corrections.get("leaves"):
        # The user saw whole numbers, so the shift is taken from the corrected figure to the unrounded counts.
        shift = float(checked(checked.raw)) - cells.leaves.total.sum() / cells.leaves.weight.sum()
        leaves, field_sd, bias = leaves + shift, cells.leaves.mean_sd, {"review": checked.sd}
        if expected.basis != THERMAL:
            expected = replace(expected, leaves=expected.leaves + shift)
    return Flight(cells, expected, leaves, np.append(cells.sd, field_sd), bias)


def season_trend(survey: FieldSurvey, now: Flight) -> tuple[tuple[Array, Array], tuple[Array, Array]]:
    """Leaves gained per day, and lag gained in all, each with its standard error. NaN with one flight."""
    flights, days = [now], [0]
    for earlier in survey.earlier() if survey.date else ():
        if earlier.sightings and earlier.date and survey.date:
            flights.append(measure_flight(replace(earlier, grid=survey.grid, settings=survey.settings)))
            days.append((earlier.date - survey.date).days)
    rate, rate_sd, _ = slopes(days, [flight.leaves for flight in flights], [flight.leaves_sd for flight in flights])
    # Lags that rest on different things cannot be compared.
    lags = [flight.lag + (0 if flight.expected.basis == now.expected.basis else np.nan) for flight in flights]
    gain, gain_sd, span = slopes(days, lags, [flight.lag_sd for flight in flights])
    counted = np.where(np.isfinite(now.leaves), 1, np.nan)
    return (rate * counted, rate_sd), (gain * span * counted, gain_sd * span)


def _mean_per_plant(survey: FieldSurvey, cells: Cells) -> float:
    """Cells count by their plants, seen and unseen, so that bare ground has no say."""
    unseen = (survey.grid.areas_m2 - cells.stand.observed_m2).clip(0) * cells.stand.value * ~cells.closed
    return (cells.leaves.total.sum() + unseen @ cells.leaves.value) / (cells.leaves.weight.sum() + unseen.sum())

"""From plants and their leaves to stand density, leaf lag, its change over the season, and a stress class."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fieldmap.core.arrays import Array
from fieldmap.crops.base import Derived, FieldSurvey
from fieldmap.crops.maize.cells import FEWEST_PLANTS, Cells, count_cells
from fieldmap.crops.maize.expected import BEST, THERMAL, Expected, expected_leaves
from fieldmap.crops.maize.layers import DROUGHT
from fieldmap.crops.maize.stress import classify, slopes
from fieldmap.stats.intervals import Z95, Estimate, interval

MOSTLY_OPEN = 0.2
"""With more of the canopy closed than this, what is left open is the field's weak part, and does not stand for it."""
REAL_LEAVES_SD, REAL_STAND_SD = 0.2, 0.03
"""Assumed for real photos, on top of the errors measured on simulated ones."""
LEVELS_OFF = 0.5
"""Within this many leaves of the most that plants show from above, a delay no longer changes the count."""

CLOSED = "The canopy has closed, so plants and leaves were not counted. Fly before the rows meet, at 4 to 7 leaves."
PARTLY_CLOSED = "Cells where the canopy has closed have no count."
NO_WHOLE = "The open part does not stand for the field, so it has no whole-field figure."
BARE = "No maize plants were found."
LATE = "At this stage new leaves hide old ones, so a small lag does not rule out drought."


@dataclass(frozen=True)
class _Flight:
    """Each array holds the cells, and then the whole field."""

    cells: Cells
    expected: Expected
    leaves: Array
    sampling_sd: Array
    model_sd: float

    @property
    def leaves_sd(self) -> Array:
        return np.hypot(self.sampling_sd, self.model_sd)

    @property
    def lag(self) -> Array:
        return self.expected.leaves - self.leaves

    @property
    def lag_causes(self) -> dict[str, float]:
        """Against plants of the same flight, the model's bias cancels."""
        return {"expected_leaves": self.expected.sd} | (
            {"model": self.model_sd} if self.expected.basis == THERMAL else {}
        )

    @property
    def lag_sd(self) -> Array:
        return np.hypot(self.sampling_sd, math.hypot(*self.lag_causes.values()))


def derive(survey: FieldSurvey) -> Derived:
    now, grid = _flight(survey), survey.grid
    cells, expected, stand = now.cells, now.expected, now.cells.stand
    rate, gained = _season(survey, now)
    late = expected.leaves > max(survey.card["visible_by_stage"]["leaves"]) - LEVELS_OFF
    whole = cells.closed_share <= MOSTLY_OPEN
    stress = classify([(now.lag, now.lag_sd), gained], can_clear=not late and (whole or expected.basis != BEST))[:-1]

    shared = {"model": math.hypot(survey.card["errors"]["density_sd"], REAL_STAND_SD), "scale": 2 * survey.scale_sd}
    density = Estimate(stand.mean if whole else math.nan, {"sampling": stand.mean_sd}, shared)
    plants_m2 = np.where(cells.closed, np.nan, stand.value)
    # A plant on a cell's edge may fall to either side, so a count is no surer than one plant.
    low, high = interval(
        plants_m2, np.hypot(stand.sd, stand.measured / stand.observed_m2.clip(0.1)), math.hypot(*shared.values())
    )
    both = _columns("leaves", now.leaves, now.leaves_sd) | _columns("leaf_lag", now.lag, now.lag_sd)
    both |= _columns("leaf_rate", *rate) | _columns("lag_gained", *gained)
    unverified = not survey.card.get("verified")
    rows = {name: column[:-1] for name, column in both.items()} | {
        "geometry": grid.cells,
        "plants": np.where(stand.observed_m2 > 0, stand.total, np.nan),
        "observed_m2": stand.observed_m2,
        "plants_m2": plants_m2,
        "plants_m2_low": low,
        "plants_m2_high": high,
        "lag_basis": np.where(np.isfinite(now.lag[:-1]), np.array(expected.basis, object), np.array(None)),
        "stress": stress,
        "measured": stand.measured,
        "unverified": np.full(len(grid), unverified),
    }

    summary: dict[str, Any] = {name: float(column[-1]) for name, column in both.items()} | density.columns("plants_m2")
    summary |= {"unverified": unverified, "note": " ".join(_notes(now, late)) or None}
    if np.isfinite(now.lag).any():
        summary |= _columns("leaves_expected", expected.leaves, expected.sd) | {"lag_basis": expected.basis}
    if np.isfinite(now.lag[-1]):
        stressed = (stress == "mild") | (stress == "severe")
        summary["stressed_pct"] = 100 * grid.areas_m2[stressed].sum() / grid.areas_m2.sum()
    sampling = {"sampling": cells.mean_sd}
    budgets = {"leaves": sampling | {"model": now.model_sd}, "leaf_lag": sampling | now.lag_causes}
    return Derived(summary, {DROUGHT.name: rows}, budgets | {"plants_m2": density.budget})


def _flight(survey: FieldSurvey) -> _Flight:
    cells = count_cells(survey)
    stands_for_field = cells.closed_share <= MOSTLY_OPEN and cells.leaves.weight.sum() >= FEWEST_PLANTS
    leaves = np.append(cells.value, _mean_per_plant(survey, cells) if stands_for_field else np.nan)
    model_sd = math.hypot(survey.card["errors"]["leaves_sd"], REAL_LEAVES_SD)
    return _Flight(cells, expected_leaves(survey, cells), leaves, np.append(cells.sd, cells.mean_sd), model_sd)


def _mean_per_plant(survey: FieldSurvey, cells: Cells) -> float:
    """Cells count by their plants, seen and unseen, so that bare ground has no say."""
    unseen = (survey.grid.areas_m2 - cells.stand.observed_m2).clip(0) * cells.stand.value * ~cells.closed
    return (cells.leaves.total.sum() + unseen @ cells.leaves.value) / (cells.leaves.weight.sum() + unseen.sum())


def _season(survey: FieldSurvey, now: _Flight) -> tuple[tuple[Array, Array], tuple[Array, Array]]:
    """Leaves gained per day, and lag gained in all, each with its standard error. NaN with one flight."""
    flights, days = [now], [0]
    for earlier in survey.earlier() if survey.date else ():
        if earlier.sightings and earlier.date and survey.date:
            flights.append(_flight(replace(earlier, grid=survey.grid, settings=survey.settings)))
            days.append((earlier.date - survey.date).days)
    rate, rate_sd, _ = slopes(days, [flight.leaves for flight in flights], [flight.leaves_sd for flight in flights])
    # Lags that rest on different things cannot be compared.
    lags = [flight.lag + (0 if flight.expected.basis == now.expected.basis else np.nan) for flight in flights]
    gain, gain_sd, span = slopes(days, lags, [flight.lag_sd for flight in flights])
    counted = np.where(np.isfinite(now.leaves), 1, np.nan)
    return (rate * counted, rate_sd), (gain * span * counted, gain_sd * span)


def _columns(name: str, value: Any, sd: Any) -> dict[str, Any]:
    return {name: value, f"{name}_low": value - Z95 * sd, f"{name}_high": value + Z95 * sd}


def _notes(now: _Flight, late: bool) -> list[str]:
    cells = now.cells
    if not np.isfinite(now.leaves).any():
        return [CLOSED if cells.closed_share > MOSTLY_OPEN else BARE]
    notes = {PARTLY_CLOSED: cells.closed.any(), NO_WHOLE: cells.closed_share > MOSTLY_OPEN, LATE: late}
    return [*now.expected.notes, *(note for note, holds in notes.items() if holds)]

"""The leaves that a watered crop would show: from a reference area, thermal time, or the field's best part."""

import datetime
import math
from dataclasses import dataclass

import numpy as np

from fieldmap.core.errors import FieldmapError
from fieldmap.crops.base import FieldSurvey
from fieldmap.crops.maize.cells import Cells
from fieldmap.crops.maize.thermal import Response

REFERENCE, THERMAL, BEST = "reference area", "thermal time", "best part"
FEWEST_REFERENCE_PLANTS = 30
BEST_QUANTILE = 0.8
HIDDEN_SD = 0.25
"""The error of the allowance for hidden leaves, which was measured on simulated plants only."""
PLACE_SD = 0.15
"""Soil and light differ between two parts of a field, so the model's bias does not quite cancel between them."""

RELATIVE = "Leaf lag is relative to the field's best part, so a drought over the whole field would not show."
ADVICE = "Give --sown and --weather, or --reference."
NO_REFERENCE = "The reference area holds too few counted plants of this field, so it was not used."
UNDATED = "The flight has no date, so thermal time was not used."
NO_WEATHER = "The weather table does not cover the days from sowing to this flight, so thermal time was not used."
NOT_YOUNG = "The sowing date does not fit a young crop on the day flown, so thermal time was not used."


@dataclass(frozen=True)
class Expected:
    leaves: float
    sd: float
    basis: str
    notes: tuple[str, ...] = ()


def expected_leaves(survey: FieldSurvey, cells: Cells) -> Expected:
    """A reference area comes first, since the variety and the model's bias are the same there."""
    notes = []
    total, plants = cells.reference
    if plants >= FEWEST_REFERENCE_PLANTS:
        return Expected(total / plants, math.hypot(cells.plant_sd / math.sqrt(plants), PLACE_SD), REFERENCE)
    if "reference" in survey.settings:
        notes.append(NO_REFERENCE)
    if "weather" in survey.settings:
        try:
            return Expected(*_from_thermal_time(survey), THERMAL, tuple(notes))
        except FieldmapError as error:  # a table kept from an earlier flight may end too soon, and the counts stand
            notes.append(str(error))
    return Expected(*best_part(cells), BEST, (*notes, RELATIVE) if notes else (RELATIVE, ADVICE))


def _from_thermal_time(survey: FieldSurvey) -> tuple[float, float]:
    if survey.date is None:
        raise FieldmapError(UNDATED)
    sown, curve = datetime.date.fromisoformat(survey.settings["sown"]), survey.card["visible_by_stage"]
    response = Response.of(survey.settings)
    degree_days = response.thermal_time(survey.settings["weather"], sown, survey.date)
    if degree_days is None:
        raise FieldmapError(NO_WEATHER)
    stage, sd = response.leaf_stage(degree_days)
    if not curve["stage"][0] - 1 <= stage <= 2 * curve["stage"][-1]:
        raise FieldmapError(NOT_YOUNG)
    fewer, likely, more = np.interp([stage - sd, stage, stage + sd], curve["stage"], curve["leaves"])
    return float(likely), math.hypot((more - fewer) / 2, HIDDEN_SD)


def best_part(cells: Cells) -> tuple[float, float]:
    """The best cells are partly the luckiest, so their lead is cut to the share that counting error cannot explain."""
    counted = cells.stand.measured & np.isfinite(cells.value)
    if not counted.any():
        return math.nan, math.nan
    values, noise = cells.value[counted], float(np.mean(cells.sd[counted] ** 2))
    middle = float(np.median(values))
    lead = float(np.quantile(values, BEST_QUANTILE)) - middle
    by_chance = 0.84 * math.sqrt(noise)  # that quantile of a normal error
    return middle + math.sqrt(max(lead**2 - by_chance**2, 0)), math.hypot(cells.chance_sd, PLACE_SD)

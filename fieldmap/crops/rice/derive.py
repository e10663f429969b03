"""From counted positions to the summary and the layers."""

from typing import Any

import numpy as np
import shapely

from fieldmap.core.arrays import Array
from fieldmap.core.layers import Rows
from fieldmap.crops.base import Derived, FieldSurvey
from fieldmap.crops.rice.census import Census
from fieldmap.crops.rice.layers import HILLS, MISSING, STATES, TRANSPLANT_QUALITY
from fieldmap.crops.rice.rates import RATES, Rate
from fieldmap.crops.rice.settings import LIMITS_PCT
from fieldmap.crops.rice.stored import NO_ROW

NO_ROWS = "No rows of rice were found. Check the crop, and fly within two weeks of machine transplanting."
COARSE = "The photos are too coarse to tell floating and damaged hills. Add some lower ones, at 2 mm/px or finer."
UNJUDGED = "Glare, deep water or a lack of rows left {area} m² unjudged."
OTHER_SPACING = {
    "row_spacing": "The rows are {measured} m apart, not {given} m as given.",
    "hill_spacing": "The hills are {measured} m apart, not {given} m as given.",
}


def derive(survey: FieldSurvey) -> Derived:
    census, grid = Census.take(survey), survey.grid
    judged = census.tally(MISSING)
    shown_m2 = sum(sighting.share.area for sighting in survey.sightings)
    observed_m2 = min(float(judged.area_m2.sum()), shown_m2) if census.spacings.known else 0.0
    summary: dict[str, Any] = {
        "observed_m2": observed_m2,
        "unjudged_m2": shown_m2 - observed_m2 + sum(sighting.unjudged_m2 for sighting in survey.sightings),
        "transplanted": survey.settings.get("transplanted"),
    }
    if not census.spacings.known:
        return Derived(summary | {"note": NO_ROWS}, {})

    judged_m2 = np.bincount(judged.cell, judged.area_m2, len(grid))
    bare_m2 = (_shown_m2(survey) - judged_m2).clip(0)
    # Bunds and channels have no rate, so none is interpolated onto them.
    planted, areas_m2 = bare_m2 < 0.8 * grid.areas_m2, np.maximum(grid.areas_m2 - bare_m2, 1e-6)
    rates = {name: Rate.of(name, census, areas_m2, survey.corrections.get(f"{name}_pct")) for name in RATES}
    cells: Rows = {
        "geometry": grid.cells,
        "observed_m2": judged_m2,
        "measured": rates["miss"].surface.measured & planted,
    }
    for column, rate in (("positions", rates["miss"]), ("classified", rates["floating"])):
        cells[column], summary[column] = np.where(rate.surface.weight > 0, rate.surface.weight, np.nan), rate.positions

    budgets = {}
    for name, rate in rates.items():
        cells |= rate.cells(np.where(planted, 1 if name == "miss" else 1 - cells["miss_pct"] / 100, np.nan))
        limit = summary[f"{name}_limit_pct"] = survey.settings.get(f"{name}_limit", LIMITS_PCT[name])
        if rate.positions:
            summary |= rate.whole_field()
            summary[f"{name}_verdict"] = verdict(summary[f"{name}_pct_low"], summary[f"{name}_pct_high"], limit)
            summary[f"{name}_pct_raw"] = 100 * (Rate.of(name, census, areas_m2) if rate.checked else rate).mean
            budgets[f"{name}_pct"] = {cause: 100 * sd for cause, sd in rate.budget().items()}
    unverified = not (survey.card["scored_on_real_photos"] or all(map(survey.is_verified, budgets)))
    summary |= census.spacings.summary() | {"unverified": unverified}
    layers = {
        TRANSPLANT_QUALITY.name: cells | {"unverified": np.full(len(grid), unverified)},
        HILLS.name: _hills(census.listed(), unverified),
    }
    return Derived(summary | {"note": " ".join(_notes(survey, summary)) or None}, layers, budgets)


def verdict(low_pct: float, high_pct: float, limit_pct: float) -> str:
    return "within" if high_pct <= limit_pct else "over" if low_pct > limit_pct else "unclear"


def _shown_m2(survey: FieldSurvey) -> Array:
    """For each cell, the ground that was seen clearly, planted or not."""
    shown = np.zeros(len(survey.grid))
    for sighting in survey.sightings:
        cells, areas_m2 = survey.grid.overlap(sighting.share)
        shown[cells] += areas_m2
    return shown


def _hills(listed: dict[str, Array], unverified: bool) -> Rows:
    return {
        "geometry": shapely.points(listed["xy"]),
        "state": np.array(STATES, object)[listed["state"]],
        "run": np.where(listed["run"] > 0, listed["run"], np.nan),
        "row_bearing_deg": np.where(listed["bearing_deg"] == NO_ROW, np.nan, listed["bearing_deg"]),
        "unverified": np.full(len(listed["xy"]), unverified),
    }


def _notes(survey: FieldSurvey, summary: dict[str, Any]) -> list[str]:
    notes = [] if summary["classified"] else [COARSE]
    if summary["unjudged_m2"] > max(1, 0.02 * summary["observed_m2"]):
        notes.append(UNJUDGED.format(area=round(summary["unjudged_m2"])))
    for name, sentence in OTHER_SPACING.items():
        given, measured = survey.settings.get(name), summary[f"{name}_m"]
        if given and abs(measured / given - 1) > 0.12:
            notes.append(sentence.format(measured=round(measured, 3), given=given))
    return notes

"""From counted positions to rates, their intervals and the layers."""

import math
from typing import Any

import numpy as np
import shapely

from fieldmap.core.arrays import Array
from fieldmap.core.layers import Rows
from fieldmap.crops.base import Derived, FieldSurvey
from fieldmap.crops.rice.census import Census
from fieldmap.crops.rice.layers import DAMAGED, FLOATING, HILLS, MISSING, STATES, TRANSPLANT_QUALITY
from fieldmap.crops.rice.settings import LIMITS_PCT
from fieldmap.crops.rice.stored import NO_ROW
from fieldmap.stats.intervals import rate_interval
from fieldmap.stats.surface import Surface, estimate_surface

RATES = {"miss": MISSING, "floating": FLOATING, "damaged": DAMAGED}
USUAL_SD = 0.03
"""How much a rate differs between photos of one field."""
SLIP_VARIANCE = 0.01
"""Of each position, for being misjudged by chance. It matters only where positions are few."""
NO_ROWS = "No rows of rice were found. Check the crop, and fly within two weeks of machine transplanting."
COARSE = "The photos are too coarse to tell floating and damaged hills. Add some from 3 to 6 m up."
UNJUDGED = "Glare, deep water or a lack of rows left {area} m² unjudged."
OTHER_SPACING = {
    "row_spacing": "The rows are {measured} m apart, not {given} m as given.",
    "hill_spacing": "The hills are {measured} m apart, not {given} m as given.",
}


def derive(survey: FieldSurvey) -> Derived:
    census, grid = Census.take(survey), survey.grid
    missing = census.tally(MISSING)
    shown_m2 = sum(sighting.share.area for sighting in survey.sightings)
    given_m2 = shown_m2 + sum(sighting.unjudged_m2 for sighting in survey.sightings)
    observed_m2 = min(float(missing.area_m2.sum()), shown_m2) if census.spacings.known else 0.0
    unverified = not survey.card["scored_on_real_photos"]
    summary: dict[str, Any] = {
        "observed_m2": observed_m2,
        "unjudged_m2": given_m2 - observed_m2,
        "unverified": unverified,
        "transplanted": survey.settings.get("transplanted"),
    }
    if not census.spacings.known:
        return Derived(summary | {"note": NO_ROWS}, {})

    judged_m2 = np.bincount(missing.cell, missing.area_m2, len(grid))
    bare_m2 = (_shown_m2(survey) - judged_m2).clip(0)
    # Bunds and channels have no rate, so none is interpolated onto them.
    planted = bare_m2 < 0.8 * grid.areas_m2
    cells: Rows = {"geometry": grid.cells, "observed_m2": judged_m2, "unverified": np.full(len(grid), unverified)}
    budgets = {}
    for name, state in RATES.items():
        areas_m2 = np.maximum(grid.areas_m2 - bare_m2, 1e-6)
        surface = estimate_surface(grid.centres, areas_m2, census.tally(state), usual_sd=USUAL_SD, limits=(0, 1))
        counts = np.where(surface.weight > 0, surface.weight, np.nan)
        if state == MISSING:
            cells |= {"positions": counts, "measured": surface.measured & planted}
        cells["classified"] = counts
        summary["positions" if state == MISSING else "classified"] = int(surface.weight.sum())
        value = np.where(planted, surface.value, np.nan)
        if state != MISSING:
            value = np.minimum(value, 1 - cells["miss_pct"] / 100)
        sd = np.hypot(_cell_sd(surface), _model_sd(survey, name, value))
        cells |= _percentages(name, value, sd, np.maximum(surface.weight, 1))
        limit = summary[f"{name}_limit_pct"] = survey.settings.get(f"{name}_limit", LIMITS_PCT[name])
        if surface.weight.any():
            sampling = math.sqrt(surface.mean_sd**2 + SLIP_VARIANCE / surface.weight.sum())
            budget = {"sampling": sampling, "model": float(_model_sd(survey, name, surface.mean))}
            figures = _percentages(name, surface.mean, math.hypot(*budget.values()), surface.weight.sum())
            summary |= {column: float(figure) for column, figure in figures.items()}
            summary[f"{name}_verdict"] = verdict(summary[f"{name}_pct_low"], summary[f"{name}_pct_high"], limit)
            budgets[f"{name}_pct"] = {cause: 100 * part for cause, part in budget.items()}
    summary |= census.spacings.summary()
    layers = {TRANSPLANT_QUALITY.name: cells, HILLS.name: _hills(census.listed(), unverified)}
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


def _cell_sd(surface: Surface) -> Array:
    return np.sqrt(surface.sd**2 + surface.measured * SLIP_VARIANCE / np.maximum(surface.weight, 1))


def _model_sd(survey: FieldSurvey, name: str, rate: Any) -> Any:
    """The whole flight shares this error, so no number of hills shrinks it."""
    errors = survey.card["errors"]
    added = errors[f"{name}_sd"]
    if name == "miss":
        areas = [sighting.share.area for sighting in survey.sightings]
        coarse = [sighting.gsd_mm > survey.card["coarsest_classified_mm"] for sighting in survey.sightings]
        added += np.average(coarse, weights=areas) * (errors["coarse_miss_sd"] - added)
    return np.hypot(added, errors["relative_sd"] * np.minimum(rate, 1 - rate))


def _percentages(name: str, rate: Any, sd: Any, positions: Any) -> dict[str, Any]:
    low, high = rate_interval(rate, sd, np.minimum(positions, 1 / np.maximum(sd / 2, 1e-9)))
    return {f"{name}_pct": 100 * rate, f"{name}_pct_low": 100 * low, f"{name}_pct_high": 100 * high}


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

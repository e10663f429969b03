"""From plants and their leaves to the drought layer and the field's summary."""

import math
from typing import Any

import numpy as np

from fieldmap.core.layers import Rows
from fieldmap.crops.base import Derived, FieldSurvey
from fieldmap.crops.maize.cells import Cells, pooled
from fieldmap.crops.maize.expected import BEST
from fieldmap.crops.maize.flight import Flight, measure_flight, model_errors, season_trend
from fieldmap.crops.maize.layers import DROUGHT
from fieldmap.crops.maize.stress import classify
from fieldmap.stats.intervals import Z95, Estimate, interval

LEVELS_OFF = 0.5
"""Within this many leaves of the most that plants show from above, a delay no longer changes the count."""

CLOSED = "The canopy has closed, so plants and leaves were not counted. Fly before the rows meet, at 4 to 7 leaves."
PARTLY_CLOSED = "Cells where the canopy has closed have no count."
NO_WHOLE = "The open part does not stand for the field, so it has no whole-field figure."
BARE = "No maize plants were found."
LATE = "At this stage new leaves hide old ones, so a small lag does not rule out drought."


def derive(survey: FieldSurvey) -> Derived:
    now, grid = measure_flight(survey), survey.grid
    cells, expected = now.cells, now.expected
    rate, gained = season_trend(survey, now)
    late = expected.leaves > max(survey.card["visible_by_stage"]["leaves"]) - LEVELS_OFF
    # Where much of the canopy has closed, the best part that can still be counted may itself be dry.
    can_clear = not late and (cells.mostly_open or expected.basis != BEST)
    stress = classify([(now.lag, now.lag_sd), now.behind_best, gained], can_clear=can_clear)[:-1]
    density, stand_rows = _stand(survey, cells)
    unverified = not (survey.card.get("verified") or all(map(survey.is_verified, ("leaves", "plants_m2"))))

    both = _columns("leaves", now.leaves, now.leaves_sd) | _columns("leaf_lag", now.lag, now.lag_sd)
    both |= _columns("leaf_rate", *rate) | _columns("lag_gained", *gained)
    rows = {name: column[:-1] for name, column in both.items()} | {
        "geometry": grid.cells,
        "lag_basis": np.where(np.isfinite(now.lag[:-1]), np.array(expected.basis, object), np.array(None)),
        "stress": stress,
        "unverified": np.full(len(grid), unverified),
    }
    summary: dict[str, Any] = {name: float(column[-1]) for name, column in both.items()} | density.columns("plants_m2")
    summary |= {"unverified": unverified, "note": " ".join(_notes(now, late)) or None}
    if np.isfinite(now.lag).any():
        summary |= _columns("leaves_expected", expected.leaves, expected.sd) | {"lag_basis": expected.basis}
    if np.isfinite(now.lag[-1]):
        stressed = (stress == "mild") | (stress == "severe")
        summary["stressed_pct"] = 100 * grid.areas_m2[stressed].sum() / grid.areas_m2.sum()
    own = {"interpolation": cells.leaves.mean_sd} | ({"sampling": cells.chance_sd} if "model" in now.bias else {})
    budgets = {"leaves": own | now.bias, "leaf_lag": own | now.lag_causes, "plants_m2": density.budget}
    return Derived(summary, {DROUGHT.name: rows | stand_rows}, budgets)


def _stand(survey: FieldSurvey, cells: Cells) -> tuple[Estimate, Rows]:
    stand, slips = cells.stand, survey.card["errors"]["variance_per_plant"]
    plants, area_m2 = pooled(survey.grid, stand.total).round(), pooled(survey.grid, stand.observed_m2).clip(0.1)
    values = np.where(stand.measured, plants / area_m2, np.where(cells.closed, np.nan, stand.value))
    mean = stand.mean if cells.mostly_open else math.nan
    # A plant on a cell's edge may fall to either side, so a count is no surer than one plant.
    sds = np.hypot(stand.sd, stand.measured * np.sqrt(slips * plants + 1) / area_m2)
    relative = {"scale": 2 * survey.scale_sd}
    if checked := survey.corrections.get("plants_m2"):
        added = {"interpolation": stand.mean_sd * checked.factor, "review": checked.sd}
        mean, values, sds = (
            float(checked(mean)),
            np.asarray(checked(values)),
            np.hypot(sds * checked.factor, checked.sd),
        )
    else:
        miscount_sd = math.sqrt(slips * (stand.total.sum() + 1)) / max(stand.observed_m2.sum(), 0.1)
        added = {"interpolation": stand.mean_sd, "sampling": miscount_sd}
        relative["model"] = model_errors(survey.card)[1]
    low, high = interval(values, sds, math.hypot(*relative.values()))
    return Estimate(mean, added, relative), {
        "plants": np.where(stand.observed_m2 > 0, stand.total, np.nan),
        "observed_m2": stand.observed_m2,
        "plants_m2": values,
        "plants_m2_low": low,
        "plants_m2_high": high,
        "measured": stand.measured,
    }


def _columns(name: str, value: Any, sd: Any) -> dict[str, Any]:
    return {name: value, f"{name}_low": value - Z95 * sd, f"{name}_high": value + Z95 * sd}


def _notes(now: Flight, late: bool) -> list[str]:
    cells = now.cells
    if not np.isfinite(now.leaves).any():
        return [BARE if cells.mostly_open else CLOSED]
    notes = {PARTLY_CLOSED: cells.closed.any(), NO_WHOLE: not cells.mostly_open, LATE: late}
    return [*now.expected.notes, *(note for note, holds in notes.items() if holds)]

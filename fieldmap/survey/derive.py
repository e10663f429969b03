"""Rebuilding a flight's layers from its stored observations, without the photos."""

import itertools
import json
import math
from collections.abc import Collection
from dataclasses import asdict
from typing import Any

from fieldmap import crops
from fieldmap.core.layers import Rows
from fieldmap.core.parallel import Progress, silent
from fieldmap.crops.base import Derived, FieldSurvey
from fieldmap.fields.coverage import represents
from fieldmap.store.fields import stored_field
from fieldmap.store.store import Store
from fieldmap.store.tables import FLIGHT_FIELDS, summary_layer
from fieldmap.survey.load import load_survey

GRAZED = "The photos cover only one part or the edge of this field, so it has no whole-field figure."
UNSEEN = "None of this field could be judged."
ROWS_AT_ONCE = 20_000
"""A row takes about 2 kB on its way into the store."""


def derive(store: Store, flight: str, field_ids: Collection[int] | None = None, progress: Progress = silent) -> None:
    """Replace the flight's results, for some of its fields or for all."""
    summary = summary_layer(column for crop in crops.NAMES for column in crops.summary_of(crop))
    chosen = {} if field_ids is None else {"field_id": list(field_ids)}
    entries = store.records(FLIGHT_FIELDS.name, (), None, flight=flight, **chosen)
    store.ensure(summary, *(layer for crop in sorted({e["crop"] for e in entries}) for layer in crops.layers_of(crop)))
    for layer in store.result_layers():
        store.delete(layer, flight=flight, **chosen)
    for done, entry in enumerate(entries, 1):
        stored = stored_field(store, entry["field_id"])
        survey = load_survey(store, entry, stored)
        derived = _derive_field(entry["crop"], survey)
        key = {"flight": flight, "field": stored.field.name, "field_id": stored.id}
        for layer, rows in derived.layers.items():
            for start in range(0, len(rows["geometry"]), ROWS_AT_ONCE):
                part = {name: column[start : start + ROWS_AT_ONCE] for name, column in rows.items()}
                store.insert(layer, part | {"geometry": stored.frame.unproject(part["geometry"])}, **key)
        store.add(summary.name, **key, **_summary_row(entry, survey, derived))
        progress("Mapping fields", done, len(entries))


def derive_season(store: Store, field_id: int, crop: str, season: str) -> None:
    """Replace a field's results in every flight of a season."""
    for flight in store.rows(FLIGHT_FIELDS.name, ["flight"], field_id=field_id, crop=crop, season=season)["flight"]:
        derive(store, flight, [field_id])


def _derive_field(crop: str, survey: FieldSurvey) -> Derived:
    shares = [sighting.share for sighting in survey.sightings if not sighting.share.is_empty]
    if not survey.sightings:
        return Derived({"note": UNSEEN}, {})
    derived = crops.get_crop(crop).derive(survey)
    # Frames are laid to sample the field, so they always give its mean.
    if not shares or survey.frame_m or represents(survey.grid, shares):
        return derived
    # What was seen is still mapped, but nothing is claimed for the rest.
    names = {column.name for column in crops.summary_of(crop)}
    summary = {name: value for name, value in derived.summary.items() if name not in names} | {"note": GRAZED}
    return Derived(summary, {name: _measured_only(rows) for name, rows in derived.layers.items()})


def _measured_only(rows: Rows) -> Rows:
    if "measured" not in rows:
        return rows
    return {name: list(itertools.compress(column, rows["measured"])) for name, column in rows.items()}


def _summary_row(entry: Rows, survey: FieldSurvey, derived: Derived) -> dict[str, Any]:
    budgets = {
        figure: {cause: float(f"{sd:.4g}") for cause, sd in budget.items() if math.isfinite(sd)}
        for figure, budget in derived.budgets.items()
    }
    return {
        "geometry": survey.frame.unproject(survey.grid.area),
        "crop": entry["crop"],
        "season": entry["season"],
        "date": survey.date and survey.date.isoformat(),
        "variety": survey.settings.get("variety"),
        "area_m2": survey.grid.area.area,
        "observed_m2": sum(sighting.share.area for sighting in survey.sightings),
        "unjudged_m2": sum(sighting.unjudged_m2 for sighting in survey.sightings),
        "unverified": False,
        "checks": max((correction.checks for correction in survey.corrections.values()), default=None),
        "corrections": json.dumps({name: asdict(correction) for name, correction in survey.corrections.items()}),
        "budget": json.dumps(budgets),
    } | derived.summary

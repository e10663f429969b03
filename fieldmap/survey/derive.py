"""Rebuilding a flight's layers from its stored observations, without the photos."""

import datetime
import functools
import itertools
import json
import math
from collections.abc import Collection
from typing import Any

import shapely

from fieldmap import crops
from fieldmap.core.arrays import Array
from fieldmap.core.layers import Rows
from fieldmap.core.parallel import Progress, silent
from fieldmap.crops.base import Derived, FieldSurvey, Sighting
from fieldmap.fields.coverage import represents
from fieldmap.fields.grid import Grid
from fieldmap.fields.shapes import clip, polygons_of
from fieldmap.imagery.frame import Frame, move
from fieldmap.store.fields import StoredField, stored_fields
from fieldmap.store.observations import load_arrays
from fieldmap.store.store import Store
from fieldmap.store.tables import FLIGHT_FIELDS, FLIGHTS, LEFT_OUT, OBSERVATIONS, summary_layer

GRAZED = "The photos cover only one part or the edge of this field, so it has no whole-field figure."
UNSEEN = "None of this field could be judged."


def derive(store: Store, flight: str, field_ids: Collection[int] | None = None, progress: Progress = silent) -> None:
    """Replace the flight's results, for some of its fields or for all."""
    summary = summary_layer(column for crop in crops.NAMES for column in crops.summary_of(crop))
    fields = {stored.id: stored for stored in stored_fields(store)}
    entries = store.records(FLIGHT_FIELDS.name, flight=flight)
    entries = [entry for entry in entries if field_ids is None or entry["field_id"] in field_ids]
    store.ensure(summary, *(layer for crop in sorted({e["crop"] for e in entries}) for layer in crops.layers_of(crop)))
    for done, entry in enumerate(entries, 1):
        stored = fields[entry["field_id"]]
        for layer in store.result_layers():
            store.delete(layer, flight=flight, field_id=stored.id)
        survey = load_survey(store, entry, stored)
        derived = _derive_field(entry["crop"], survey)
        key = {"flight": flight, "field": stored.field.name, "field_id": stored.id}
        for layer, rows in derived.layers.items():
            store.insert(layer, rows | {"geometry": stored.frame.unproject(rows["geometry"])}, **key)
        store.add(summary.name, **key, **_summary_row(entry, survey, derived))
        progress("Mapping fields", done, len(entries))


def load_survey(store: Store, entry: Rows, stored: StoredField) -> FieldSurvey:
    """What a crop derives from. `entry` is a row of `flight_fields`; the store must stay open."""
    (flight,) = store.records(FLIGHTS.name, flight=entry["flight"])
    frame, flight_frame = stored.frame, Frame(flight["origin_lon"], flight["origin_lat"])
    left_out = store.rows(LEFT_OUT.name, ["geometry"], field_id=stored.id, season=entry["season"])["geometry"]
    area = shapely.make_valid(frame.project(entry["geometry"]))
    area = polygons_of(
        area.difference(shapely.union_all(shapely.make_valid(frame.project(left_out)))) if len(left_out) else area
    )

    columns = ["fid", "geometry", "judged", "gsd_mm", "scale_sd"]
    seen = store.rows(OBSERVATIONS.name, columns, entry["geometry"].bounds, flight=entry["flight"], crop=entry["crop"])
    shares = clip([polygons_of(share) for share in shapely.make_valid(frame.project(seen["geometry"]))], area)
    sightings = []
    for share, fid, wkb, gsd_mm, scale_sd in zip(shares, *(seen[c] for c in columns if c != "geometry"), strict=True):
        if share.area > 1e-4:
            judged = share
            if wkb is not None:
                judged = polygons_of(share.intersection(shapely.make_valid(frame.project(shapely.from_wkb(wkb)))))
            load = functools.partial(_load, store, fid, flight_frame, frame, share)
            sightings.append(Sighting(judged, share.area - judged.area, gsd_mm, scale_sd, load))

    def earlier() -> list[FieldSurvey]:
        dates = {row["flight"]: row["date"] for row in store.records(FLIGHTS.name, ["flight", "date"])}
        season = store.records(FLIGHT_FIELDS.name, field_id=stored.id, crop=entry["crop"], season=entry["season"])
        before = [row for row in season if (dates[row["flight"]] or "9999") < (flight["date"] or "")]
        return [load_survey(store, row, stored) for row in sorted(before, key=lambda row: dates[row["flight"]])]

    date = flight["date"] and datetime.date.fromisoformat(flight["date"])
    settings, card = json.loads(entry["settings"]), json.loads(entry["card"])
    return FieldSurvey(stored.field.name, date, frame, Grid(area, entry["cell_m"]), sightings, settings, card, earlier)


def _load(store: Store, fid: int, flight: Frame, field: Frame, share: shapely.Geometry) -> dict[str, Array]:
    to_field = ~field.affine_to(flight, shapely.get_coordinates(share.centroid))
    return {
        name: move(array.reshape(-1, 2), to_field) if name.endswith("xy") else array
        for name, array in load_arrays(store, fid).items()
    }


def _derive_field(crop: str, survey: FieldSurvey) -> Derived:
    shares = [sighting.share for sighting in survey.sightings if not sighting.share.is_empty]
    if not survey.sightings:
        return Derived({"note": UNSEEN}, {})
    derived = crops.get_crop(crop).derive(survey)
    if not shares or represents(survey.grid, shares):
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
        "budget": json.dumps(budgets),
    } | derived.summary

"""What a user changes between runs. Each edit is all or nothing, and the results follow it without the photos."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from fieldmap import crops
from fieldmap.core.errors import FieldmapError
from fieldmap.fields.boundaries.outline import WIDEST_FIELD_KM
from fieldmap.fields.field import Field
from fieldmap.fields.shapes import polygons_of
from fieldmap.store import flights
from fieldmap.store.fields import StoredField, put_fields, stored_field, stored_fields
from fieldmap.store.opening import writing
from fieldmap.store.seasons import put_season, settings_in
from fieldmap.store.store import Store
from fieldmap.store.tables import CHECKS, FIELDS, FLIGHT_FIELDS, FLIGHTS, LEFT_OUT, MEASUREMENTS, SEASONS
from fieldmap.survey import seasons
from fieldmap.survey.derive import derive, derive_season

LONGEST_NAME = 200


@dataclass(frozen=True)
class SeasonEdit:
    field_id: int
    crop: str
    season: str
    changes: Mapping[str, Any] | None
    """By `Setting.name`. A value of None clears that setting, and None for all says that the crop was not grown."""


def outline(corners: Sequence[Sequence[float]]) -> shapely.Geometry:
    """The ground within corners of longitude and latitude, even if their line crosses itself."""
    area = polygons_of(shapely.make_valid(shapely.Polygon(corners))) if len(corners) > 2 else shapely.Polygon()
    if area.is_empty or not area.within(shapely.box(-180, -85, 180, 85)):
        raise FieldmapError("Those corners enclose no ground. Draw at least three, around the area.")
    if np.ptp(np.reshape(Field("", area).frame.project(area).bounds, (2, 2)), axis=0).max() > 1000 * WIDEST_FIELD_KM:
        raise FieldmapError(f"That is over {WIDEST_FIELD_KM} km across. Zoom in, and draw one field.")
    return area


def add_fields(path: Path, fields: Sequence[Field], season: str) -> list[StoredField]:
    """Add the new fields and update the known. Past flights keep the boundary that they were counted in.

    A crop and its settings among a field's attributes hold for `season`. One that names a file is not followed.
    """
    with writing(path) as store:
        added = put_fields(store, [replace(field, name=_checked(field.name)) for field in fields])
        for field, stored in zip(fields, added, strict=True):
            if name := crops.crop_name(seasons.stated_crop(field) or ""):
                crop = crops.get_crop(name)
                no_files = replace(crop, settings=tuple(one for one in crop.settings if one.unit != "file"))
                _change_season(
                    store, stored, SeasonEdit(stored.id, name, season, seasons.from_attributes(no_files, field, ()))
                )
        return added


def rename_field(path: Path, field_id: int, name: str) -> None:
    name = _checked(name)
    with writing(path) as store:
        stored_field(store, field_id)
        if any(stored.field.name == name and stored.id != field_id for stored in stored_fields(store)):
            raise FieldmapError(f"Another field is already named '{name}'. Give another name.")
        for layer in (FIELDS.name, *store.result_layers()):
            store.update(layer, {"field": name}, field_id=field_id)


def remove_field(path: Path, field_id: int) -> None:
    """Only a field that has no results, checks or measurements."""
    with writing(path) as store:
        name = stored_field(store, field_id).field.name
        if _flights(store, field_id=field_id):
            raise FieldmapError(f"'{name}' has results. Remove its flights first.")
        entered = (layer.name for layer in (CHECKS, MEASUREMENTS) if store.has(layer.name))
        if any(store.records(table, ["fid"], field_id=field_id) for table in entered):
            raise FieldmapError(
                f"'{name}' has your checks or measurements, which are never deleted. Rename it instead."
            )
        for layer in (FIELDS, SEASONS, LEFT_OUT):
            store.delete(layer.name, field_id=field_id)


def remove_flight(path: Path, flight: str) -> None:
    """The flight and its results. Later flights of its fields, which may rest on it, are derived again."""
    with writing(path) as store:
        used = store.records(FLIGHT_FIELDS.name, ["field_id", "crop", "season"], flight=flight)
        later = [(key["field_id"], name) for key in used for name in _after(flight, _flights(store, **key))]
        flights.remove_flight(store, flight)
        for field_id, name in later:
            derive(store, name, [field_id])


def set_seasons(path: Path, edits: Iterable[SeasonEdit]) -> None:
    """Change what is known of fields' seasons, such as `{"ear_mass": 1.4}`, and derive their flights again."""
    with writing(path) as store:
        for edit in edits:
            stored = stored_field(store, edit.field_id)
            try:
                _change_season(store, stored, edit)
            except FieldmapError as error:
                raise FieldmapError(f"Field '{stored.field.name}': {error}") from error


def leave_out(path: Path, area: shapely.Geometry, crop: str, season: str, reason: str = "") -> None:
    """Leave ground of longitude and latitude, such as lodged wheat, out of a season's results."""
    with writing(path) as store:
        parts = {one.id: polygons_of(one.field.boundary.intersection(area)) for one in stored_fields(store)}
        parts = {field_id: part for field_id, part in parts.items() if not part.is_empty}
        if not parts:
            raise FieldmapError("That ground lies outside every field. Draw over the part of a field to leave out.")
        for field_id, part in parts.items():
            key: dict[str, Any] = {"field_id": field_id, "crop": crop, "season": season}
            store.add(LEFT_OUT.name, geometry=part, reason=reason.strip() or None, **key)
            derive_season(store, **key)


def take_back(path: Path, fid: int) -> None:
    """Count ground again that was left out. `fid` is its row of `left_out`."""
    with writing(path) as store:
        for key in store.records(LEFT_OUT.name, ["field_id", "crop", "season"], fid=fid):
            store.delete(LEFT_OUT.name, fid=fid)
            derive_season(store, **key)


def _change_season(store: Store, stored: StoredField, edit: SeasonEdit) -> None:
    crop = crops.get_crop(edit.crop)
    key = {"field_id": stored.id, "crop": crop.name, "season": edit.season}
    if edit.changes is None:
        if _flights(store, **key):
            raise FieldmapError("That crop has results in this year. Remove its flights first.")
        return store.delete(SEASONS.name, **key)
    if unknown := set(edit.changes) - {setting.name for setting in seasons.settings_of(crop)}:
        raise FieldmapError(f"{crop.name} has no setting named {min(unknown)}. Check its spelling.")
    before = settings_in(store, stored.id, crop.name, edit.season)
    kept = {name: value for name, value in (before or {}).items() if name not in edit.changes}
    settings = seasons.merge(crop, kept, seasons.parse_settings(crop, edit.changes))
    if settings != before:
        put_season(store, stored.id, crop.name, edit.season, settings)
        store.update(FLIGHT_FIELDS.name, {"settings": json.dumps(settings, ensure_ascii=False)}, **key)
        derive_season(store, stored.id, crop.name, edit.season)


def _flights(store: Store, **where: Any) -> list[str]:
    """Oldest first."""
    names = store.rows(FLIGHT_FIELDS.name, ["flight"], **where)["flight"]
    found = store.records(FLIGHTS.name, ["flight", "date"], flight=names)
    return [row["flight"] for row in sorted(found, key=lambda row: row["date"] or "")]


def _after(flight: str, flights: list[str]) -> list[str]:
    return flights[flights.index(flight) + 1 :]


def _checked(name: str) -> str:
    if not 0 < len(name.strip()) <= LONGEST_NAME:
        raise FieldmapError(f"A field needs a name of at most {LONGEST_NAME} characters. Give one.")
    return name.strip()

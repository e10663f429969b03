"""Correcting wheat results with measurements made on the ground."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path

import shapely

from fieldmap.core.errors import FieldmapError
from fieldmap.core.layers import Rows
from fieldmap.core.units import M2_PER_HA
from fieldmap.core.values import name_key
from fieldmap.store.entries import now, same_variety
from fieldmap.store.fields import StoredField, stored_fields
from fieldmap.store.opening import reading, writing
from fieldmap.store.store import Store
from fieldmap.store.tables import FLIGHT_FIELDS, MEASUREMENTS
from fieldmap.survey.derive import derive_season
from fieldmap.survey.measurements import Measurement

MOST_T_HA = 25
GPS_SLACK_M = 10
"""A phone may place a quadrat this far outside its field."""
_AMOUNTS = ("kind", "variety", "zone", "ears", "area_m2", "grain_g", "harvest_t", "moisture_pct")


def calibrate(path: Path, measurements: Sequence[Measurement], season: str | int | None = None) -> int:
    """Add measurements to a season, by default the latest with wheat, and derive the fields that they bear on.

    Those that the store already holds are passed over, so a table can be given again after it has grown.
    Returns how many were new.
    """
    with reading(path):  # refuses to start a store
        pass
    with writing(path) as store:
        seasons = store.rows(FLIGHT_FIELDS.name, ["season"], crop="wheat")["season"]
        season = str(season or max(seasons, default=""))
        if season not in seasons:
            raise FieldmapError(f"{path} has no wheat results in that year. Run the flight first, or check --season.")
        flown = store.records("field_summary", ["field_id", "variety"], crop="wheat", season=season)
        fields = stored_fields(store, field_id=[row["field_id"] for row in flown])
        varieties = {row["variety"] for row in flown}
        store.ensure(MEASUREMENTS)
        held = Counter(map(_content, store.records(MEASUREMENTS.name, season=season, withdrawn=False)))
        new = []
        for measurement in measurements:
            row = _row(measurement, fields, varieties) | {"season": season}
            held[_content(row)] -= 1
            if held[_content(row)] < 0:
                store.add(MEASUREMENTS.name, entered_at=now(), withdrawn=False, **row)
                new.append(row)
        _derive_for(store, new)
        return len(new)


def list_measurements(path: Path) -> list[Rows]:
    """Every measurement ever entered, with its number as "fid" and its field's name as "field"."""
    with reading(path) as store:
        names = {stored.id: stored.field.name for stored in stored_fields(store)}
        rows = store.records(MEASUREMENTS.name) if store.has(MEASUREMENTS.name) else []
    return [row | {"field": names.get(row["field_id"])} for row in rows]


def undo(path: Path, numbers: Iterable[int], withdrawn: bool = True) -> None:
    """Set measurements aside, so that results are as if they had not been made; or take them up again."""
    rows = {row["fid"]: row for row in list_measurements(path)}
    numbers = list(numbers)
    if unknown := set(numbers) - set(rows):
        raise FieldmapError(f"{path} has no measurement numbered {min(unknown)}. Look its number up in the list.")
    with writing(path) as store:
        for number in numbers:
            store.update(MEASUREMENTS.name, {"withdrawn": withdrawn}, fid=number)
        _derive_for(store, [rows[number] for number in numbers])


def _row(measurement: Measurement, fields: Sequence[StoredField], varieties: Iterable[str | None]) -> Rows:
    place = None if measurement.lonlat is None else shapely.Point(measurement.lonlat)
    row = {name: value for name, value in asdict(measurement).items() if name in _AMOUNTS}
    if not (measurement.field or place):
        if not any(same_variety(measurement.variety, variety) for variety in varieties):
            raise FieldmapError(f"No wheat field of that year has the variety '{measurement.variety}'. Check its name.")
        return row | {"field_id": None, "geometry": None}

    named = [one for one in fields if name_key(one.field.name) == name_key(measurement.field or one.field.name)]
    if not named:
        raise FieldmapError(f"No field named '{measurement.field}' has wheat results in that year. Check its name.")
    stored = named[0] if place is None else min(named, key=lambda one: one.field.boundary.distance(place))
    area = stored.frame.project(stored.field.boundary)
    if place is not None:
        at = stored.frame.project(place)
        if not area.distance(at) <= GPS_SLACK_M:
            raise FieldmapError(
                f"The quadrat at {place.y:.6f}, {place.x:.6f} lies outside '{stored.field.name}'. "
                "Check it, or leave its position empty."
            )
        if not area.contains(at):
            place = stored.frame.unproject(shapely.get_point(shapely.shortest_line(area.buffer(-0.05), at), 0))
    if (measurement.harvest_t or 0) > MOST_T_HA * area.area / M2_PER_HA:
        raise FieldmapError(
            f"{measurement.harvest_t:g} t is more than '{stored.field.name}' can yield. Check its unit."
        )
    return row | {"field_id": stored.id, "geometry": place}


def _content(row: Rows) -> tuple[object, ...]:
    return row["field_id"], row["geometry"], *(row[name] for name in _AMOUNTS)


def _derive_for(store: Store, measurements: Sequence[Rows]) -> None:
    results = store.records("field_summary", ["field_id", "season", "variety"], crop="wheat")
    affected = {
        (result["field_id"], result["season"])
        for result in results
        for one in measurements
        if one["season"] == result["season"]
        and (one["field_id"] == result["field_id"] or same_variety(one["variety"], result["variety"]))
    }
    for field_id, season in sorted(affected):
        derive_season(store, field_id, "wheat", season)

"""Bringing a store of format 1 up to date, inside the caller's transaction."""

import json
from dataclasses import replace

from fieldmap.store import descriptions, schema
from fieldmap.store.store import Store
from fieldmap.store.tables import ABOUT, FLIGHT_FIELDS, FORMAT_VERSION, LEFT_OUT, MEASUREMENTS, SEASON, SEASONS

_CROPS = ("wheat", "rice", "maize")
_AMOUNTS = ("hills", "trays", "hours", "open_m2")
_BASE_C = 8


def upgrade(store: Store) -> None:
    for table in (SEASONS.name, LEFT_OUT.name, MEASUREMENTS.name, FLIGHT_FIELDS.name, "field_summary"):
        if store.has(table):
            _season_to_text(store, table)
    _leave_out_by_crop(store)
    for table in (SEASONS.name, FLIGHT_FIELDS.name):
        _weather_to_celsius(store, table)
    for table in ("replant_zones", "replant_done"):
        _add_intervals(store, table)
    store.update(ABOUT.name, {"value": str(FORMAT_VERSION)}, key="format_version")


def _season_to_text(store: Store, table: str) -> None:
    """A season was its year, as a number."""
    for change in ("RENAME COLUMN season TO year", "ADD COLUMN season TEXT"):
        store.connection.execute(f"ALTER TABLE {table} {change}")
    store.connection.execute(f"UPDATE {table} SET season = year")
    store.connection.execute(f"ALTER TABLE {table} DROP COLUMN year")
    if layer := descriptions.declaration(store.connection, table):
        columns = tuple(SEASON if column.name == SEASON.name else column for column in layer.columns)
        store.ensure(replace(layer, columns=columns))


def _leave_out_by_crop(store: Store) -> None:
    """Ground was left out of all the crops of its year."""
    store.ensure(LEFT_OUT)
    for row in store.records(LEFT_OUT.name, ["fid", "geometry", "field_id", "season", "reason"], crop=None):
        store.delete(LEFT_OUT.name, fid=row.pop("fid"))
        grown = store.rows(SEASONS.name, ["crop"], field_id=row["field_id"], season=row["season"])["crop"]
        for crop in grown or _CROPS:
            store.add(LEFT_OUT.name, crop=crop, **row)


def _weather_to_celsius(store: Store, table: str) -> None:
    """Maize's weather was each day's degrees over a fixed base."""
    for row in store.records(table, ["fid", "settings"], crop="maize"):
        settings = json.loads(row["settings"])
        if days := settings.get("weather", {}).pop("degree_days", None):
            settings["weather"]["celsius"] = [[None if day is None else day + _BASE_C] * 2 for day in days]
            store.update(table, {"settings": json.dumps(settings, ensure_ascii=False)}, fid=row["fid"])


def _add_intervals(store: Store, table: str) -> None:
    """A replanting plan had none. Ends that equal their amount are not shown."""
    kinds = schema.column_kinds(store.connection, table)
    for amount, end in ((amount, amount + end) for amount in _AMOUNTS for end in ("_low", "_high")):
        if amount in kinds and end not in kinds:
            store.connection.execute(f"ALTER TABLE {table} ADD COLUMN {end} {kinds[amount]}")
            store.connection.execute(f"UPDATE {table} SET {end} = {amount}")

"""The store's small tables, read once for each change of the file."""

import functools
import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fieldmap import crops
from fieldmap.core.figures import Row
from fieldmap.core.layers import Layer, Theme
from fieldmap.store import opening
from fieldmap.store.fields import StoredField, stored_fields
from fieldmap.store.tables import FLIGHT_FIELDS, FLIGHTS, LEFT_OUT, SEASONS
from fieldmap.store.totals import one_per_season


@dataclass(frozen=True)
class Farm:
    """Two are equal if they were read from the same state of the same file, so a farm can key a cache.

    A `year` is the store's `season`: "2026", or "2026 (2)" for a second planting of the crop.
    """

    path: Path
    version: str
    fields: list[StoredField] = field(default_factory=list, compare=False)
    flights: list[Row] = field(default_factory=list, compare=False)
    """Newest first."""
    results: list[Row] = field(default_factory=list, compare=False)
    """The rows of `field_summary`, newest first, each with the `cell_m` and `settings` of its flight."""
    settings: dict[tuple[int, str, str], Row] = field(default_factory=dict, compare=False)
    """By field, crop and year."""
    left_out: Sequence[Row] = field(default_factory=list, compare=False)

    @functools.cached_property
    def seasons(self) -> list[tuple[str, str]]:
        """Each crop and year that has results: the newest year first, and in it the crops in their usual order."""
        found = {(row["crop"], row["season"]) for row in self.results}
        return sorted(found, key=lambda season: (season[1], -list(crops.NAMES).index(season[0])), reverse=True)

    def season(self, crop: str, year: str) -> list[Row]:
        """One result for each field."""
        return [row for row in self._counted if (row["crop"], row["season"]) == (crop, year)]

    def history(self, field_id: int, crop: str, year: str) -> list[Row]:
        """A field's results in one season, oldest first."""
        key = (field_id, crop, year)
        return [row for row in reversed(self.results) if (row["field_id"], row["crop"], row["season"]) == key]

    def chosen(self, asked: Mapping[str, str]) -> list[Row]:
        """The results that a tile's address names: one by its `result`, or those of a `year` and any `crop`."""
        if "result" in asked:
            return [row for row in self.results if row["fid"] == int(asked["result"])]
        year = asked["year"]
        return [row for row in self._counted if row["season"] == year and asked.get("crop") in (None, row["crop"])]

    @functools.cached_property
    def _counted(self) -> list[Row]:
        return one_per_season(self.results)

    def field(self, field_id: int) -> StoredField:
        return next(stored for stored in self.fields if stored.id == field_id)


def open_farm(path: Path) -> Farm:
    """A store that does not exist yet is an empty farm."""
    files = (path, path.with_name(f"{path.name}-wal"))  # QGIS writes to the second
    marks = [
        (stat.st_mtime_ns, stat.st_size) for stat in (file.stat() for file in files if file.exists()) if stat.st_size
    ]
    return _read(path, hashlib.sha256(repr((path, marks)).encode()).hexdigest()[:12])


def themes_of(crop: str) -> dict[str, tuple[Layer, Theme]]:
    """Each map that the crop offers, by its column."""
    return {theme.column: (layer, theme) for layer in crops.layers_of(crop) for theme in layer.themes}


@functools.lru_cache(maxsize=2)
def _read(path: Path, version: str) -> Farm:
    if not opening.exists(path):
        return Farm(path, version)
    with opening.reading(path) as store:
        fields = stored_fields(store)
        used = store.records(FLIGHT_FIELDS.name, ["flight", "field_id", "cell_m", "settings"])
        by_key = {(row["flight"], row["field_id"]): row for row in used}
        ids = {stored.id for stored in fields}
        rows = store.records("field_summary") if store.has("field_summary") else []
        results = [row | by_key[row["flight"], row["field_id"]] for row in rows if row["field_id"] in ids]
        seasons = store.records(SEASONS.name)
        settings = {(row["field_id"], row["crop"], row["season"]): json.loads(row["settings"]) for row in seasons}
        flights, left_out = _newest_first(store.records(FLIGHTS.name)), store.records(LEFT_OUT.name)
        return Farm(path, version, fields, flights, _newest_first(results), settings, left_out)


def _newest_first(rows: list[dict[str, object]]) -> list[Row]:
    return sorted(rows, key=lambda row: (row["date"] or "", row["flight"]), reverse=True)

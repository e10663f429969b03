"""The part of a store that the user chose to export."""

import functools
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import shapely

from fieldmap.core.errors import FieldmapError
from fieldmap.core.layers import RESULT_KEY, Column, Layer, Rows
from fieldmap.core.names import match_names
from fieldmap.export.table import Table
from fieldmap.store import schema
from fieldmap.store.descriptions import declaration
from fieldmap.store.store import Store
from fieldmap.store.tables import FIELDS, FLIGHT_FIELDS, FLIGHTS, LEFT_OUT, PHOTOS

SUMMARY = "field_summary"
_KINDS: dict[str, Any] = {"BOOL": "BOOLEAN", "INT": "INTEGER", "REAL": "REAL", "FLOAT": "REAL", "DOUBLE": "REAL"}
_MADE_BY = ("date", "version", "made_at", "crop", "season", "cell_m", "model", "settings")
_RECORDED = {column.name: column for column in (*FLIGHTS.columns, *FLIGHT_FIELDS.columns)}
PROVENANCE = Layer(FLIGHTS.name, FLIGHTS.description, None, (*RESULT_KEY, *(_RECORDED[name] for name in _MADE_BY)))
"""The store's `flights` and `flight_fields` in one, without the paths on the user's disk."""


class Selection:
    """No names means all."""

    def __init__(
        self, store: Store, flights: Sequence[str] = (), fields: Sequence[str] = (), layers: Sequence[str] = ()
    ) -> None:
        self.store = store
        self.flights = {row["flight"]: row for row in store.records(FLIGHTS.name)}
        self.fields = {row["field_id"]: row for row in store.records(FIELDS.name)}
        results = sorted(store.result_layers(), key=lambda name: name != SUMMARY)
        known_layers = [*results, FIELDS.name, LEFT_OUT.name, PHOTOS.name, PROVENANCE.name]
        wanted = match_names(layers, known_layers, "layer", store.path) or known_layers
        self.layers = [self.layer(name) for name in wanted]
        self.results = [layer for layer in self.layers if layer.name in results and layer.name != SUMMARY]
        """The chosen layers that map what lies within a field."""

        self._where: dict[str, list[Any]] = {}
        if flights:
            self._where["flight"] = match_names(flights, self.flights, "flight", store.path)
        if fields:
            named = (row["field"] for row in self.fields.values() if row["field"])
            names = match_names(fields, named, "field", store.path)
            self._where["field_id"] = [key for key, row in self.fields.items() if row["field"] in names]
        self.summaries = store.records(SUMMARY, **self._where) if store.has(SUMMARY) else []
        """A row for each chosen flight and field."""
        if flights:
            self._where["field_id"] = [*{row["field_id"] for row in self.summaries}]
        elif fields:
            self._where["flight"] = [*{row["flight"] for row in self.summaries}]

    def layer(self, name: str) -> Layer:
        """As it was declared, with any columns that the user's files or programs have added."""
        if name == PROVENANCE.name:
            return PROVENANCE
        layer = declaration(self.store.connection, name)
        if layer is None:
            raise FieldmapError(f"{self.store.path} does not describe its layer {name}. Run its flights again.")
        declared = {column.name: column for column in layer.columns}
        columns = [
            declared.get(column) or Column(column, _kind(kind), "Added by the user")
            for column, kind in schema.column_kinds(self.store.connection, name).items()
            if column not in ("fid", "geom") and not kind.startswith("BLOB")
        ]
        return replace(layer, columns=tuple(columns))

    def tables(self) -> list[Table]:
        """The chosen layers that have any of the chosen rows."""
        return [table for table in map(self._table, self.layers) if table.count]

    def part(self, layer: Layer, summary: Mapping[str, Any]) -> Table:
        """A result layer's rows for one flight and field."""
        return self._stored(layer, self._fids(layer, **key_of(summary)))

    def made_by(self, summary: Mapping[str, Any]) -> dict[str, Any]:
        """The version, model and settings behind one flight's results for one field."""
        return self._provenance[summary["flight"], summary["field_id"]]

    def inputs(self) -> Iterator[str]:
        """Every text among the runs' inputs and options. Some are the paths of the user's own files."""
        for flight in self.flights.values():
            yield from _texts([flight["input"], json.loads(flight["options"] or "{}")])

    @functools.cached_property
    def _provenance(self) -> dict[tuple[str, int], dict[str, Any]]:
        made = {}
        for entry in self.store.records(
            FLIGHT_FIELDS.name, [c.name for c in FLIGHT_FIELDS.columns if c.name != "card"]
        ):
            # Lists and mappings are the content of files, such as a season's weather.
            plain = {key: v for key, v in json.loads(entry["settings"]).items() if not isinstance(v, list | dict)}
            settings = json.dumps(plain, ensure_ascii=False)
            made[entry["flight"], entry["field_id"]] = self.flights[entry["flight"]] | entry | {"settings": settings}
        return made

    def _table(self, layer: Layer) -> Table:
        if layer is PROVENANCE:
            return Table.of(layer, [self.made_by(row) | {"field": row["field"]} for row in self.summaries])
        names = {column.name for column in layer.columns}
        where = {name: values for name, values in self._where.items() if name in names}
        if layer.name == FIELDS.name:
            where.pop("flight", None)  # the user's own attribute
        fids = self._fids(layer, **where)
        if layer.name == PHOTOS.name and self._chooses_some_fields():
            photos = self.store.rows(layer.name, ["geometry"], **where)["geometry"]
            boundaries = np.array([row["geometry"] for row in self.summaries], object)
            fids = [fids[at] for at in sorted(set(shapely.STRtree(photos).query(boundaries, "intersects")[1]))]
        return self._stored(layer, fids)

    def _chooses_some_fields(self) -> bool:
        """Whether the chosen flights cover other fields too, whose photos are then left out."""
        flights, chosen = self._where.get("flight", ()), self._where.get("field_id", ())
        return any(flight in flights and field_id not in chosen for flight, field_id in self._provenance)

    def _fids(self, layer: Layer, **where: Any) -> list[int]:
        return self.store.rows(layer.name, ["fid"], **where)["fid"]

    def _stored(self, layer: Layer, fids: list[int]) -> Table:
        def read(part: slice) -> Rows:
            return self.store.rows(layer.name, [*(column.name for column in layer.columns), "geometry"], fid=fids[part])

        return Table(layer, len(fids), read)


def key_of(summary: Mapping[str, Any]) -> dict[str, Any]:
    """What picks a result layer's rows for one flight and field."""
    return {"flight": summary["flight"], "field_id": summary["field_id"]}


def _kind(declared: str) -> Any:
    return "DATE" if declared == "DATE" else next((kind for word, kind in _KINDS.items() if word in declared), "TEXT")


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)

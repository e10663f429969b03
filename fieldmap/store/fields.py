"""Fields in the store: telling which are already there, and keeping what the user has said of them."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import shapely

from fieldmap.core.errors import FieldmapError
from fieldmap.core.layers import Column
from fieldmap.fields.field import Attribute, Field
from fieldmap.imagery.frame import Frame
from fieldmap.store import schema
from fieldmap.store.store import Store
from fieldmap.store.tables import FIELDS

SAME_GROUND = 0.9
"""Boundaries that share this much of their union are one field, whatever their names."""
MOST_ATTRIBUTES = 200


@dataclass(frozen=True)
class StoredField:
    id: int
    field: Field
    frame: Frame
    """Fixed when the field is first stored, so that its cells never move."""


def stored_fields(store: Store, **where: Any) -> list[StoredField]:
    own = ["field", "field_id", "origin_lon", "origin_lat", "geometry"]
    return [
        StoredField(row["field_id"], Field(row["field"], row["geometry"]), Frame(row["origin_lon"], row["origin_lat"]))
        for row in store.records(FIELDS.name, own, **where)
        if row["field_id"] is not None  # drawn into the layer by another program
    ]


def stored_field(store: Store, field_id: int) -> StoredField:
    if not (found := stored_fields(store, field_id=field_id)):
        raise FieldmapError(f"{store.path} no longer has that field. Choose another.")
    return found[0]


def recognise(known: Sequence[StoredField], fields: Sequence[Field]) -> list[StoredField | None]:
    """For each field, the stored one with its name on overlapping ground, or else with the same boundary."""
    tree = shapely.STRtree([stored.field.boundary for stored in known])
    ranked = []
    for index, field in enumerate(fields):
        for stored in (known[at] for at in tree.query(field.boundary, "intersects")):
            areas = field.boundary.area, stored.field.boundary.area
            shared = field.boundary.intersection(stored.field.boundary).area
            likeness = shared / (sum(areas) - shared)
            same_name = stored.field.name.startswith(f"{field.name} (") or stored.field.name == field.name
            if likeness > SAME_GROUND or (field.named and same_name and shared > 0.5 * min(areas)):
                ranked.append((same_name + likeness, index, stored))
    matches: dict[int, StoredField] = {}
    taken = set()
    for _, index, stored in sorted(ranked, key=lambda match: -match[0]):
        if index not in matches and stored.id not in taken:
            matches[index] = stored
            taken.add(stored.id)
    return [matches.get(index) for index in range(len(fields))]


def put_fields(store: Store, fields: Sequence[Field]) -> list[StoredField]:
    """Add the new fields and update the known. A name that another field holds gets a number."""
    known = stored_fields(store)
    matches = recognise(known, fields)
    renamable = {match.id for match, field in zip(matches, fields, strict=True) if match and field.named}
    names = {stored.field.name for stored in known if stored.id not in renamable}
    ids = itertools.count(max((stored.id for stored in known), default=0) + 1)
    results = []
    for field, match in zip(fields, matches, strict=True):
        name = match.field.name if match and not field.named else unused_name(field.name, names)
        names.add(name)
        stored = StoredField(match.id if match else next(ids), replace(field, name=name), (match or field).frame)
        values = {_attribute_column(store, key, value): value for key, value in _kept(field.attributes).items()}
        values |= {"field": name, "geometry": field.boundary, "area_m2": stored.frame.project(field.boundary).area}
        if match is None:
            origin = {"origin_lon": stored.frame.lon, "origin_lat": stored.frame.lat}
            store.insert(FIELDS.name, {key: [value] for key, value in values.items()}, field_id=stored.id, **origin)
        else:
            store.update(FIELDS.name, values, field_id=stored.id)
            for layer in store.result_layers() if name != match.field.name else ():
                store.update(layer, {"field": name}, field_id=stored.id)
        results.append(stored)
    return results


def unused_name(name: str, taken: set[str]) -> str:
    numbered = (f"{name} ({number})" for number in itertools.count(2))
    return next(option for option in itertools.chain([name], numbered) if option not in taken)


def _kept(attributes: Mapping[str, Attribute]) -> dict[str, Attribute]:
    given = {key: value for key, value in attributes.items() if value is not None}
    return dict(itertools.islice(given.items(), MOST_ATTRIBUTES))


def _attribute_column(store: Store, name: str, value: Attribute) -> str:
    """A column of that name and the value's type. A clash with ours, or with another type, gets a number."""
    kind: Any = {bool: "BOOLEAN", int: "INTEGER", float: "REAL"}.get(type(value), "TEXT")
    ours = {"fid", "geom", "geometry", *(column.name for column in FIELDS.columns)}
    existing = {key.lower(): (key, found) for key, found in schema.column_kinds(store.connection, FIELDS.name).items()}
    options = itertools.chain([name], (f"{name}_{number}" for number in itertools.count(2)))
    while True:
        option = next(options)
        if option.lower() in ours:
            continue
        if option.lower() not in existing:
            schema.add_column(store.connection, FIELDS.name, Column(option, kind, "From the boundary file"))
            return option
        key, found = existing[option.lower()]
        if found in (kind, "TEXT") or (found, kind) == ("REAL", "INTEGER"):
            return key

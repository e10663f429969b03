"""Flights in the store: finding, naming and removing them."""

import datetime
import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import shapely

from fieldmap.core.errors import FieldmapError
from fieldmap.core.files import printable
from fieldmap.imagery.frame import Frame
from fieldmap.store.fields import unused_name
from fieldmap.store.store import Store
from fieldmap.store.tables import FLIGHT_FIELDS, FLIGHTS, OBSERVATIONS, PHOTOS

_CARD_FOLDER = re.compile(r"DCIM|\d{3}(MEDIA|GOPRO|_\w+)|images|photos", re.IGNORECASE)


@dataclass(frozen=True)
class StoredFlight:
    date: datetime.date | None
    frame: Frame
    """The plane that its detections lie in."""
    options: dict[str, Any]


def stored_flight(store: Store, flight: str) -> StoredFlight:
    (row,) = store.records(FLIGHTS.name, ["date", "origin_lon", "origin_lat", "options"], flight=flight)
    date = row["date"] and datetime.date.fromisoformat(row["date"])
    return StoredFlight(date, Frame(row["origin_lon"], row["origin_lat"]), json.loads(row["options"] or "{}"))


def flight_name(
    store: Store,
    imagery: Path,
    digests: Collection[str],
    ground: shapely.Geometry,
    date: datetime.date | None,
    given: str | None = None,
) -> str:
    """The stored flight that these files make up over this ground, or else a name that no other flight has."""
    flights = {row["flight"]: row for row in store.records(FLIGHTS.name)}
    if given is not None and given not in flights:
        return given
    for name in [given] if given else flights:
        stored = set(store.rows(PHOTOS.name, ["digest"], flight=name, status="used")["digest"])
        shared = stored.intersection(digests)
        if shared and given:
            return name
        # Part of a flight, run from another folder, must not replace the whole; nor one field's results another's.
        if shared and (shared == stored or flights[name]["input"] == printable(imagery)):
            fields = store.rows(FLIGHT_FIELDS.name, ["geometry"], flight=name)["geometry"]
            if any(field.intersection(ground).area > 0.1 * min(field.area, ground.area) for field in fields):
                return name
    if given:
        if flights[given]["date"] != (date and date.isoformat()):
            raise FieldmapError(
                f"{store.path} already has a flight named '{given}', of other photos from another day. "
                "Give another --flight name."
            )
        return given
    names = [imagery.stem if imagery.is_file() else imagery.name, *(parent.name for parent in imagery.parents)]
    label = next((printable(name) for name in names if name and not _CARD_FOLDER.fullmatch(name)), "flight")
    return unused_name(f"{date} {label}" if date and str(date) not in label else label, set(flights))


def remove_flight(store: Store, flight: str) -> None:
    """Everything that a run made. What the user entered stays."""
    for table in (*store.result_layers(), *(layer.name for layer in (FLIGHTS, FLIGHT_FIELDS, PHOTOS, OBSERVATIONS))):
        store.delete(table, flight=flight)

"""Writing a counted flight into the store."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import shapely

from fieldmap import __version__
from fieldmap.core.files import printable
from fieldmap.fields.coverage import flown_area
from fieldmap.fields.field import Field
from fieldmap.fields.grid import default_cell_m
from fieldmap.fields.shapes import in_frame
from fieldmap.imagery.decode import folder_of
from fieldmap.imagery.listing import Listing
from fieldmap.imagery.sources import Imagery
from fieldmap.models.model import Model
from fieldmap.store.checkpoints import Checkpoints
from fieldmap.store.entries import now
from fieldmap.store.fields import put_fields
from fieldmap.store.flights import flight_name, remove_flight
from fieldmap.store.observations import add_observation
from fieldmap.store.seasons import put_season
from fieldmap.store.store import Store
from fieldmap.store.tables import FLIGHT_FIELDS, FLIGHTS, PHOTOS
from fieldmap.survey.observe import Task
from fieldmap.survey.request import Request
from fieldmap.survey.targets import FLOWN_AREA, Target, inside_margin

Seen = tuple[Target, Field, shapely.Geometry]
"""A target that the flight reached, its field, and the area counted."""


@dataclass(frozen=True)
class Counted:
    """A flight after its images were observed."""

    imagery: Imagery
    fields: Sequence[Field]
    """All that the boundary file holds."""
    targets: Sequence[Target]
    models: Mapping[str, Model]
    tasks: Sequence[Task]
    done: Checkpoints
    listings: Mapping[Path, Listing]


def record(store: Store, request: Request, counted: Counted) -> str:
    """Replace or add the flight, and return its name."""
    imagery, frame = counted.imagery, counted.imagery.frame
    date = request.date or imagery.date
    digests = {listing.digest for listing in counted.listings.values() if listing.digest}
    seen = _seen_fields(request, counted)
    ground = shapely.union_all([field.boundary for _, field, _ in seen])
    flight = flight_name(store, imagery.path, digests, ground, date, request.flight)
    remove_flight(store, flight)
    store.add(
        FLIGHTS.name,
        flight=flight,
        date=date and date.isoformat(),
        input=printable(imagery.path),
        origin_lon=frame.lon,
        origin_lat=frame.lat,
        version=__version__,
        made_at=now(),
        options=printable(request.to_json()),
    )
    _record_photos(store, flight, imagery, list(counted.listings.values()))
    for task in counted.tasks:
        source = task.source
        columns = {"flight": flight, "crop": task.crop, "gsd_mm": source.gsd_mm, "scale_sd": source.scale_sd}
        add_observation(store, counted.done[task.key], source.describe(), **columns)
    _record_fields(store, request, counted, flight, seen)
    return flight


def _seen_fields(request: Request, counted: Counted) -> list[Seen]:
    frame, seen = counted.imagery.frame, []
    for crop in counted.models:
        shares = [shapely.from_wkb(counted.done.share(task.key)) for task in counted.tasks if task.crop == crop]
        tree = shapely.STRtree(in_frame(shares, frame) if shares else [])
        for target in (target for target in counted.targets if target.crop.name == crop):
            if target.field is None:
                flown = flown_area(tree.geometries)
                field = Field(FLOWN_AREA, frame.unproject(flown), named=False)
                seen.append((target, field, inside_margin(flown, request.margin_m)))
            elif any(tree.geometries[at].intersection(target.area).area > 0.01 for at in tree.query(target.area)):
                seen.append((target, target.field, target.area))
    return seen


def _record_fields(store: Store, request: Request, counted: Counted, flight: str, seen: Sequence[Seen]) -> None:
    fields = counted.fields or [field for _, field, _ in seen]
    ids = {field.name: stored.id for field, stored in zip(fields, put_fields(store, fields), strict=True)}
    for target, field, area in seen:
        model = counted.models[target.crop.name]
        put_season(store, ids[field.name], target.crop.name, target.season, target.settings)
        store.add(
            FLIGHT_FIELDS.name,
            geometry=counted.imagery.frame.unproject(area),
            flight=flight,
            field_id=ids[field.name],
            crop=target.crop.name,
            season=target.season,
            cell_m=request.cell_m or default_cell_m(area.area),
            settings=json.dumps(target.settings, ensure_ascii=False),
            model=f"{model.folder.name} {model.digest}",
            card=json.dumps(model.card, ensure_ascii=False),
        )


def _record_photos(store: Store, flight: str, imagery: Imagery, listings: Sequence[Listing]) -> None:
    folder = folder_of(imagery.path)
    rows = {
        "geometry": imagery.frame.unproject([listing.footprint for listing in listings]),
        "photo": [printable(listing.path.name) for listing in listings],
        "path": [printable(listing.path.relative_to(folder).as_posix()) for listing in listings],
        "reason": [listing.reason and printable(listing.reason) for listing in listings],
        "taken": [listing.taken and listing.taken.isoformat() for listing in listings],
    }
    for column in PHOTOS.columns:
        if column.name not in (*rows, "flight"):
            rows[column.name] = [getattr(listing, column.name) for listing in listings]
    store.insert(PHOTOS.name, rows, flight=flight)

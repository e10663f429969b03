"""The fields that a flight is to be counted in, each with its crop and settings."""

import datetime
import logging
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from fieldmap import crops
from fieldmap.core.errors import FieldmapError
from fieldmap.crops.base import Crop
from fieldmap.fields.boundaries import read_fields
from fieldmap.fields.field import Field
from fieldmap.fields.grid import Grid, default_cell_m
from fieldmap.fields.shapes import in_frame
from fieldmap.imagery.sources import Imagery
from fieldmap.store import opening
from fieldmap.store.fields import StoredField, recognise, stored_fields
from fieldmap.store.seasons import Calendar, settings_in
from fieldmap.store.store import Store
from fieldmap.survey import seasons
from fieldmap.survey.request import Request

log = logging.getLogger(__name__)
FLOWN_AREA = "Flown area"
NEAR_M = 300


@dataclass(frozen=True)
class Target:
    field: Field | None
    """None stands for wherever the flight went."""
    area: shapely.Geometry | None
    """The field less its margin, in the flight's frame."""
    crop: Crop
    season: str
    settings: dict[str, Any]


def given_fields(request: Request) -> list[Field]:
    fields = read_fields(request.fields) if request.fields else []
    return seasons.with_table(fields, request.seasons) if request.seasons and fields else fields


def choose_targets(request: Request, imagery: Imagery, fields: Sequence[Field]) -> list[Target]:
    """Those of the fields near the imagery. With none given, the store's fields, or else the flown area."""
    with opening.reading(request.out) if opening.exists(request.out) else nullcontext() as store:
        return _choose_targets(request, imagery, fields, store)


def _choose_targets(request: Request, imagery: Imagery, fields: Sequence[Field], store: Store | None) -> list[Target]:
    known, calendar = stored_fields(store) if store else [], Calendar(store, _day_flown(request, imagery))
    if request.fields:
        fields = fields_near(fields, imagery, NEAR_M)
    else:
        fields = [one.field for one in known if not one.field.name.startswith(FLOWN_AREA)]
        fields = fields_near(seasons.with_table(fields, request.seasons) if request.seasons else fields, imagery, 0)
        if not fields:
            if not request.crop:
                raise FieldmapError("The crop is not known. Give --crop, or --fields with a crop column.")
            crop = crops.get_crop(request.crop)
            settings = seasons.merge(crop, _from_options(request, [crop])[crop.name])
            return [Target(None, None, crop, calendar.season(_flown_before(known, imagery), crop.name), settings)]

    ids = [match.id if match else None for match in recognise(known, fields)]
    earlier = [_stored_settings(store, calendar, field_id) for field_id in ids]
    chosen = [seasons.choose_crop(field, request.crop, list(past)) for field, past in zip(fields, earlier, strict=True)]
    if fields and not any(chosen):
        raise FieldmapError(
            f"'{fields[0].name}' has no crop that fieldmap maps. "
            f"Give --crop, or a crop column in the boundary file, with one of: {', '.join(crops.NAMES)}."
        )
    options = _from_options(request, [crop for crop in chosen if crop])
    folders = [path.parent for path in (request.seasons, request.fields) if path]
    targets, frame = [], imagery.frame
    for field, field_id, past, found in zip(fields, ids, earlier, chosen, strict=True):
        if found is None:
            log.warning("'%s' is left out: its crop is %s.", field.name, seasons.stated_crop(field) or "not known")
            continue
        layers = past.get(found.name, {}), seasons.from_attributes(found, field, folders), options[found.name]
        area = inside_margin(in_frame(field.boundary, frame), request.margin_m)
        if area.is_empty:
            raise FieldmapError(f"A margin of {request.margin_m:g} m leaves nothing of '{field.name}'. Give less.")
        Grid.extent(area, request.cell_m or default_cell_m(area.area))  # refuses too many cells before the long part
        targets.append(Target(field, area, found, calendar.season(field_id, found.name), seasons.merge(found, *layers)))
    return targets


def inside_margin(area: shapely.Geometry, margin_m: float) -> shapely.Geometry:
    return area.buffer(-margin_m, join_style="mitre") if margin_m else area


def fields_near(fields: Sequence[Field], imagery: Imagery, within_m: float) -> list[Field]:
    within_deg = within_m / 111_000 / np.cos(np.radians(imagery.frame.lat))
    flown = shapely.MultiPoint(imagery.lonlat).convex_hull
    return [field for field in fields if shapely.dwithin(flown, field.boundary, within_deg)]


def _day_flown(request: Request, imagery: Imagery) -> datetime.date:
    return request.date or imagery.date or datetime.date.fromtimestamp(imagery.path.stat().st_mtime)


def _flown_before(known: Sequence[StoredField], imagery: Imagery) -> int | None:
    """The field that an earlier flight without boundaries made of this ground."""
    flown = shapely.MultiPoint(imagery.lonlat).convex_hull
    return next((one.id for one in known if one.field.boundary.intersects(flown)), None)


def _stored_settings(store: Store | None, calendar: Calendar, field_id: int | None) -> dict[str, dict[str, Any]]:
    """For each crop that the field is known to grow at the time."""
    if store is None or field_id is None:
        return {}
    found = {crop: settings_in(store, field_id, crop, calendar.season(field_id, crop)) for crop in crops.NAMES}
    return {crop: settings for crop, settings in found.items() if settings is not None}


def _from_options(request: Request, chosen: Sequence[Crop]) -> dict[str, dict[str, Any]]:
    """The command's settings for each crop. One that no crop here takes is a mistake."""
    by_name = {crop.name: crop for crop in chosen}
    known = {setting.name for crop in chosen for setting in seasons.settings_of(crop)}
    for name, value in request.settings.items():
        if chosen and name not in known and value is not None and value is not False:
            option = "--" + name.replace("_", "-")
            raise FieldmapError(f"{option} does not apply to {' or '.join(by_name)}. Leave it out, or check --crop.")
    return {name: seasons.parse_settings(crop, request.settings) for name, crop in by_name.items()}

"""Reading back from the store all that a crop derives a field's layers from."""

import functools
import json
from dataclasses import replace

import numpy as np
import shapely

from fieldmap.core.arrays import Array
from fieldmap.core.layers import Rows
from fieldmap.crops import get_crop
from fieldmap.crops.base import FieldSurvey, Sighting
from fieldmap.crops.review import Check, corrections
from fieldmap.fields.grid import Grid
from fieldmap.fields.shapes import clip, in_frame, polygons_of
from fieldmap.imagery.frame import Frame, move
from fieldmap.imagery.patch import Source
from fieldmap.imagery.sources import restore
from fieldmap.store.entries import checks_of, measurements_of
from fieldmap.store.fields import StoredField
from fieldmap.store.flights import stored_flight
from fieldmap.store.observations import load_arrays
from fieldmap.store.store import Store
from fieldmap.store.tables import FLIGHT_FIELDS, LEFT_OUT, OBSERVATIONS, PHOTOS


def load_survey(store: Store, entry: Rows, stored: StoredField) -> FieldSurvey:
    """`entry` is a row of `flight_fields`. The store must stay open while the survey is used."""
    frame = stored.frame
    area = in_frame(entry["geometry"], frame)
    planting = {name: entry[name] for name in ("field_id", "crop", "season")}
    for left_out in store.rows(LEFT_OUT.name, ["geometry"], **planting)["geometry"]:
        area = polygons_of(area.difference(in_frame(left_out, frame)))
    flight = stored_flight(store, entry["flight"])

    def earlier() -> list[FieldSurvey]:
        season = store.records(FLIGHT_FIELDS.name, **planting)
        dates = [stored_flight(store, row["flight"]).date for row in season]
        before = sorted((day, at) for at, day in enumerate(dates) if day and flight.date and day < flight.date)
        return [load_survey(store, season[at], stored) for _, at in before]

    settings = json.loads(entry["settings"])
    measured = measurements_of(store, stored.id, entry["season"], settings.get("variety"))
    survey = FieldSurvey(
        stored.field.name,
        flight.date,
        frame,
        Grid(area, entry["cell_m"]),
        _sightings(store, entry, flight.frame, frame, area),
        settings,
        json.loads(entry["card"]),
        earlier,
        measurements=[row | {"xy": shapely.get_coordinates(frame.project(row["geometry"]))} for row in measured],
        frame_m=flight.options.get("frame_m"),
    )
    review = get_crop(entry["crop"]).review
    if review is None or not survey.sightings:
        return survey
    return replace(
        survey, corrections=corrections(review, _checks(store, entry, flight.frame, survey), survey.marks(review))
    )


def flight_checks(store: Store, entry: Rows) -> list[Rows]:
    """The checks cut from this flight's images over this field, whether answered, set aside or neither."""
    if not (checks := checks_of(store, field_id=entry["field_id"], crop=entry["crop"])):
        return []
    cut_from = [check["digest"] for check in checks]
    digests = set(store.rows(PHOTOS.name, ["digest"], flight=entry["flight"], status="used", digest=cut_from)["digest"])
    return [check for check in checks if check["digest"] in digests]


def source_of(store: Store, fid: int) -> Source:
    return restore(json.loads(store.rows(OBSERVATIONS.name, ["source"], fid=fid)["source"][0]))


def values_inside(marks: list[list[float]], outline: shapely.Geometry) -> Array:
    """The numbers of those marks that lie in a check's outline."""
    x, y, values = np.reshape(marks, (-1, 3)).T
    return values[shapely.contains_xy(outline, x, y)].astype(int)


def _sightings(store: Store, entry: Rows, flown: Frame, frame: Frame, area: shapely.Geometry) -> list[Sighting]:
    columns = ["fid", "geometry", "judged", "gsd_mm", "scale_sd"]
    seen = store.records(
        OBSERVATIONS.name, columns, entry["geometry"].bounds, flight=entry["flight"], crop=entry["crop"]
    )
    sightings = []
    for row, share in zip(
        seen, clip(in_frame(np.array([row["geometry"] for row in seen], object), frame), area), strict=True
    ):
        if share.area > 1e-4:
            judged = share
            if row["judged"] is not None:
                judged = polygons_of(share.intersection(in_frame(shapely.from_wkb(row["judged"]), frame)))
            load = functools.partial(_load, store, row["fid"], flown, frame, share)
            sightings.append(
                Sighting(judged, share.area - judged.area, row["gsd_mm"], row["scale_sd"], load, row["fid"])
            )
    return sightings


def _load(store: Store, fid: int, flight: Frame, field: Frame, share: shapely.Geometry) -> dict[str, Array]:
    to_field = ~field.affine_to(flight, shapely.get_coordinates(share.centroid))
    return {
        name: move(array.reshape(-1, 2), to_field) if name.endswith("xy") else array
        for name, array in load_arrays(store, fid).items()
    }


def _checks(store: Store, entry: Rows, flown: Frame, survey: FieldSurvey) -> list[Check]:
    """The answers in force. Each lies where its photo now does, since a new run may have moved or rescaled that."""
    answered = [row for row in flight_checks(store, entry) if row["answer"] is not None and not row["withdrawn"]]
    if not answered:
        return []
    shares = shapely.STRtree([one.share for one in survey.sightings])
    checks = []
    for row in answered:
        drawn = survey.frame.project(row["geometry"])
        near = sorted(shares.query(drawn, "dwithin", 3), key=lambda index: shares.geometries[index].distance(drawn))
        sources = (source_of(store, survey.sightings[index].id) for index in near)
        if source := next((source for source in sources if source.digest == row["digest"]), None):
            area = shapely.transform(shapely.from_wkb(row["in_source"]), source.to_ground)
            area = in_frame(flown.unproject(area), survey.frame)
            counted_m2 = sum(area.intersection(shares.geometries[index]).area for index in shares.query(area))
            if counted_m2 > 0.95 * area.area:  # not ground that has since been left out
                values = values_inside(row["answer"], shapely.from_wkb(row["outline"]))
                checks.append(Check(area, row["chance"], values))
    return checks

"""Making a replanting plan: from the store's rice layers to `replant_zones`."""

import datetime
import hashlib
import itertools
import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from fieldmap.core.arrays import Array
from fieldmap.core.errors import FieldmapError
from fieldmap.core.language import Language
from fieldmap.core.layers import RESULT_KEY, Rows
from fieldmap.fields.shapes import clip
from fieldmap.imagery.frame import Frame
from fieldmap.planning.replant.interpolated import RATES, correction, is_sampled
from fieldmap.planning.replant.layers import DONE, PLAN, ZONES
from fieldmap.planning.replant.need import measure_need
from fieldmap.planning.replant.paddies import Paddy, choose_surveys, deadline_of, read_paddies
from fieldmap.planning.replant.plan import Plan, load_plan, rice_results
from fieldmap.planning.replant.routes import Jobs
from fieldmap.planning.replant.schedule import Means, schedule
from fieldmap.planning.replant.settings import NUMBERS, Settings
from fieldmap.planning.replant.wayfinding import directions, find_ways
from fieldmap.planning.replant.zones import Zone, find_zones
from fieldmap.store.fields import stored_fields
from fieldmap.store.opening import reading, writing
from fieldmap.store.store import Store

_LETTERS = "ACDEFGHJKMNPQRTUVWXY34679"
"""None can be mistaken for another on a wet sheet."""


def make_plan(path: Path, settings: Settings | None = None, language: Language = "en") -> Plan:
    """Finds the zones, schedules them, and replaces the store's plan. `language` is that of the stored directions."""
    settings = settings or Settings()
    with reading(path) as store:
        surveys = choose_surveys(store, settings)
        days, replay = working_days(surveys, settings)
        zones, facts = survey_zones(store, surveys, settings)
        facts |= {"replay": replay and str(days[0]), "results": rice_results(store), "zones": len(zones)}
        codes = set(store.rows(DONE.name, ["zone"])["zone"] if store.has(DONE.name) else [])
        facts["left_out"] = sorted(codes)
    zones.sort(key=lambda zone: -zone["open_m2"] / zone["hours"] if zone["status"] != "machine" else -math.inf)
    for priority, zone in enumerate(zones, 1):
        zone |= {"priority": priority, "zone": _code(zone, codes), "directions": directions(zone, language)}
    _assign([zone for zone in zones if zone["status"] != "machine"], days, settings)
    with writing(path) as store:
        store.ensure(ZONES, DONE, PLAN)
        store.delete(ZONES.name)
        store.delete(PLAN.name)
        names = ["geometry", *(column.name for column in ZONES.columns if column.name != "done")]
        store.insert(ZONES.name, {name: [zone.get(name) for zone in zones] for name in names}, done=False)
        store.add(PLAN.name, settings=settings.to_json(), facts=json.dumps(facts, ensure_ascii=False))
        return load_plan(store)


def working_days(surveys: Sequence[Rows], settings: Settings) -> tuple[list[datetime.date], bool]:
    """The days up to the last deadline, and whether they lie in the past because today is after it."""
    last = max(deadline_of(survey, settings) for survey in surveys)
    flown = [datetime.date.fromisoformat(survey["date"]) for survey in surveys if survey["date"]]
    if settings.start and flown and settings.start < min(flown):
        raise FieldmapError(f"The work cannot start on {settings.start}, before the flight. Give a later --start.")

    def days_from(start: datetime.date) -> list[datetime.date]:
        span = min((last - start).days + 1, int(NUMBERS["days"][2]))
        days = (start + datetime.timedelta(number) for number in range(span))
        return [day for day in days if day not in settings.days_off][: settings.days]

    start = settings.start or max([datetime.date.today(), *flown])
    if not settings.start and start > last and flown and (past := days_from(max(flown) + datetime.timedelta(1))):
        return past, True
    return days_from(start), False


def survey_zones(store: Store, surveys: Sequence[Rows], settings: Settings) -> tuple[list[Rows], dict[str, Any]]:
    """The zones, not yet scheduled, and what the plan's notes need to know of the fields."""
    fields, numbers = {stored.id: stored for stored in stored_fields(store)}, itertools.count()
    zones, open_m2 = [], 0.0
    judged = [survey for survey in surveys if survey["observed_m2"] and survey["field_id"] in fields]
    for survey in judged:
        shared = {column.name: survey[column.name] for column in RESULT_KEY}
        shared |= {"flown": survey["date"], "deadline": deadline_of(survey, settings).isoformat()}
        for paddy in read_paddies(store, survey, fields[survey["field_id"]]):
            need, shared["paddy"] = measure_need(paddy, survey["field"]), next(numbers)
            open_m2 += float(need.open_m2.sum())
            zones += [shared | row for row in _rows(paddy, find_zones(need, settings), settings)]
    return zones, {
        "open_m2": open_m2,
        "flown": max(survey["date"] or "" for survey in surveys),
        "unverified": any(survey["unverified"] for survey in judged),
        "unjudged": [survey["field"] for survey in surveys if not survey["observed_m2"]],
        "sampled": [survey["field"] for survey in judged if is_sampled(survey) and survey["row_spacing_m"]],
        "corrected": [
            survey["field"] for survey in judged if any(correction(survey, r) != (1, 0) for r in RATES.values())
        ],
        "grazed": [survey["field"] for survey in judged if not survey["row_spacing_m"]],
        "undated": [survey["field"] for survey in judged if not (settings.transplanted or survey["transplanted"])],
    }


def jobs_of(zones: Sequence[Rows], days: Sequence[datetime.date], settings: Settings) -> Jobs:
    def column(name: str) -> Array:
        return np.array([zone[name] for zone in zones])

    centres = shapely.get_coordinates(shapely.centroid(column("geometry")))
    frame = Frame.around(centres)
    return Jobs(
        xy=frame.xy(centres),
        entry_xy=frame.xy(np.column_stack([column("entry_lon"), column("entry_lat")])),
        paddy=column("paddy"),
        wade_m=(column("from_m") + column("to_m")) / 2,
        hours=column("hours"),
        trays=column("trays"),
        saved_m2=column("open_m2"),
        last_day=np.searchsorted(np.array(days, "M8[D]"), column("deadline").astype("M8[D]"), "right") - 1,
        wade_m_h=1000 * settings.wade_km_h,
        travel_m_h=1000 * settings.travel_km_h,
    )


def _rows(paddy: Paddy, zones: Sequence[Zone], settings: Settings) -> Iterator[Rows]:
    if not zones:
        return
    shapes = clip(shapely.box(*np.transpose([zone.bounds for zone in zones])), paddy.area)
    placed = shapely.transform(shapes, paddy.lonlat)
    for zone, shape, geometry, way in zip(zones, shapes, placed, find_ways(paddy, shapes), strict=True):
        for end, amounts in (("", zone.amounts), ("_low", zone.low), ("_high", zone.high)):
            way[f"trays{end}"] = amounts["hills"] / settings.hills_per_tray
            way.update({name + end: amount for name, amount in amounts.items()})
        yield way | {
            "geometry": geometry,
            "status": "machine" if zone.machine else None,
            "area_m2": shape.area,
            "measured": zone.measured,
            "headland": zone.headland,
        }


def _assign(zones: Sequence[Rows], days: Sequence[datetime.date], settings: Settings) -> None:
    """Gives each zone its crew, day and times, or the reason why it has none."""
    if not zones:
        return
    jobs, trays = jobs_of(zones, days, settings), math.inf if settings.trays is None else settings.trays
    for (day, crew), route in schedule(jobs, Means(settings.crews, len(days), settings.hours_per_day, trays)).items():
        legs_h = jobs.legs_h(route)[:-1]
        ends_h = (legs_h + jobs.hours[route]).cumsum()
        trays -= jobs.trays[route].sum()
        for stop, index in enumerate(route):
            zones[index].update(status="planned", day=days[day].isoformat(), crew=crew + 1, stop=stop + 1)
            zones[index].update(travel_h=legs_h[stop], start_h=ends_h[stop] - jobs.hours[index], end_h=ends_h[stop])
    for zone, last_day in zip(zones, jobs.last_day, strict=True):
        if zone["status"] is None:
            zone["status"] = "late" if last_day < 0 else "no_trays" if zone["trays"] > trays else "no_time"


def _code(zone: Rows, taken: set[str]) -> str:
    """From the zone's ground, not its rank, so that a code on an old sheet never ticks off other ground."""
    digest = f"{zone['flown']} {np.round(zone['geometry'].bounds, 7).tolist()}".encode()
    while True:
        digest = hashlib.sha256(digest).digest()
        code = "".join(_LETTERS[byte % (len(_LETTERS) if at else 20)] for at, byte in enumerate(digest[:6]))
        if code not in taken:
            taken.add(code)
            return code

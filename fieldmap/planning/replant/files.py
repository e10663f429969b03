"""A plan as files: sheets to print, GPX and KML for phones, and a table of every zone."""

import datetime
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import shapely
from babel.dates import format_date

from fieldmap.core.documents import kml_colour, render
from fieldmap.core.files import replacing, write_csv
from fieldmap.core.language import Language, translate
from fieldmap.core.layers import Rows
from fieldmap.planning.replant import maps
from fieldmap.planning.replant.layers import AMOUNTS, STATUS, STATUSES
from fieldmap.planning.replant.notes import amount
from fieldmap.planning.replant.plan import Plan
from fieldmap.planning.replant.wayfinding import HEADLAND, directions, stretch_m

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

CSV_COLUMNS = (
    *("zone", "field", "priority", "status", "done", "day", "crew", "stop", "deadline", *AMOUNTS),
    *("area_m2", "measured", "directions", "lon", "lat"),
)
WORDS = {"directions": directions, "headland": HEADLAND, "stretch_m": stretch_m, "statuses": STATUSES}


@dataclass(frozen=True)
class Sheet:
    """A crew's day, or the machine's work."""

    title: str
    zones: list[Rows]

    @property
    def total(self) -> Rows:
        return {name: sum(zone[name] for zone in self.zones) for name in AMOUNTS}

    @property
    def visits(self) -> list[list[Rows]]:
        """The stops, cut wherever the way leads to another field."""
        return [list(zones) for _, zones in itertools.groupby(self.zones, lambda zone: zone["field_id"])]


def write_files(plan: Plan, folder: Path, language: Language = "en") -> Path:
    """Writes the plan's four files into the folder, and returns the path of the sheets."""
    for name, make in (("replant-sheets.html", sheets_html), ("replant.gpx", gpx), ("replant.kml", kml)):
        with replacing(folder / name) as partial:
            partial.write_text(make(plan, language), "utf-8")
    rounded = plan.zones.round(dict.fromkeys((*AMOUNTS, "area_m2"), 2))
    rows = (zone | {"directions": directions(zone, language)} for zone in _records(rounded))
    write_csv(folder / "replant-zones.csv", CSV_COLUMNS, ([row[name] for name in CSV_COLUMNS] for row in rows))
    return folder / "replant-sheets.html"


def sheets_html(plan: Plan, language: Language = "en", day: str | None = None, crew: int | None = None) -> str:
    """A summary, then a sheet for each crew and day and one for the machine. `day` or `crew` keeps only theirs."""
    whole = day is None and crew is None
    sheets = _sheets(plan, language, day, crew)
    draw = maps.Atlas(plan.boundaries).draw
    return _render("sheets.html", plan, language, sheets=sheets, whole=whole, draw=draw, size=(maps.WIDTH, maps.HEIGHT))


def gpx(plan: Plan, language: Language = "en") -> str:
    """A waypoint in each zone still to do, and for each crew and day a route through the places to leave the bund."""
    return _render("replant.gpx", plan, language, sheets=_to_do(_sheets(plan, language)))


def kml(plan: Plan, language: Language = "en") -> str:
    """The zones still to do, in a folder for each crew and day, and those that do not fit."""
    sheets = _sheets(plan, language)
    for status in ("no_time", "no_trays", "late"):
        sheets.append(
            Sheet(translate(STATUSES[status], language), _records(plan.zones[plan.zones["status"] == status]))
        )
    colours = dict(zip(STATUSES, map(kml_colour, STATUS.colours), strict=True))
    return _render("replant.kml", plan, language, sheets=_to_do(sheets), colours=colours)


def _sheets(plan: Plan, language: Language, day: str | None = None, crew: int | None = None) -> list[Sheet]:
    sheets = []
    for shift in plan.shifts():
        if (day is None or str(day) == shift.day) and crew in (None, shift.crew):
            date = format_date(datetime.date.fromisoformat(shift.day), "full", "zh" if language == "zh" else "en_GB")
            title = translate("Crew {crew}, {date}", language, crew=shift.crew, date=date)
            sheets.append(Sheet(title, _records(shift.zones)))
    machine = plan.zones[plan.zones["status"] == "machine"].sort_values(["deadline", "field_id"], kind="stable")
    if day is None and crew is None and len(machine):
        zones = [zone | {"stop": number} for number, zone in enumerate(_records(machine), 1)]
        sheets.append(Sheet(translate(STATUSES["machine"], language), zones))
    return sheets


def _to_do(sheets: Sequence[Sheet]) -> list[Sheet]:
    left = (Sheet(sheet.title, [zone for zone in sheet.zones if not zone["done"]]) for sheet in sheets)
    return [sheet for sheet in left if sheet.zones]


def _records(zones: "GeoDataFrame") -> list[Rows]:
    places = shapely.get_coordinates(shapely.point_on_surface(zones.geometry.to_numpy())).round(7).tolist()
    return [zone | {"lon": lon, "lat": lat} for zone, (lon, lat) in zip(zones.to_dict("records"), places, strict=True)]


def _render(template: str, plan: Plan, language: Language, **values: object) -> str:
    return render(str(__package__), template, language, plan=plan, amount=amount, **WORDS, **values)

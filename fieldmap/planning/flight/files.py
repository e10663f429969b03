"""A plan as files: missions for the flight app, a KML and a CSV of all waypoints, and the settings card."""

import functools
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path

from fieldmap.core.documents import render
from fieldmap.core.errors import FieldmapError
from fieldmap.core.figures import format_area, usual_units
from fieldmap.core.files import replacing, write_csv
from fieldmap.core.language import Language
from fieldmap.planning.flight import missions
from fieldmap.planning.flight.card import PATTERNS, make_card
from fieldmap.planning.flight.missions import Mission
from fieldmap.planning.flight.plan import Plan
from fieldmap.planning.flight.sketch import sketches

WAYPOINT_COLUMNS = (
    *("mission", "waypoint", "field", "latitude", "longitude", "height_m", "heading_deg", "gimbal_pitch_deg"),
    *("speed_m_s", "photo", "photo_every_m"),
)
LITCHI_ACTIONS = 15
LITCHI_COLUMNS = (
    *("latitude", "longitude", "altitude(m)", "heading(deg)", "curvesize(m)", "rotationdir", "gimbalmode"),
    "gimbalpitchangle",
    *(f"action{part}{number + 1}" for number in range(LITCHI_ACTIONS) for part in ("type", "param")),
    *("altitudemode", "speed(m/s)", "poi_latitude", "poi_longitude", "poi_altitude(m)", "poi_altitudemode"),
    *("photo_timeinterval", "photo_distinterval"),
)


def write_plan(plan: Plan, folder: Path, language: Language = "en") -> Path:
    """Writes the plan's files into the folder, and returns the path of the card."""
    suffix = ".kmz" if plan.camera.aircraft.wpml else ".csv"
    paths = [folder / "missions" / (mission.name + suffix) for mission in plan.missions]
    # A mission left from another plan would be flown as part of this one, at its own height.
    if left := sorted(set((folder / "missions").glob("[0-9][0-9][0-9]*-*")) - set(paths)):
        raise FieldmapError(f"{left[0]} is a mission of another plan. Delete that plan, or give another --out folder.")
    for mission, path in zip(plan.missions, paths, strict=True):
        if suffix == ".kmz":
            _write_wpml(mission, path)
        else:
            write_csv(path, LITCHI_COLUMNS, _litchi_rows(mission))
    write_csv(folder / "flight-waypoints.csv", WAYPOINT_COLUMNS, _waypoint_rows(plan))
    values = {"plan": plan, "card": make_card(plan, language), "patterns": PATTERNS, "sketches": sketches}
    values["area"] = functools.partial(format_area, language=language, units=usual_units(language))
    for name in ("flight-plan.kml", "flight-card.html"):
        with replacing(folder / name) as partial:
            partial.write_text(render(__package__, name, language, **values), "utf-8")
    return folder / "flight-card.html"


def _write_wpml(mission: Mission, path: Path) -> None:
    """The template is what DJI Pilot 2 shows and edits, and the waylines are what the aircraft flies."""
    fill = functools.partial(
        render,
        __package__,
        "mission.xml",
        mission=mission,
        wpml=mission.setup.camera.aircraft.wpml,
        now_ms=round(1000 * time.time()),
        transit_m_s=missions.TRANSIT_M_S,
        hover_s=missions.HOVER_S,
    )
    with replacing(path) as partial, zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("wpmz/template.kml", fill(editable=True))
        archive.writestr("wpmz/waylines.wpml", fill(editable=False))


def _waypoint_rows(plan: Plan) -> Iterator[list[object]]:
    for mission in plan.missions:
        name = mission.name
        for number, point in enumerate(mission.waypoints, 1):
            place = [round(point.lat, 8), round(point.lon, 8), point.height_m, round(point.heading_deg, 1), -90]
            every_m = point.photo_every_m and round(point.photo_every_m, 2)
            yield [name, number, point.field, *place, point.speed_m_s, int(point.photo), every_m]


def _litchi_rows(mission: Mission) -> Iterator[list[object]]:
    """Litchi's actions are 0 to wait so many milliseconds, 1 for a photo, 5 to tilt the camera and -1 for none."""
    wait = [(0, round(1000 * missions.HOVER_S))] if mission.setup.need.pattern == "sample" else []
    for number, point in enumerate(mission.waypoints):
        actions = [(5, -90)] * (number == 0) + [*wait, (1, 0)] * point.photo
        actions += [(-1, 0)] * (LITCHI_ACTIONS - len(actions))
        yield [
            *(round(point.lat, 8), round(point.lon, 8), point.height_m, round(point.heading_deg % 360, 1)),
            *(0, 0, 2, -90),
            *(value for action in actions for value in action),
            *(0, point.speed_m_s, 0, 0, 0, 0, -1, round(point.photo_every_m or -1, 2)),
        ]

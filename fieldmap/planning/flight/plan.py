"""A whole plan: each field's routes, the missions, and what they cost."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from fieldmap.core.errors import FieldmapError
from fieldmap.core.names import match_names
from fieldmap.fields.field import Field
from fieldmap.imagery.cameras import Camera
from fieldmap.imagery.frame import Frame
from fieldmap.planning.flight.missions import Mission, cut_missions
from fieldmap.planning.flight.request import Request
from fieldmap.planning.flight.route import Route, lay_route
from fieldmap.planning.flight.setup import Setup

USABLE_BATTERY = 0.6
"""The share of the longest flight that is left after wind, hovering, wear and a reserve for landing."""
MB_PER_MEGAPIXEL = 0.6
MOST_FIELDS, MOST_PHOTOS = 2000, 500_000


@dataclass(frozen=True)
class Stage:
    """The flying at one height. Rice has two."""

    setup: Setup
    setback_m: float
    transit_m: float
    routes: list[Route]
    missions: list[Mission]
    too_narrow: list[str]
    """Fields in which the setback leaves no room."""

    @property
    def photos(self) -> int:
        return sum(mission.photos for mission in self.missions)

    @property
    def hours(self) -> float:
        """In the air."""
        return sum(mission.seconds for mission in self.missions) / 3600

    @property
    def gigabytes(self) -> float:
        return self.photos * self.setup.camera.width * self.setup.camera.height / 1e6 * MB_PER_MEGAPIXEL / 1000

    @property
    def counted_share(self) -> float:
        return sum(route.counted.area for route in self.routes) / sum(route.field.area_m2 for route in self.routes)


@dataclass(frozen=True)
class Plan:
    request: Request
    camera: Camera
    battery_s: float
    stages: list[Stage]

    @property
    def missions(self) -> list[Mission]:
        return [mission for stage in self.stages for mission in stage.missions]

    @property
    def batteries(self) -> list[int]:
        """Each mission's battery, from 1, if they are flown in order and none is started that would not finish."""
        numbers, battery, used_s = [], 1, 0.0
        for mission in self.missions:
            if used_s and used_s + mission.seconds > self.battery_s:
                battery, used_s = battery + 1, 0
            used_s += mission.seconds
            numbers.append(battery)
        return numbers


def plan_flight(fields: Sequence[Field], request: Request) -> Plan:
    """The settings and missions to survey the fields. `fieldmap.planning.flight.files.write_plan` saves them."""
    camera = request.chosen_camera()
    battery_s = 60 * (request.battery_minutes or round(USABLE_BATTERY * camera.aircraft.minutes))
    setups = [Setup.choose(need, camera) for need in request.needs()]
    _check_size(fields, setups)
    stages: list[Stage] = []
    for setup in setups:
        # At the transit height the aircraft is above the trees and wires that the setback keeps it from.
        low = setup.height_m < request.transit_height
        setback_m = request.setback if low else 0
        transit_m = max(request.transit_height, setup.height_m + 1) if low else setup.height_m
        laid = [(field, lay_route(field, setup, setback_m)) for field in (_chain(fields) if request.join else fields)]
        routes = [route for _, route in laid if route]
        if not routes:
            raise FieldmapError(
                f"A setback of {setback_m:g} m leaves no room to fly in any field. "
                "If their edges are free of trees and wires, lower --setback."
            )
        first = 1 + sum(len(stage.missions) for stage in stages)
        missions = cut_missions(routes, transit_m, battery_s, request.join, first)
        too_narrow = [field.name for field, route in laid if not route]
        stages.append(Stage(setup, setback_m, transit_m, routes, missions, too_narrow))
    return Plan(request, camera, battery_s, stages)


def choose_fields(fields: Sequence[Field], names: Sequence[str]) -> list[Field]:
    """The fields with those names, in any case. With no names, all of them."""
    by_name = {field.name: field for field in fields}
    return [by_name[name] for name in match_names(names, by_name, "field", "The boundary file")] or list(fields)


def _check_size(fields: Sequence[Field], setups: Sequence[Setup]) -> None:
    if not 0 < len(fields) <= MOST_FIELDS:
        raise FieldmapError(f"A plan takes 1 to {MOST_FIELDS:,} fields, not {len(fields):,}. Choose some with --field.")
    area_m2 = sum(field.area_m2 for field in fields)
    photos = sum(area_m2 / (one.step_m * one.strip_spacing_m) for one in setups if one.need.pattern == "cover")
    if photos > MOST_PHOTOS:
        raise FieldmapError(
            f"Full cover would take about {photos:,.0f} photos, over the limit of {MOST_PHOTOS:,}. "
            "Use --pattern sample, or choose fewer fields with --field."
        )


def _chain(fields: Sequence[Field]) -> list[Field]:
    """From the westmost field, always on to the nearest."""
    lonlat = shapely.get_coordinates([field.boundary.centroid for field in fields])
    places = Frame.around(lonlat).xy(lonlat)
    order, waiting = [int(places[:, 0].argmin())], np.ones(len(fields), bool)
    while len(order) < len(fields):
        waiting[order[-1]] = False
        order.append(int(np.where(waiting, np.hypot(*(places - places[order[-1]]).T), np.inf).argmin()))
    return [fields[index] for index in order]

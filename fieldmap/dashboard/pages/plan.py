"""Before the survey: how high and how fast to fly, and the missions for the flight app."""

from typing import Any

import shapely
import streamlit as st

from fieldmap.core import palettes
from fieldmap.dashboard.farm import Farm
from fieldmap.dashboard.parts.choices import choose, go_to
from fieldmap.dashboard.parts.downloads import offer
from fieldmap.dashboard.parts.maps import Scene, show_map
from fieldmap.dashboard.parts.words import bullets, crop_names, explaining, facts, html, language, t, write
from fieldmap.fields.field import Field
from fieldmap.imagery.cameras import CAMERAS
from fieldmap.planning.flight.card import PATTERNS, make_card
from fieldmap.planning.flight.files import write_plan
from fieldmap.planning.flight.plan import Plan, plan_flight
from fieldmap.planning.flight.request import LIMITS, Request

NUMBERS = {
    "canopy_height": "Height of the crop (m)",
    "setback": "Distance to keep from the edges (m)",
    "transit_height": "Height for crossing the edges (m)",
}
HEIGHT_COLOURS = (palettes.BLUE, palettes.VERMILION)


def show(farm: Farm) -> None:
    write(t("How should I fly?"), "title")
    if not farm.fields:
        write(t("A flight is planned over your fields. Add them first."), "note")
        st.button(t("Add fields"), on_click=go_to, args=["fields"], type="primary")
        return
    asked = _ask(farm)
    with st.container():
        planning = st.button(t("Plan the flight"), type="primary", disabled=asked is None)
        if asked is None:
            return write(t("Pick the fields, the crop and the camera to go on."), "hint")
        if planning:
            with explaining(), st.spinner(t("Working…")):
                st.session_state["flight_plan"] = (farm.version, asked), plan_flight(*asked)
    made_for, plan = st.session_state.get("flight_plan", (None, None))
    if made_for == (farm.version, asked):
        _show_plan(plan, asked[0])
        offer(
            t("Make the missions and the card"),
            lambda folder, progress: write_plan(plan, folder, language()),
            "flight-plan",
            (made_for, language()),
        )


def _ask(farm: Farm) -> tuple[list[Field], Request] | None:
    """Nothing has a default: a plan for another crop or camera would fly at the wrong height."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        by_name = {stored.field.name: stored.field for stored in farm.fields}
        fields = st.multiselect(t("Fields"), list(by_name), placeholder=t("Choose…"), width=420)
        crop = choose(
            t("Crop"),
            {"": t("Choose…")} | crop_names(),
            "planned_crop",
            width=160,
        )
        camera = choose(
            t("Camera"), {"": t("Choose…")} | {key: one.title for key, one in CAMERAS.items()}, "camera", width=320
        )
    with st.expander(t("More options")), st.container(horizontal=True, vertical_alignment="bottom"):
        patterns = {"": t("As suits the crop")} | {name: t(text) for name, text in PATTERNS.items()}
        given: dict[str, Any] = {"pattern": choose(t("Pattern"), patterns, "pattern", width=200) or None}
        for name, title in NUMBERS.items():
            low, high = map(float, LIMITS[name])
            usual = getattr(Request, name)
            given[name] = st.number_input(t(title), low, high, usual and float(usual), 1.0, "%g", width=260)
        given["m350"] = camera.startswith("p1") and st.checkbox(t("The P1 is on a Matrice 350, not a 300"))
    return ([by_name[name] for name in fields], Request(crop, camera, **given)) if fields and crop and camera else None


def _show_plan(plan: Plan, fields: list[Field]) -> None:
    card = make_card(plan, language())
    scene = Scene([field.boundary for field in fields])
    for field in fields:
        scene.add(field.boundary, field.name, fillColor="#ffffff", fillOpacity=0.5)
    for stage, colour in zip(plan.stages, HEIGHT_COLOURS, strict=False):
        for mission in stage.missions:
            places = [(point.lon, point.lat) for point in mission.waypoints]
            scene.add(shapely.LineString(places), mission.name, color=colour)
    write(card.total, "note")
    left, right = st.columns([3, 2], gap="medium")
    with left:
        show_map(scene, "plan_map")
        html("legend", entries=zip(HEIGHT_COLOURS, card.headers[1:], strict=False))
    with right:
        facts([card.headers, *card.settings])
    bullets(card.advice)

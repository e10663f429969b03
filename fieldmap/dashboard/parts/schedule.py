"""A replanting plan on a map and a timeline, with its sheets, and ticking its zones off."""

import functools
from typing import Any

import pandas
import shapely
import streamlit as st

from fieldmap.core import palettes, themes
from fieldmap.core.figures import Row
from fieldmap.dashboard.farm import Farm
from fieldmap.dashboard.parts import charts
from fieldmap.dashboard.parts.choices import choose
from fieldmap.dashboard.parts.downloads import download
from fieldmap.dashboard.parts.figures import Card, split_interval
from fieldmap.dashboard.parts.maps import Event, Scene, show_map
from fieldmap.dashboard.parts.words import bullets, explaining, html, language, t, write
from fieldmap.planning.replant import STATUSES, Plan, amount, directions, gpx, kml, sheets_html, tick, untick
from fieldmap.planning.replant.layers import STATUS

MOST_LISTED = 200


def show_schedule(farm: Farm, plan: Plan) -> None:
    zones = plan.zones
    planned = zones[zones["status"] == "planned"]
    with st.container():
        if plan.outdated:
            write(t("The rice results have changed since this plan was made. Make it again under Crews."), "warning")
        if len(zones):
            html("cards", cards=_cards(zones, planned))
        bullets(plan.notes(language()))
    if not len(zones):
        return
    groups: dict[tuple[str, int], str] = {
        (shift.day, shift.crew): t("{day}, crew {crew}", day=shift.day, crew=shift.crew) for shift in plan.shifts()
    } | {
        (status, 0): t(text)
        for status, text in STATUSES.items()
        if status != "planned" and status in set(zones["status"])
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        day, crew = choose(t("Day and crew"), groups, "shift", width=300)
        if crew:
            download(
                t("This sheet"),
                functools.partial(sheets_html, plan, language(), day, crew),
                f"replant-{day}-{crew}.html",
            )
        download(t("All sheets to print"), functools.partial(sheets_html, plan, language()), "replant.html")
        download("GPX", functools.partial(gpx, plan, language()), "replant.gpx")
        download("KML", functools.partial(kml, plan, language()), "replant.kml")
    chosen = zones[(zones["day"] == day) & (zones["crew"] == crew)] if crew else zones[zones["status"] == day]
    left, right = st.columns([3, 2], gap="medium")
    with left:
        _map(plan, chosen)
    with right, st.container(height=560, border=False, gap="xsmall"):
        write(t("Tick each zone when it is done."), "hint")
        for zone in chosen.head(MOST_LISTED).to_dict("records"):
            _stop(farm, zone)
        if len(chosen) > MOST_LISTED:
            write(t("Only the first {count} are listed. Export the zones to see them all.", count=MOST_LISTED), "hint")
    if len(planned):
        write(t("Timeline"), "heading")
        _timeline(planned, groups)


def _cards(zones: Any, planned: Any) -> list[Card]:
    return [
        Card(t("Zones done"), f"{zones['done'].sum()} / {len(zones)}"),
        _card(t("Hills for the crews"), amount(planned, "hills")),
        _card(t("Trays"), amount(planned, "trays")),
        Card(t("Working days"), str(planned["day"].nunique())),
    ]


def _card(label: str, figure: str) -> Card:
    value, ends = split_interval(figure)
    return Card(label, value, below=ends and t("95% interval: {ends}", ends=ends))


def _map(plan: Plan, chosen: Any) -> None:
    def clicked(event: Event) -> None:
        for zone in plan.zones[plan.zones["zone"] == event.get("id")].to_dict("records"):
            st.session_state["shift"] = (
                (zone["day"], zone["crew"]) if zone["status"] == "planned" else (zone["status"], 0)
            )

    scene, codes = (
        Scene([plan.boundaries.get(field_id) for field_id in chosen["field_id"].unique()]),
        set(chosen["zone"]),
    )
    for boundary in plan.boundaries.values():
        scene.add(boundary, weight=1, fillColor="#ffffff", fillOpacity=0.5)
    routed = chosen[chosen["status"] == "planned"]
    if len(routed) > 1:
        scene.add(shapely.LineString(shapely.centroid(routed.geometry.to_numpy())), weight=1.5, dashArray="5 5")
    colours = themes.colours(STATUS, plan.zones["status"])
    for zone, colour in zip(plan.zones.to_dict("records"), colours, strict=True):
        listed = zone["zone"] in codes
        tag = str(zone["stop"]) if listed and zone["status"] == "planned" else None
        look = {"color": palettes.GREEN if zone["done"] else colour, "fillOpacity": 0.7 if listed else 0.15}
        scene.add(
            zone["geometry"], f"{zone['field']} · {zone['zone']} · {_amounts(zone)}", id=zone["zone"], tag=tag, **look
        )
    show_map(scene, "schedule_map", clicked)
    present = set(plan.zones["status"])
    entries = [
        (colour, t(STATUSES[name])) for name, colour in zip(STATUSES, STATUS.colours, strict=True) if name in present
    ]
    html("legend", entries=[*entries, (palettes.GREEN, t("Done"))])


def _stop(farm: Farm, zone: Row) -> None:
    key = f"zone {zone['zone']}"

    def ticked() -> None:
        with explaining():
            (tick if st.session_state[key] else untick)(farm.path, [zone["zone"]])

    st.session_state[key] = bool(zone["done"])
    number = f"{zone['stop']} · " if zone["status"] == "planned" else ""
    with st.container(gap=None, border=True):
        st.checkbox(f"**{number}{t('Zone {code}', code=zone['zone'])}**", key=key, on_change=ticked)
        write(f"{directions(zone, language())} {_amounts(zone)}", "hint")


def _amounts(zone: Row) -> str:
    return t("{hills} hills, {trays} trays.", hills=amount(zone, "hills"), trays=amount(zone, "trays"))


def _timeline(planned: Any, groups: dict[tuple[str, int], str]) -> None:
    data = pandas.DataFrame(planned[["start_h", "end_h", "zone", "field"]]).assign(
        shift=[groups[shift] for shift in zip(planned["day"], planned["crew"], strict=True)],
        colour=[palettes.GREEN if done else palettes.BLUE for done in planned["done"]],
    )
    encoding = {
        "y": charts.axis("shift", None, "nominal", sort=None, axis={"labelLimit": 220}),
        "x": charts.axis("start_h", t("Hours from the start of the day")),
        "x2": {"field": "end_h"},
        "color": charts.axis("colour", None, "nominal", scale=None),
        "tooltip": [charts.axis("field", t("Field"), "nominal"), charts.axis("zone", t("Zone"), "nominal")],
    }
    mark = {"type": "bar", "stroke": "#ffffff", "strokeWidth": 0.5}
    charts.draw(data, {"mark": mark, "encoding": encoding}, 80 + 32 * data["shift"].nunique())

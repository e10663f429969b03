"""One field: what will it give, how sure is that, and where is it weak?"""

import streamlit as st

from fieldmap.core.figures import Row
from fieldmap.dashboard.farm import Farm, themes_of
from fieldmap.dashboard.parts import charts
from fieldmap.dashboard.parts.choices import choose, nothing_yet, switch
from fieldmap.dashboard.parts.figures import show_cards, show_certainty
from fieldmap.dashboard.parts.layers import add_points
from fieldmap.dashboard.parts.maps import Scene, show_legend, show_map
from fieldmap.dashboard.parts.words import t, write
from fieldmap.dashboard.tiles.features import Features

PHOTOS = "photos"


def show(farm: Farm) -> None:
    if not farm.results:
        return nothing_yet(t("No field has results yet. Start a survey to get some."))
    result = _choose_result(farm)
    crop = result["crop"]
    show_cards(result, crop)
    show_certainty(result, crop)
    left, right = st.columns([2, 1], gap="medium")
    with left:
        column = _map(farm, result)
    with right:
        _histogram(farm, result, column)


def _choose_result(farm: Farm) -> Row:
    first = farm.season(
        *(st.session_state.get("season") if st.session_state.get("season") in farm.seasons else farm.seasons[0])
    )[0]
    st.session_state.setdefault("field_id", first["field_id"])
    names = {row["field_id"]: row["field"] for row in sorted(farm.results, key=lambda row: row["field_id"])}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        title = st.container()
        field_id = choose(t("Field"), names, "field_id", width=260)
        flights = {row["flight"]: row for row in farm.results if row["field_id"] == field_id}
        result = flights[choose(t("Flight"), {name: name for name in flights}, "flight", width=260)]
    with title:
        write(result["field"], "title")
    return result


def _map(farm: Farm, result: Row) -> str:
    """Returns the chosen layer's column."""
    offered = themes_of(result["crop"])
    titles = {column: t(theme.title) for column, (_, theme) in offered.items()} | {PHOTOS: t("Photos")}
    column = switch(t("Layer"), titles, "layer")
    scene = Scene([farm.field(result["field_id"]).field.boundary])
    legends = [offered[column]] if column in offered else []
    if not legends or legends[0][0].geometry == "Point":
        scene.add_tiles("photos", farm, result=result["fid"])
    if legends:
        scene.add_tiles("layer", farm, column=column, result=result["fid"])
        if legends[0][0].geometry != "Point":
            legends += add_points(scene, farm, [result], result=result["fid"])
    scene.add(result["geometry"])
    show_map(scene, "field_map")
    for layer, theme in legends:
        show_legend(theme, layer)
    return column


def _histogram(farm: Farm, result: Row, column: str) -> None:
    offered = themes_of(result["crop"])
    layer, theme = offered.get(column) or next(iter(offered.values()))
    values = Features.of(farm, layer.name, result).column(theme.column)
    if len(values):
        write(t("How it varies"), "heading")
        charts.histogram(theme, values, t("Share of points") if layer.geometry == "Point" else t("Share of cells"))
    write(t(layer.description), "hint")

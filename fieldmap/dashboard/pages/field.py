"""One field: what will it give, how sure is that, and where is it weak?"""

import streamlit as st

from fieldmap import crops
from fieldmap.core import figures
from fieldmap.core.figures import Row
from fieldmap.dashboard.farm import Farm, themes_of
from fieldmap.dashboard.parts import charts
from fieldmap.dashboard.parts.cell import rows_at, show_cell
from fieldmap.dashboard.parts.choices import choose_result, nothing_yet
from fieldmap.dashboard.parts.figures import headline, show_cards, show_certainty
from fieldmap.dashboard.parts.layers import choose_layer, result_scene
from fieldmap.dashboard.parts.maps import Event, show_legend, show_map
from fieldmap.dashboard.parts.seasons import season_form
from fieldmap.dashboard.parts.words import facts, locale, t, write
from fieldmap.dashboard.tiles.features import Features


def show(farm: Farm) -> None:
    if not farm.results:
        return nothing_yet(t("No field has results yet. Start a survey to get some."))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        title = st.container(key="title")
        result = choose_result(farm)
        season_form(farm, result)
    with title:
        write(result["field"], "title")
    show_cards(result, result["crop"])
    with st.container():
        show_certainty(result, result["crop"])
    _map_and_cell(farm, result)
    _curves(farm, result)
    with st.expander(t("All figures")):
        _all_figures(result)


@st.fragment
def _map_and_cell(farm: Farm, result: Row) -> None:
    """A change of layer or a click draws only this again."""

    def clicked(event: Event | None) -> None:
        st.session_state["click"] = event

    click = st.session_state.get("click")
    rows = rows_at(farm, result, click) if click else {}
    left, right = st.columns([2, 1], gap="medium")
    with left:
        column = choose_layer(result["crop"])
        scene, legends = result_scene(farm, result, column)
        for row in rows.values():
            scene.add(row["geometry"], color="#ffffff", weight=5)
            scene.add(row["geometry"], weight=2)
        with st.container(gap="xxsmall"):
            for layer, theme in legends:
                show_legend(theme, layer)
        show_map(scene, "field_map", clicked)
    with right:
        if click and rows:
            with st.container(horizontal=True, vertical_alignment="center"):
                write(t("This cell"), "heading")
                st.button(t("Close"), on_click=clicked, args=[None], icon=":material/close:", type="tertiary")
            show_cell(farm, result, rows, click)
        else:
            _histogram(farm, result, column)
            write(t("Click a cell for its numbers and the photo behind it."), "note")


def _histogram(farm: Farm, result: Row, column: str) -> None:
    offered = themes_of(result["crop"])
    layer, theme = offered.get(column) or next(iter(offered.values()))
    classes = Features.of(farm, layer.name, result).classes(theme)
    write(t("How it varies"), "heading")
    if len(classes):
        charts.histogram(theme, classes, t("Share of points") if layer.geometry == "Point" else t("Share of cells"))
    write(t(layer.description), "hint")


def _curves(farm: Farm, result: Row) -> None:
    """For the figures of which the crop says what to expect, such as leaves."""
    season = [row for row in farm.history(result["field_id"], result["crop"], result["season"]) if row["date"]]
    for figure in headline(result["crop"]):
        if f"{figure.column}_expected" in result and any(figure.is_in(row) for row in season):
            write(t("{figure} through the season", figure=t(figure.title)), "heading")
            charts.curve(season, figure)
            if len(season) == 1:
                write(t("Each later flight adds a point to the curve."), "hint")


def _all_figures(result: Row) -> None:
    columns = crops.summary_of(result["crop"])
    ends = {column.name + end for column in figures.estimates(columns) for end in ("_low", "_high")}
    shown = {}
    for column in columns:
        value = result.get(column.name)
        if value is not None and column.name not in ends and column.kind != "BOOLEAN":
            text = (
                t(value)
                if isinstance(value, str)
                else figures.format_figure(result, column.name, column.unit, *locale())
            )
            shown[figures.label(column, locale()[0])] = text
    facts(
        (shown | {t("Flown"): result["date"] or figures.DASH, t("Cell size"): f"{result['cell_m']:g} {t('m')}"}).items()
    )

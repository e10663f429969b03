"""Which fields, flights or seasons really differ?"""

import streamlit as st

from fieldmap import crops
from fieldmap.core.figures import Row
from fieldmap.dashboard.farm import Farm
from fieldmap.dashboard.parts import charts
from fieldmap.dashboard.parts.choices import choose, choose_season, choose_theme, nothing_yet, switch
from fieldmap.dashboard.parts.figures import Figure
from fieldmap.dashboard.parts.layers import result_scene
from fieldmap.dashboard.parts.maps import show_legend, show_map
from fieldmap.dashboard.parts.words import season_name, t, title_bar, write
from fieldmap.store.totals import totals

HOW_TO_READ = (
    "Each line is a 95% interval. Where two do not overlap, the difference is real. "
    "Where they do, it still may be, since fields flown together share much of their error."
)


def show(farm: Farm) -> None:
    if not farm.results:
        return nothing_yet(t("There is nothing to compare yet. Start a survey to get results."))
    with title_bar(t("What really differs?")):
        crop, year = choose_season(farm)
    with st.container(horizontal=True, gap="medium"):
        mode = switch(
            t("Compare"), {"fields": t("Fields"), "flights": t("Flights"), "seasons": t("Seasons")}, "compared"
        )
        theme = choose_theme(crop)
    figure = Figure(theme.column, theme.title, theme.unit)
    with st.container():
        rows, mapped = {"fields": _fields, "flights": _flights, "seasons": _seasons}[mode](farm, crop, year, figure)
        if known := {label: row for label, row in rows.items() if figure.is_in(row)}:
            charts.intervals(list(known.values()), list(known), figure, theme)
            write(t(HOW_TO_READ), "hint")
        if len(known) < 2:
            write(t("It takes two results with this figure to compare. Fly again, or fly another field."), "note")
    if len(mapped) > 1:
        _side_by_side(farm, mapped, theme.column)


Compared = tuple[dict[str, Row], list[Row]]
"""The chart's rows by their labels, and the results that can be mapped."""


def _fields(farm: Farm, crop: str, year: str, figure: Figure) -> Compared:
    results = sorted(farm.season(crop, year), key=lambda row: -(row[figure.column] or 0))
    return {row["field"]: row for row in results}, results


def _flights(farm: Farm, crop: str, year: str, figure: Figure) -> Compared:
    field_id = choose(
        t("Field"), {row["field_id"]: row["field"] for row in farm.season(crop, year)}, "field_id", width=260
    )
    results = farm.history(field_id, crop, year)
    if len(dated := [row for row in results if row["date"] and figure.is_in(row)]) > 1:
        charts.curve(dated, figure)
    return {row["flight"]: row for row in results}, results


def _seasons(farm: Farm, crop: str, year: str, figure: Figure) -> Compared:
    names = {row["field_id"]: row["field"] for row in farm.results if row["crop"] == crop}
    field_id = choose(t("Field"), {0: t("The whole farm")} | dict(sorted(names.items())), "compared_field", width=260)
    seasons = {season_name(season): farm.season(*season) for season in reversed(farm.seasons) if season[0] == crop}
    if not field_id:
        return {name: totals(results, crops.summary_of(crop)) for name, results in seasons.items()}, []
    rows = {name: row for name, results in seasons.items() for row in results if row["field_id"] == field_id}
    return rows, list(rows.values())


def _side_by_side(farm: Farm, results: list[Row], column: str) -> None:
    write(t("Side by side, on the same colour scale"), "heading")
    by_id = {row["fid"]: row for row in results}
    names = {fid: f"{row['field']} · {row['flight']}" for fid, row in by_id.items()}
    sides = {"left": (t("Left map"), names), "right": (t("Right map"), dict(reversed(names.items())))}
    for place, (side, (label, options)) in zip(st.columns(2), sides.items(), strict=True):
        with place:
            scene, legends = result_scene(farm, by_id[choose(label, options, f"{side}_result")], column)
            show_map(scene, f"{side}_map")
    for layer, theme in legends:
        show_legend(theme, layer)

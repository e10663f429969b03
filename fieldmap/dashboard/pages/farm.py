"""The manager's first question: how is each field doing?"""

import streamlit as st

from fieldmap import crops
from fieldmap.core import themes
from fieldmap.core.figures import Row
from fieldmap.dashboard.farm import Farm, themes_of
from fieldmap.dashboard.parts.choices import choose_season, go_to, nothing_yet, switch
from fieldmap.dashboard.parts.figures import Figure, results_table, show_cards, show_certainty
from fieldmap.dashboard.parts.layers import zoom_of_cells
from fieldmap.dashboard.parts.maps import Scene, show_legend, show_map
from fieldmap.dashboard.parts.words import t, write
from fieldmap.store.totals import totals

MOST_TAGS = 12


def show(farm: Farm) -> None:
    if not farm.results:
        write(t("Welcome to fieldmap"), "title")
        return nothing_yet(
            t("There are no results yet. Fly a field, copy the photos to this computer, and start a survey.")
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        write(t("How is each field doing?"), "title")
        crop, year = choose_season(farm)
    results = farm.season(crop, year)
    total = totals(results, crops.summary_of(crop))
    if total["fields"]:
        show_cards(total, crop)
        show_certainty(total, crop)
    if left_out := len(results) - total["fields"]:
        write(t("Fields with no whole-field figure, left out of these totals: {count}.", count=left_out), "warning")
    _map(farm, crop, year, results)
    _table(results, crop)


def _map(farm: Farm, crop: str, year: int, results: list[Row]) -> None:
    by_column = {theme.column: theme for theme in crops.summary_themes_of(crop)}
    with st.container(horizontal=True, vertical_alignment="center"):
        theme = by_column[switch(t("Layer"), {name: t(one.title) for name, one in by_column.items()}, "layer")]
        detailed = theme.column in themes_of(crop) and st.toggle(t("Show cells"), key="cells", persist_state="session")
    scene = Scene([row["geometry"] for row in results])
    cells_from = zoom_of_cells(results) if detailed else None
    if cells_from is not None:
        scene.add_tiles("layer", farm, cells_from, column=theme.column, crop=crop, year=year)
    surveyed = {row["field_id"] for row in results}
    for stored in farm.fields:
        if stored.id not in surveyed:
            scene.add(stored.field.boundary, stored.field.name, color="#7d8a80", dashArray="4 4", weight=1)
    figure = Figure(theme.column, theme.title, theme.unit)
    for row, colour in zip(results, themes.colours(theme, [row[theme.column] for row in results]), strict=True):
        look = {"fillColor": colour, "fillOpacity": 1, "fillBelowZoom": cells_from, "weight": 1}
        tag = row["field"] if len(results) <= MOST_TAGS and not detailed else None
        scene.add(row["geometry"], f"{row['field']}: {figure.of(row)}", id=row["fid"], tag=tag, **look)
    by_id = {row["fid"]: row for row in results}
    show_map(scene, "farm_map", lambda event: _open(by_id.get(event.get("id"))))
    show_legend(theme, themes_of(crop)[theme.column][0] if detailed else None)
    hint = t("Click a field on the map or in the table to open it. Click a column's heading to sort by it.")
    write(f"{hint} {t('Cells appear as you zoom in.')}" if cells_from else hint, "hint")


def _table(results: list[Row], crop: str) -> None:
    table, formats = results_table(results, crop, {t("Field"): [row["field"] for row in results]})
    table.insert(len(table.columns) - 1, t("Flown"), [row["date"] for row in results])

    def selected() -> None:
        for row, _ in st.session_state["farm_table"]["selection"]["cells"]:
            _open(results[row])

    options = {"hide_index": True, "column_config": formats, "placeholder": "–"}
    st.dataframe(table, key="farm_table", on_select=selected, selection_mode="single-cell", **options)


def _open(result: Row | None) -> None:
    if result:
        go_to("field", field_id=result["field_id"], flight=result["flight"])

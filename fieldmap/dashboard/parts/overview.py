"""A season's fields on a map and in a table. Either opens a field."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from fieldmap.core.figures import Row
from fieldmap.dashboard.farm import Farm, themes_of
from fieldmap.dashboard.parts.choices import choose_theme, go_to
from fieldmap.dashboard.parts.figures import results_table
from fieldmap.dashboard.parts.layers import farm_scene, zoom_of_cells
from fieldmap.dashboard.parts.maps import show_legend, show_map
from fieldmap.dashboard.parts.words import t, write


def overview_map(farm: Farm, results: Sequence[Row], key: str, cells: bool = False) -> None:
    """It starts with each field in one colour, unless `cells` are asked for or few enough to draw at once."""
    crop = results[0]["crop"]
    offered = themes_of(crop)
    with st.container(horizontal=True, vertical_alignment="center"):
        theme = choose_theme(crop)
        few = not zoom_of_cells(results)
        asked = st.toggle(t("Show cells"), cells or few, f"{key}_cells", persist_state="session")
    cells = asked and theme.column in offered
    by_id = {row["fid"]: row for row in results}
    with st.container(gap="xxsmall"):
        show_legend(theme, offered[theme.column][0] if cells else None)
        for layer, points in offered.values():
            if cells and layer.geometry == "Point":
                show_legend(points, layer)
    show_map(farm_scene(farm, results, theme, cells), key, lambda event: _open(by_id.get(event.get("id"))))
    if cells and not few:
        write(t("Cells appear as you zoom in."), "hint")


def overview_table(results: Sequence[Row], key: str) -> None:
    table, formats = results_table(results)

    def selected() -> None:
        for row, _ in st.session_state[key]["selection"]["cells"]:
            _open(results[row])

    options: dict[str, Any] = {"hide_index": True, "column_config": formats, "placeholder": "–"}
    st.dataframe(table, key=key, on_select=selected, selection_mode="single-cell", **options)
    write(t("Click a field to open it, or a column's heading to sort by it."), "hint")


def _open(result: Row | None) -> None:
    if result:
        go_to("field", field_id=result["field_id"], flight=result["flight"])

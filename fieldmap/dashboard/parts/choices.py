"""Choices that follow the user from page to page, and moving between pages."""

import datetime
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import streamlit as st

from fieldmap import crops
from fieldmap.core.figures import Row
from fieldmap.core.layers import Theme
from fieldmap.dashboard.farm import Farm
from fieldmap.dashboard.parts.words import season_name, t, write

T = TypeVar("T")
MOST_BUTTONS = 4
EARLIEST_DATE = datetime.date(2000, 1, 1)
"""Without one, an empty date input offers only ten years."""


def choose(
    label: str,
    options: Mapping[T, str],
    name: str,
    widget: Callable[..., Any] = st.selectbox,
    forgets: Sequence[str] = (),
    **more: Any,
) -> T:
    """One of the options, each with its text. The choice is `st.session_state[name]`, which outlives the widget.

    A change drops the choices named in `forgets`.
    """
    values, texts = list(options), list(options.values())
    remembered: Any = st.session_state.get(name)
    # A widget's key changes with its texts, or it would keep showing the last language's.
    key = f"{name} {hash((label, *texts))}"
    st.session_state[key] = values.index(remembered) if remembered in options else 0

    def keep() -> None:
        st.session_state[name] = values[st.session_state[key]]
        for other in forgets:
            st.session_state.pop(other, None)

    return values[widget(label, range(len(values)), format_func=texts.__getitem__, key=key, on_change=keep, **more)]


def switch(label: str, options: Mapping[T, str], name: str, shown: bool = False, forgets: Sequence[str] = ()) -> T:
    """The same as a row of buttons. Their texts are read as Markdown, so they must be ours."""
    look = {"required": True, "label_visibility": "visible" if shown else "collapsed", "wrap": True}
    return choose(label, options, name, st.segmented_control, forgets, **look)


def choose_season(farm: Farm) -> tuple[str, str]:
    seasons = {season: season_name(season) for season in farm.seasons}
    if len(seasons) <= MOST_BUTTONS:
        return switch(t("Crop and season"), seasons, "season", forgets=("field_id", "flight"))
    return choose(t("Crop and season"), seasons, "season", forgets=("field_id", "flight"), width=220)


def choose_result(farm: Farm) -> Row:
    """A field and a flight. Until one is chosen, it is the first field of the season last looked at."""
    names = {row["field_id"]: row["field"] for row in sorted(farm.results, key=lambda row: row["field_id"])}
    if st.session_state.get("field_id") not in names:
        season = next((one for one in farm.seasons if one == st.session_state.get("season")), farm.seasons[0])
        first = farm.season(*season)[0]
        st.session_state.update(field_id=first["field_id"], flight=first["flight"])
    field_id = choose(t("Field"), names, "field_id", forgets=("flight",), width=240)
    flights = {row["flight"]: row for row in farm.results if row["field_id"] == field_id}
    return flights[choose(t("Flight"), {name: name for name in flights}, "flight", width=240)]


def choose_theme(crop: str) -> Theme:
    """One of the figures that the crop gives for a whole field."""
    by_column = {theme.column: theme for theme in crops.summary_themes_of(crop)}
    return by_column[switch(t("Layer"), {column: t(theme.title) for column, theme in by_column.items()}, "layer")]


def go_to(page: str, **choices: Any) -> None:
    """Open another page on the next run. It can be a widget's callback."""
    st.session_state.update(choices, next_page=page)


def nothing_yet(text: str) -> None:
    """An empty page says what to do next."""
    write(text, "note")
    st.button(t("Start a survey"), on_click=go_to, args=["survey"], type="primary", icon=":material/arrow_forward:")

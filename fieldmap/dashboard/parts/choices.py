"""Choices that follow the user from page to page, and moving between pages."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import streamlit as st

from fieldmap.dashboard.farm import Farm
from fieldmap.dashboard.parts.words import season_name, t, write

T = TypeVar("T")


def choose(
    label: str, options: Mapping[T, str], name: str, widget: Callable[..., Any] = st.selectbox, **more: Any
) -> T:
    """One of the options, each with its text. The choice is `st.session_state[name]`, which outlives the widget."""
    values, texts = list(options), list(options.values())
    remembered = st.session_state.get(name)
    # A widget's key changes with its texts, or it would keep showing the last language's.
    key = f"{name} {hash((label, *texts))}"
    st.session_state[key] = values.index(remembered) if remembered in options else 0

    def keep() -> None:
        st.session_state[name] = values[st.session_state[key]]

    return values[widget(label, range(len(values)), format_func=texts.__getitem__, key=key, on_change=keep, **more)]


def switch(label: str, options: Mapping[T, str], name: str, shown: bool = False) -> T:
    """The same as a row of buttons. Their texts are read as Markdown, so they must be ours."""
    visibility = "visible" if shown else "collapsed"
    return choose(label, options, name, st.segmented_control, required=True, label_visibility=visibility, wrap=True)


def choose_season(farm: Farm) -> tuple[str, int]:
    seasons = {season: season_name(season) for season in farm.seasons}
    return choose(t("Crop and season"), seasons, "season", width=220)


def go_to(page: str, **choices: Any) -> None:
    """Open another page on the next run. It can be a widget's callback."""
    st.session_state.update(choices, next_page=page)


def nothing_yet(text: str, button: str = "New survey", page: str = "survey") -> None:
    """An empty page says what to do next."""
    write(text, "note")
    st.button(t(button), on_click=go_to, args=[page], type="primary", icon=":material/arrow_forward:")

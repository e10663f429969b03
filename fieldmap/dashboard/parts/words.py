"""Text in this browser's language and units. Names from files go through `write`, never through Markdown."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import streamlit as st

from fieldmap import crops
from fieldmap.core.documents import render
from fieldmap.core.errors import FieldmapError
from fieldmap.core.figures import Units
from fieldmap.core.language import Language, translate, translate_message

Kind = Literal["title", "heading", "plain", "hint", "struck", "note", "warning", "error", "done", "toast"]


def language() -> Language:
    return st.session_state["language"]


def locale() -> tuple[Language, Units]:
    """The last two arguments of the functions in `core.figures`."""
    return language(), st.session_state["units"]


def t(text: str, /, **values: object) -> str:
    return translate(text, language(), **values)


def said(message: str) -> str:
    """A sentence from elsewhere in fieldmap, with its values already filled in."""
    return translate_message(message, language())


def season_name(season: tuple[str, str]) -> str:
    crop, year = season
    return t("{crop} {year}", crop=t(crop).capitalize(), year=year[:4]) + year[4:]


def crop_names() -> dict[str, str]:
    return {name: t(name).capitalize() for name in crops.NAMES}


def html(template: str, /, **values: Any) -> None:
    st.html(render("fieldmap.dashboard", f"{template}.html", language(), **values))


def write(text: str, kind: Kind = "plain") -> None:
    html("text", text=text, kind=kind)


@contextmanager
def title_bar(text: str) -> Iterator[None]:
    """The page's title, with the block's inputs beside it."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.container(key="title"):
            write(text, "title")
        yield


def bullets(lines: Iterable[str]) -> None:
    html("bullets", lines=lines)


def facts(rows: Iterable[Sequence[str]]) -> None:
    """Each row is a label and its values."""
    html("facts", facts=rows)


@contextmanager
def explaining() -> Iterator[None]:
    """Shows an error that the user can put right, in place of the rest of the block."""
    try:
        yield
    except FieldmapError as error:
        write(said(str(error)), "error")
    except OSError as error:
        problem = {"file": error.filename or "", "cause": error.strerror or error}
        write(t("{file} cannot be read or written ({cause}). Check the path and the disk.", **problem), "error")


def done(text: str) -> None:
    """Draw the page afresh after a change, and say what was done."""
    st.session_state.update(done=text, changes=changes() + 1)
    st.rerun()


def changes() -> int:
    """How many this tab has made. In an input's key, it empties the input after each, but not after a mistake."""
    return st.session_state.get("changes", 0)

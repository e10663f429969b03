"""Files in and out of the browser: picking imagery in the data folders, uploads, and progress."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from fieldmap.core.errors import FieldmapError
from fieldmap.core.parallel import Progress
from fieldmap.dashboard.parts.words import changes, said, t, write
from fieldmap.dashboard.site import Site

MOST_LISTED = 2000


def pick_imagery(name: str) -> Path | None:
    """A folder or a GeoTIFF, reached step by step from a card or a data folder. None until one is chosen."""
    site: Site = st.session_state["site"].with_cards()
    top = site.folders[0] if len(site.folders) == 1 else None
    here: Path | None = st.session_state.get(name)
    here = here if here and site.holds(here) and here.exists() else top
    inner, photos = site.contents(here) if here else (list(site.folders), 0)
    key = f"{name} in {here}"

    def move(to: Path | None) -> None:
        st.session_state[name] = to

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            t("Folder or GeoTIFF"),
            inner[:MOST_LISTED],
            None,
            lambda path: path.name if here else str(path),
            key,
            on_change=lambda: move(st.session_state[key]),
            placeholder=t("Open one…") if inner else t("There is nothing more inside"),
            disabled=not inner,
        )
        above = here.parent if here and site.holds(here.parent) else top
        st.button(
            t("Up"), f"{name} up", on_click=move, args=[above], icon=":material/arrow_upward:", disabled=here == top
        )
    if here and (here != top or photos):
        write(t("Chosen: {path}", path=here), "note")
        return here
    folder = st.session_state["site"].folders[0]
    if site.password:
        write(t("Copy the photos from the card into a folder in {folder}, and open it here.", folder=folder), "hint")
    else:
        write(t("Plug the card in, or copy its photos into a folder in {folder}.", folder=folder), "hint")
    st.button(t("Look again"), f"{name} again", icon=":material/refresh:", type="tertiary")
    return None


def upload(label: str, key: str, **options: Any) -> Any:
    """Streamlit's uploader, whose own words are English only: the style sheet shows ours."""
    st.html(f"<style>:root {{ --fm-upload: '{t('Choose a file')}'; }}</style>")
    return st.file_uploader(label, key=f"{key} {changes()}", **options)


@contextmanager
def saved(files: Sequence[UploadedFile]) -> Iterator[list[Path]]:
    """The uploads on disk while the block runs. An error names them as the user does."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        paths = [
            Path(folder, PureWindowsPath(file.name).name.replace(":", "_").strip(". ") or "upload") for file in files
        ]
        for path, file in zip(paths, files, strict=True):
            path.write_bytes(file.getvalue())
        try:
            yield paths
        except FieldmapError as error:
            raise FieldmapError(str(error).replace(str(Path(folder, "_"))[:-1], "")) from error


@contextmanager
def progress_bar() -> Iterator[Progress]:
    place, shown = st.empty(), None

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal shown
        if shown != (shown := (stage, 50 * done // max(total, 1))):
            with place:
                show_progress(stage, done, total)

    progress("Starting", 0, 0)
    try:
        yield progress
    finally:
        place.empty()


def show_progress(stage: str, done: int, total: int) -> None:
    st.progress(min(done / max(total, 1), 1.0), f"{said(stage)} · {done} / {total}" if total else said(stage))

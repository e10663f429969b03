"""Making files in a temporary folder, and handing them to the browser."""

import io
import logging
import tempfile
import threading
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from logging.handlers import BufferingHandler
from pathlib import Path

import streamlit as st

from fieldmap.dashboard.parts.files import progress_bar
from fieldmap.dashboard.parts.words import explaining, said, t, write


@dataclass(frozen=True)
class Download:
    asked: object
    name: str
    content: bytes
    warnings: list[str]


def offer(label: str, work: Callable[..., object], stem: str, asked: object) -> None:
    """A button that calls `work(folder, progress=...)`, then one that downloads its files, zipped if several.

    The download is withdrawn when what was `asked` changes.
    """
    made: Download | None = st.session_state.get("download")
    made = made if made and made.asked == asked else None
    if st.button(label, type="secondary" if made else "primary"):
        with explaining(), tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, _warnings() as warnings:
            with progress_bar() as progress:
                work(Path(folder), progress=progress)
            name, content = _bundle(Path(folder), stem)
            st.session_state["download"] = Download(asked, name, content, [one.getMessage() for one in warnings])
            st.rerun()
    if made:
        for warning in made.warnings:
            write(said(warning), "warning")
        write(t("Ready: {name} ({size} MB)", name=made.name, size=f"{max(len(made.content) / 1e6, 0.1):.1f}"), "done")
        download(t("Download"), made.content, made.name, primary=True)


def download(label: str, content: bytes | Callable[[], str], name: str, primary: bool = False) -> None:
    kind = "primary" if primary else "secondary"
    st.download_button(label, content, name, on_click="ignore", icon=":material/download:", type=kind)  # type: ignore[arg-type]


def _bundle(folder: Path, stem: str) -> tuple[str, bytes]:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    if len(files) == 1:
        return files[0].name, files[0].read_bytes()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in files:
            archive.write(file, file.relative_to(folder))
    return f"{stem}.zip", packed.getvalue()


@contextmanager
def _warnings() -> Iterator[list[logging.LogRecord]]:
    """What this tab's work logs, which a terminal would show."""
    handler, thread = BufferingHandler(1000), threading.get_ident()
    handler.addFilter(lambda record: record.thread == thread and record.levelno >= logging.WARNING)
    logging.getLogger("fieldmap").addHandler(handler)
    try:
        yield handler.buffer
    finally:
        logging.getLogger("fieldmap").removeHandler(handler)

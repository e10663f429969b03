"""Putting an export's files in the user's folder: all of them or none, and never over a store or an open file."""

import os
import re
import shutil
import sqlite3
import uuid
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from fieldmap.core.errors import FieldmapError
from fieldmap.store import schema
from fieldmap.store.tables import ABOUT

_OPEN_MARKS = ("~${}", ".~lock.{}#", "{}-wal", "{}-journal")
"""What Excel, LibreOffice and QGIS put beside a file that they have open."""
_INDEXES = {".shp": (".qix", ".sbn", ".sbx", ".qpj"), ".tif": (".tif.aux.xml", ".tif.ovr")}
"""What GIS programs work out from a file and keep beside it. Beside a new file, they would be wrong."""


def file_stem(*names: object) -> str:
    """Users' names as part of a file's name on any system: only letters, digits and dashes."""
    return "_".join(filter(None, (re.sub(r"\W+", "-", str(name))[:40].strip("-_") for name in names))) or "farm"


@contextmanager
def delivering(out: Path, delivered: list[Path], inputs: Iterable[str | Path]) -> Iterator[Path]:
    """An empty folder. If the block succeeds, its files are moved to `out` and listed in `delivered`."""
    if out.exists() and not out.is_dir():
        raise FieldmapError(f"{out} is a file, not a folder. Give a folder for the export.")
    staging = out / f".fieldmap-{uuid.uuid4().hex[:8]}"
    with _explaining(out):
        (staging / "new").mkdir(parents=True)
        try:
            yield staging / "new"
            names = sorted(path.name for path in (staging / "new").iterdir())
            kept = {os.path.realpath(path) for path in inputs}
            for name in names:
                _check(out / name, kept)
            _swap(names, staging, out)
            delivered += [out / name for name in names]
        finally:
            shutil.rmtree(staging, ignore_errors=True)


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise FieldmapError(
            f"{path} is open or read-only. Close it in Excel or QGIS, or choose another folder."
        ) from error
    except OSError as error:
        raise FieldmapError(
            f"The export to {path} failed: {error.strerror or error}. Choose another folder."
        ) from error


def _check(path: Path, inputs: Collection[str]) -> None:
    if not path.exists():
        return
    if os.path.realpath(path) in inputs:
        raise FieldmapError(f"The export would replace {path}, which is one of its inputs. Choose another folder.")
    for mark in (path.with_name(pattern.format(path.name)) for pattern in _OPEN_MARKS):
        if mark.exists():
            raise FieldmapError(
                f"{path} is open in Excel, QGIS or another program. Close it, or choose another folder. "
                f"If it is not open, delete it and {mark.name}."
            )
    if path.is_dir() or _is_store(path):
        raise FieldmapError(f"The export would replace {path}, which is a farm's store or a folder. Choose another.")
    if not os.access(path, os.W_OK):
        raise FieldmapError(f"{path} is read-only. Choose another folder.")


def _is_store(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as connection:
            return ABOUT.name in schema.table_names(connection)
    except sqlite3.DatabaseError:
        return False


def _swap(names: list[str], staging: Path, out: Path) -> None:
    """The old files step aside first: Windows refuses that for an open one, and then they can all go back."""
    indexes = [Path(name).stem + end for name in names for end in _INDEXES.get(Path(name).suffix, ())]
    moves = [(out / name, staging / name, name) for name in (*names, *indexes) if (out / name).exists()]
    moves += [(staging / "new" / name, out / name, name) for name in names]
    done = []
    try:
        for source, target, name in moves:
            with _explaining(out / name):
                source.replace(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.replace(source)
        raise

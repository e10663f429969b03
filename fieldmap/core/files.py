"""Writing files that are whole or absent."""

import csv
import math
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from fieldmap.core.errors import FieldmapError

T = TypeVar("T")
WAITS_S = (0.02, 0.1, 0.4)


def patiently(act: Callable[[], T]) -> T:
    """Windows refuses a file for a moment while another process, often a virus scanner, reads or replaces it."""
    for wait_s in WAITS_S:
        try:
            return act()
        except PermissionError:
            time.sleep(wait_s)
    return act()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path beside `path`, which takes its place if the block succeeds."""
    partial = path.with_name(f".{uuid.uuid4().hex[:8]}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            patiently(lambda: partial.replace(path))
        finally:
            partial.unlink(missing_ok=True)
    except PermissionError as error:
        raise FieldmapError(
            f"{path} is locked or read-only. Close it in Excel or QGIS, or choose another folder."
        ) from error
    except OSError as error:
        raise FieldmapError(f"{path} cannot be written: {error.strerror or error}. Choose another place.") from error


def printable(path: Path | str) -> str:
    """A file's name as text that can be stored. An archive from another system can leave bytes that are not."""
    return str(path).encode(errors="replace").decode()


def spreadsheet_cell(value: object) -> object:
    """A CSV value that a spreadsheet will not run as a formula. Missing numbers become empty."""
    if isinstance(value, float) and math.isnan(value):
        return None
    if isinstance(value, str) and value.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")):
        return "'" + value
    return value


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """A CSV file that Excel opens with Chinese text intact."""
    if path.suffix.lower() not in (".csv", ".txt"):
        raise FieldmapError(f"{path} is not the name of a CSV file. Give one that ends in .csv.")
    with replacing(path) as partial, partial.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(spreadsheet_cell, columns))
        writer.writerows(map(spreadsheet_cell, row) for row in rows)

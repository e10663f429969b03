"""The rows of a CSV file or a workbook, before anything is known of their meaning."""

import csv
import io
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fieldmap.core.errors import FieldmapError
from fieldmap.core.text import check_file, decode, open_archive

MOST_MB = 30
MOST_UNPACKED_MB = 200
MOST_ROWS = 200_000
MOST_LINES = 1_100_000
"""Empty ones included: Excel may save all the million rows of a sheet."""
MOST_COLUMNS = 500
MOST_CELLS = 5_000_000

Lines = Iterator[tuple[int, list[object]]]
"""Each row with its line number."""


def read_sheets(path: Path) -> Iterator[tuple[Lines, bool]]:
    """The ways to read the file, each with whether it is text: a workbook's visible sheets, or each usual separator."""
    check_file(path, MOST_MB)
    data = path.read_bytes()
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise FieldmapError(f"{path} is an old Excel file, or has a password. Save it as .xlsx or CSV, without one.")
    if data.startswith(b"PK\x03\x04"):
        yield from ((rows, False) for rows in _worksheets(path, data))
        return
    text = decode(data, path).rstrip("\x1a")
    if max(text.count("\n"), text.count("\r")) > MOST_LINES:
        raise too_large(path)
    for separator in "\t;,|":
        yield _split(path, text, separator), True
    yield _split(path, text.replace("，", ",").replace("；", ","), ","), True
    yield _split(path, re.sub(r"[ \t\u3000]+", " ", text), " "), True


def _split(path: Path, text: str, separator: str) -> Lines:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            # An open quote silently swallows the rows below it, which then show as lines with their separators.
            if reader.line_num > line and any(_holds_rows(cell, separator, len(cells)) for cell in cells):
                raise csv.Error
            yield line, list(cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise FieldmapError(f"{path}, line {line}: a quote is not closed, or a value is too long. Fix it.") from error


def _holds_rows(cell: str, separator: str, columns: int) -> bool:
    below = cell.strip().split("\n")[1:]
    return bool(below) and all(line.count(separator) >= max(columns - 1, 1) for line in below if line)


def _worksheets(path: Path, data: bytes) -> Iterator[Lines]:
    import openpyxl

    # openpyxl has no error of its own: a damaged workbook raises whatever its parser met.
    with open_archive(path, MOST_UNPACKED_MB), warnings.catch_warnings(action="ignore"):
        try:
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        except Exception as error:
            raise _damaged(path) from error
    for sheet in sorted(book.worksheets, key=lambda sheet: sheet is not book.active):
        if sheet.sheet_state == "visible":
            yield _cells(path, sheet)


def _cells(path: Path, sheet: Any) -> Lines:
    sheet.reset_dimensions()  # Some programs state a wrong size.
    seen = 0
    try:
        for line, cells in enumerate(sheet.iter_rows(), 1):
            seen += len(cells) + 1
            if seen > 2 * MOST_CELLS or line > MOST_LINES:  # Formatted but empty cells cost time too.
                raise too_large(path)
            yield line, [_shown(cell) for cell in cells[: MOST_COLUMNS + 1]]
    except FieldmapError:
        raise
    except Exception as error:
        raise _damaged(path) from error


def _shown(cell: Any) -> object:
    """A cell that shows 35% holds 0.35. It is read as the same sheet's CSV would be."""
    if isinstance(cell.value, int | float) and cell.number_format.endswith("%"):
        return round(cell.value * 100, 10)
    return cell.value


def too_large(path: Path) -> FieldmapError:
    return FieldmapError(
        f"{path} is over the limit of {MOST_ROWS:,} rows, {MOST_COLUMNS} columns or {MOST_CELLS:,} cells. "
        "Copy what is needed to a new file."
    )


def _damaged(path: Path) -> FieldmapError:
    return FieldmapError(f"{path} is damaged, or is not an Excel workbook. Save it again as .xlsx or CSV.")

"""CSV and XLSX. A row's place is a point inside its shape."""

import datetime
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely
import xlsxwriter

from fieldmap.core.files import write_csv
from fieldmap.core.layers import Column, Rows
from fieldmap.export.job import Job
from fieldmap.export.key import key_table
from fieldmap.export.table import Table
from fieldmap.store.fields import unused_name

SHEET_ROWS = 1_048_575
"""Excel's limit, less the header."""
LONLAT = (
    Column("longitude", "REAL", "Longitude of a point inside the shape, in WGS 84", "°"),
    Column("latitude", "REAL", "Latitude of a point inside the shape, in WGS 84", "°"),
)
PROJECTED = (
    Column("x", "REAL", "Easting or longitude of that point in the chosen CRS"),
    Column("y", "REAL", "Northing or latitude of that point in the chosen CRS"),
    Column("crs", "TEXT", "The chosen CRS"),
)
_STYLES: dict[str, dict[str, Any]] = {
    "header": {"bold": True, "bottom": 1},
    "REAL": {"num_format": "0.0##"},
    "DATE": {"num_format": "yyyy-mm-dd"},
    "TEXT": {"num_format": "@"},  # so that editing a cell does not turn it into a formula
    "°": {"num_format": "0.0######"},
}


def write_csvs(job: Job, tables: Sequence[Table]) -> None:
    for table in _sheets(job, tables):
        write_table(table, job.path(table.layer.name, suffix="csv"))


def write_table(table: Table, path: Path) -> None:
    batches = (zip(*(rows[name] for name in table.names), strict=True) for rows in table.batches())
    write_csv(path, table.names, (row for batch in batches for row in batch))


def write_xlsx(job: Job, tables: Sequence[Table]) -> None:
    with tempfile.TemporaryDirectory(dir=job.folder, ignore_cleanup_errors=True) as scratch:
        book = xlsxwriter.Workbook(job.path("tables", suffix="xlsx"), {"constant_memory": True, "tmpdir": scratch})
        styles = {name: book.add_format(style) for name, style in _STYLES.items()}
        for table in _sheets(job, tables):
            for number, start in enumerate(range(0, table.count, SHEET_ROWS), 1):
                sheet = book.add_worksheet(table.layer.name[:26] + (f" ({number})" if start else ""))
                _fill(sheet, table.part(start, start + SHEET_ROWS), styles)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None  # the OSError behind it


def _fill(sheet: Any, table: Table, styles: dict[str, Any]) -> None:
    columns = table.layer.columns
    writers = {
        "BOOLEAN": sheet.write_boolean,
        "TEXT": sheet.write_string,
        "DATE": lambda row, at, day, style: sheet.write_datetime(row, at, datetime.date.fromisoformat(day), style),
    }
    cells = [(writers.get(c.kind, sheet.write_number), styles.get(c.unit, styles.get(c.kind))) for c in columns]
    for at, column in enumerate(columns):
        sheet.write_string(0, at, column.name, styles["header"])
    row, used = 0, set()
    for rows in table.batches():
        used |= {name for name in table.names if any(value is not None for value in rows[name])}
        for values in zip(*(rows[name] for name in table.names), strict=True):
            row += 1
            for at, (value, (write, style)) in enumerate(zip(values, cells, strict=True)):
                if value is not None:
                    write(row, at, value, style)
    for at, column in enumerate(columns):
        width = max(len(column.name) + 4, 24 if column.kind == "TEXT" else 12)
        sheet.set_column(at, at, width, None, {"hidden": column.name not in used})  # such as other crops' figures
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, row, len(columns) - 1)


def _sheets(job: Job, tables: Sequence[Table]) -> list[Table]:
    flat = [_flatten(job, table) if table.layer.geometry else table for table in tables]
    return [*flat, key_table(flat, job.language)]


def _flatten(job: Job, table: Table) -> Table:
    projection, taken = job.projection, set(table.names)
    added = [*LONLAT, *(PROJECTED if projection.transformer else ())]
    added = [replace(column, name=unused_name(column.name, taken)) for column in added]

    def read(part: slice) -> Rows:
        rows = table.read(part)
        lonlat = shapely.bounds(shapely.point_on_surface(rows["geometry"]))[:, :2]
        numbers = np.hstack([lonlat, projection.points(lonlat)]).T.round(9)
        values = [*np.where(np.isnan(numbers), np.array(None), numbers).tolist(), [projection.name] * len(lonlat)]
        return rows | {column.name: value for column, value in zip(added, values, strict=False)}

    return Table(replace(table.layer, geometry=None, columns=(*table.layer.columns, *added)), table.count, read)

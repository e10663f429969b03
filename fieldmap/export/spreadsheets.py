"""CSV and XLSX. A row's place is a point inside its shape."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import rustpy_xlsxwriter
import shapely

from fieldmap.core.files import write_csv
from fieldmap.core.layers import Column, Rows
from fieldmap.export.arrow import Stream
from fieldmap.export.job import Job
from fieldmap.export.key import key_table
from fieldmap.export.table import Table
from fieldmap.store.fields import unused_name

SHEET_ROWS = 1_048_575
"""Excel's limit, less the header."""
LONGEST_CELL = 32_767
"""Excel's limit is in characters, of which there are no more than bytes."""
LONLAT = (
    Column("longitude", "REAL", "Longitude of a point inside the shape, in WGS 84", "°"),
    Column("latitude", "REAL", "Latitude of a point inside the shape, in WGS 84", "°"),
)
PROJECTED = (
    Column("x", "REAL", "Easting or longitude of that point in the chosen CRS"),
    Column("y", "REAL", "Northing or latitude of that point in the chosen CRS"),
    Column("crs", "TEXT", "The chosen CRS"),
)
_NUMBER_FORMATS = {
    "REAL": "0.0##",
    "DATE": "yyyy-mm-dd",
    "TEXT": "@",  # so that editing a cell does not turn it into a formula
    "°": "0.0######",
}


def write_csvs(job: Job, tables: Sequence[Table]) -> None:
    for table in _sheets(job, tables):
        write_table(table, job.path(table.layer.name, suffix="csv"))


def write_table(table: Table, path: Path) -> None:
    batches = (zip(*(rows[name] for name in table.names), strict=True) for rows in table.batches())
    write_csv(path, table.names, (row for batch in batches for row in batch))


def write_xlsx(job: Job, tables: Sequence[Table]) -> None:
    readers = []
    widths: dict[str, Any] = {}
    formats: dict[str, Any] = {}
    with contextlib.ExitStack() as stack:
        for table in _sheets(job, tables):
            columns = table.layer.columns
            for number, start in enumerate(range(0, table.count, SHEET_ROWS), 1):
                name = table.layer.name[:26] + (f" ({number})" if start else "")
                stream = Stream(table.part(start, start + SHEET_ROWS).cut_texts(LONGEST_CELL), job.projection)
                readers.append((name, stack.enter_context(stream.reading())))
                # A width of 0 hides a column that is known to be empty, such as one of another crop's figures.
                shown = [values.null_count < table.count for values in stream.first.columns]
                widths[name] = [
                    max(len(column.name) + 4, 24 if column.kind == "TEXT" else 12) * float(is_shown)
                    for column, is_shown in zip(columns, shown, strict=True)
                ]
                codes = (_NUMBER_FORMATS.get(c.unit, _NUMBER_FORMATS.get(c.kind, "General")) for c in columns)
                formats[name] = [rustpy_xlsxwriter.Format().set_num_format(code) for code in codes]
        rustpy_xlsxwriter.write_worksheets(
            readers,
            job.path("tables", suffix="xlsx"),
            freeze_panes={"general": {"row": 1}},
            autofilter={"general": True},
            bold_headers=True,
            column_widths=widths,
            column_formats=formats,
        )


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

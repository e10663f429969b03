"""A table as a stream of Arrow batches, which libraries write without a Python call for each value."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow
import shapely

from fieldmap.export.crs import Projection
from fieldmap.export.table import Table

GEOMETRY = "geom"
_TYPES = {"REAL": "float64", "INTEGER": "int64", "BOOLEAN": "bool", "TEXT": "string", "DATE": "date32"}


class Stream:
    """The table is not empty. Its shapes are WKB in the projection."""

    def __init__(self, table: Table, projection: Projection) -> None:
        self._rest = _batches(table, projection)
        self.first = next(self._rest)
        """For a look at the values before any is written."""

    @contextmanager
    def reading(self, schema: Any = None) -> Iterator[Any]:
        """What goes wrong in making a batch, or a Ctrl-C, is raised here: a library would call it its own error."""
        failures: list[BaseException] = []

        def batches() -> Iterator[Any]:
            try:
                yield from itertools.chain([self.first], self._rest)
            except (Exception, KeyboardInterrupt) as error:
                failures.append(error)

        yield pyarrow.RecordBatchReader.from_batches(schema or self.first.schema, batches())
        if failures:
            raise failures[0]


def _batches(table: Table, projection: Projection) -> Iterator[Any]:
    types = {column.name: _TYPES[column.kind] for column in table.layer.columns}
    for rows in table.batches():
        arrays = {
            name: pyarrow.array(rows[name], "string" if kind == "date32" else kind).cast(kind)
            for name, kind in types.items()
        }
        if table.layer.geometry:
            arrays[GEOMETRY] = pyarrow.array(shapely.to_wkb(projection.shapes(rows["geometry"])), "binary")
        yield pyarrow.record_batch(arrays)

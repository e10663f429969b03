"""A layer's rows on their way out, a batch at a time, so that memory does not grow with the layer."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fieldmap.core.figures import Row
from fieldmap.core.layers import Layer, Rows

BATCH = 20_000
"""Under SQLite's limit of 32,766 values in a query."""


@dataclass(frozen=True)
class Table:
    layer: Layer
    count: int
    read: Callable[[slice], Rows]
    """Those rows, by column. Geometry is in longitude and latitude, and dates are ISO text."""

    @classmethod
    def of(cls, layer: Layer, records: Sequence[Row]) -> "Table":
        def read(part: slice) -> Rows:
            rows: Rows = {column.name: [row.get(column.name) for row in records[part]] for column in layer.columns}
            if layer.geometry:
                rows["geometry"] = np.array([row["geometry"] for row in records[part]], object)
            return rows

        return cls(layer, len(records), read)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.layer.columns]

    def batches(self) -> Iterator[Rows]:
        """Booleans, which SQLite keeps as numbers, are `bool` here."""
        flags = [column.name for column in self.layer.columns if column.kind == "BOOLEAN"]
        for start in range(0, self.count, BATCH):
            rows = self.read(slice(start, start + BATCH))
            yield rows | {name: [None if value is None else bool(value) for value in rows[name]] for name in flags}

    def records(self) -> Iterator[dict[str, Any]]:
        for rows in self.batches():
            yield from (dict(zip(rows, values, strict=True)) for values in zip(*rows.values(), strict=True))

    def part(self, start: int, stop: int) -> "Table":
        kept = range(self.count)[start:stop]
        return Table(self.layer, len(kept), lambda part: self.read(slice(kept[part].start, kept[part].stop)))

"""A layer's rows on their way out, a batch at a time, so that memory does not grow with the layer."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fieldmap.core.figures import Row
from fieldmap.core.layers import Layer, Rows

BATCH = 20_000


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

    def cut_texts(self, most_bytes: int, whole: list[tuple[str, int, str, str]] | None = None) -> "Table":
        """With longer texts cut to that size. Each goes into `whole`, after its layer, row number and column."""

        def read(part: slice) -> Rows:
            rows = self.read(part)
            for name in (column.name for column in self.layer.columns if column.kind == "TEXT"):
                for at, text in enumerate(rows[name]):
                    if text and len(text.encode()) > most_bytes:
                        rows[name][at] = cut(text, most_bytes - 3) + "..."
                        if whole is not None:
                            whole.append((self.layer.name, part.start + at, name, text))
            return rows

        return replace(self, read=read)

    def part(self, start: int, stop: int) -> "Table":
        kept = range(self.count)[start:stop]
        return Table(self.layer, len(kept), lambda part: self.read(slice(kept[part].start, kept[part].stop)))


def cut(text: str, size_bytes: int) -> str:
    """The text in that many bytes of UTF-8, with no character cut in two."""
    return text.encode()[:size_bytes].decode(errors="ignore")

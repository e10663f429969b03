"""What every format's writer is given."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from fieldmap.core.figures import Units
from fieldmap.core.language import Language, translate
from fieldmap.core.layers import Rows
from fieldmap.core.parallel import Progress, silent
from fieldmap.export.crs import Projection
from fieldmap.export.folder import file_stem
from fieldmap.export.table import Table

STAGE = "Exporting"
T = TypeVar("T")


@dataclass(frozen=True)
class Job:
    folder: Path
    title: str
    """The farm's name, which begins each file's."""
    projection: Projection
    language: Language = "en"
    units: Units = "ha"
    progress: Progress = silent

    def path(self, *names: object, suffix: str) -> Path:
        return self.folder / f"{file_stem(self.title, *names)}.{suffix}"

    def say(self, text: str, /, **values: Any) -> str:
        return translate(text, self.language, **values)

    def each(self, items: Sequence[T]) -> Iterator[T]:
        for done, item in enumerate(items, 1):
            yield item
            self.progress(STAGE, done, len(items))

    def watched(self, tables: Sequence[Table]) -> list[Table]:
        """The tables, reporting progress as their rows are read."""
        total, done = sum(table.count for table in tables), 0

        def watch(table: Table) -> Table:
            def read(part: slice) -> Rows:
                nonlocal done
                done += len(range(table.count)[part])
                self.progress(STAGE, done, total)
                return table.read(part)

            return replace(table, read=read)

        return [watch(table) for table in tables]

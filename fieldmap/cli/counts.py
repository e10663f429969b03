"""Showing and saving the result of a `count` command."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fieldmap.survey.loose import Counts


def report(counts: "Counts", csv: Path | None, objects: Path | None = None) -> None:
    from fieldmap.cli.output import print_table

    if csv:
        counts.write_counts(csv)
    if objects:
        counts.write_objects(objects)
    columns, rows = counts.table()
    shown = len(columns) if counts.skipped else -1
    print_table(columns[:shown], (row[:shown] for row in rows))

"""What the `count` commands share."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from fieldmap.survey.loose import Counts

FrameOption = Annotated[
    float | None,
    typer.Option(metavar="M", help="Wheat: each photo shows a square sampling frame with this inner side."),
]


def count_and_report(
    count: Callable[..., "Counts"],
    images: Sequence[Path],
    csv: Path | None,
    objects: Path | None = None,
    **options: Any,
) -> None:
    """Call a counting function with those options and a progress bar, then save and print what it gives."""
    from fieldmap.cli.output import print_table, progress_bars

    with progress_bars() as progress:
        counts = count(images, progress=progress, **options)
    if csv:
        counts.write_counts(csv)
    if objects:
        counts.write_objects(objects)
    columns, rows = counts.table()
    shown = len(columns) if counts.skipped else -1
    print_table(columns[:shown], (row[:shown] for row in rows))

"""`fieldmap count ears`."""

from pathlib import Path
from typing import Annotated

import typer

from fieldmap.cli.app import CsvOption, GsdOption, ImagesArgument, MinScoreOption, ModelOption, ObjectsOption, count
from fieldmap.cli.counts import FrameOption, count_and_report


@count.command("ears")
def count_command(
    images: ImagesArgument,
    gsd: GsdOption = None,
    frame: FrameOption = None,
    marked: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            help="Where to write pictures with the ears marked. With --frame, by default marked/ beside the CSV "
            "file or in the current folder.",
        ),
    ] = None,
    model: ModelOption = None,
    csv: CsvOption = None,
    objects: ObjectsOption = None,
    min_score: MinScoreOption = None,
) -> None:
    """Count wheat ears, with a 95% interval for each photo."""
    from fieldmap.survey.count_ears import count_ears

    if frame is not None and marked is None:
        marked = (csv or objects or Path("counts.csv")).parent / "marked"
    options = {"gsd_mm": gsd, "frame_m": frame, "marked": marked, "model": model, "min_score": min_score}
    count_and_report(count_ears, images, csv, objects, **options)
    if marked:
        print(f"Check the marked-up pictures in {marked}")

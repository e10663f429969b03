"""`fieldmap count ears`, `fieldmap train ears` and `fieldmap evaluate ears`."""

from pathlib import Path
from typing import Annotated

import typer

from fieldmap.cli.app import (
    CsvOption,
    GsdOption,
    ImagesArgument,
    MinScoreOption,
    ModelOption,
    ObjectsOption,
    count,
    evaluate,
    train,
)

DataArgument = Annotated[Path, typer.Argument(metavar="FOLDER", help="Holds images/, images.csv and boxes.csv.")]
LabelledGsd = Annotated[float, typer.Option(metavar="MM", min=0.02, help="The ground size of the photos' pixels.")]


@count.command("ears")
def count_command(
    images: ImagesArgument,
    gsd: GsdOption = None,
    model: ModelOption = None,
    csv: CsvOption = None,
    objects: ObjectsOption = None,
    min_score: MinScoreOption = None,
) -> None:
    """Count wheat ears, with a 95% interval for each photo."""
    from fieldmap.cli.counts import report
    from fieldmap.cli.output import progress_bars
    from fieldmap.survey.count_ears import count_ears

    with progress_bars() as progress:
        counts = count_ears(images, gsd_mm=gsd, model=model, min_score=min_score, progress=progress)
    report(counts, csv, objects)


@train.command("ears")
def train_command(
    data: DataArgument,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where to write the model. A run resumes from there.")],
    gsd: LabelledGsd = 0.6,
    model: Annotated[
        str | None, typer.Option(metavar="NAME_OR_PATH", help="Fine-tune this model, such as default.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(metavar="N", min=5, help="Batches to train on: 14,000, or 300 to fine-tune.")
    ] = None,
    credit: Annotated[str, typer.Option(metavar="TEXT", help="Whose data it is, for the model's card.")] = "",
) -> None:
    """Train the wheat ear detector on the split named train."""
    from fieldmap.training.ears.recipe import STEPS, TUNING_STEPS, fine_tune_ears, train_ears

    if model:
        trained = fine_tune_ears(data, out, model, gsd_mm=gsd, steps=steps or TUNING_STEPS, credit=credit)
    else:
        trained = train_ears(data, out, gsd_mm=gsd, steps=steps or STEPS, credit=credit)
    print(f"The model is in {trained.folder}")


@evaluate.command("ears")
def evaluate_command(
    data: DataArgument,
    split: Annotated[str, typer.Option(metavar="NAME", help="Which photos of images.csv to score.")] = "val",
    gsd: LabelledGsd = 0.6,
    model: ModelOption = None,
) -> None:
    """Score an ear detector at several resolutions."""
    from fieldmap.cli.output import print_table
    from fieldmap.training.ears.scores import evaluate_ears

    scores = evaluate_ears(data, split=split, gsd_mm=gsd, model=model)
    print_table(list(scores[0]), (row.values() for row in scores))

"""`fieldmap count hills`, `fieldmap train hills` and `fieldmap evaluate hills`."""

from pathlib import Path
from typing import Annotated, Literal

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
from fieldmap.cli.counts import count_and_report
from fieldmap.cli.training import (
    ClassesOption,
    CreditOption,
    OptionalData,
    OutOption,
    SplitOption,
    StartOption,
    StepsOption,
    data_to_tune_on,
    print_trained,
)

Closeups = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Real rooted hills at 0.4 mm a pixel, with boxes and masks/.")
]
Scenes = Annotated[int, typer.Option(metavar="N", min=2, help="Simulated paddies to score on.")]


@count.command("hills")
def count_command(
    images: ImagesArgument,
    gsd: GsdOption = None,
    model: ModelOption = None,
    csv: CsvOption = None,
    objects: ObjectsOption = None,
    min_score: MinScoreOption = None,
) -> None:
    """Count rice hills, and find the missing, floating and damaged ones."""
    from fieldmap.survey.count_hills import count_hills

    count_and_report(count_hills, images, csv, objects, gsd_mm=gsd, model=model, min_score=min_score)


@train.command("hills")
def train_command(
    out: OutOption,
    data: OptionalData = None,
    model: StartOption = None,
    gsd: GsdOption = None,
    classes: ClassesOption = "",
    steps: StepsOption = None,
    credit: CreditOption = "",
    closeups: Closeups = None,
    method: Annotated[
        Literal["compact", "googlenet", "svm", "perceptron"] | None,
        typer.Option(help="The classifier. By default compact; the others are the papers'."),
    ] = None,
    finder: Annotated[
        Literal["network", "band-pass", "otsu"] | None, typer.Option(help="By default the method's own.")
    ] = None,
    scenes: Scenes = 32,
) -> None:
    """Train or fine-tune the model that finds and classes rice hills."""
    from fieldmap.training.hills.recipe import fine_tune_hills, train_hills

    if model:
        data = data_to_tune_on(data, method=method, finder=finder)
        trained = fine_tune_hills(
            data, out, model, gsd_mm=gsd, classes=classes, closeups=closeups, steps=steps, credit=credit
        )
    else:
        trained = train_hills(
            data,
            out,
            gsd_mm=gsd,
            classes=classes,
            closeups=closeups,
            method=method or "compact",
            finder=finder,
            steps=steps,
            scenes=scenes,
            credit=credit,
        )
    print_trained(trained)


@evaluate.command("hills")
def evaluate_command(
    data: OptionalData = None,
    split: SplitOption = "val",
    model: ModelOption = None,
    gsd: GsdOption = None,
    classes: ClassesOption = "",
    closeups: Closeups = None,
    positions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Real hill positions (frame, x, y), to score the gap finder.")
    ] = None,
    scenes: Scenes = 32,
) -> None:
    """Score a model for rice hills on labelled or simulated paddies."""
    from fieldmap.cli.output import print_table
    from fieldmap.training.hills.scores import evaluate_hills

    tables = evaluate_hills(
        data,
        split=split,
        gsd_mm=gsd,
        classes=classes,
        model=model,
        closeups=closeups,
        positions=positions,
        scenes=scenes,
    )
    for title, rows in tables.items():
        print(f"\n{title}")
        print_table(list(rows[0]), (row.values() for row in rows))

"""`fieldmap count hills`, `fieldmap train hills` and `fieldmap evaluate hills`."""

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

Closeups = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Real rooted hills: holds images/, masks/ and boxes.csv.")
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
    from fieldmap.cli.counts import report
    from fieldmap.cli.output import progress_bars
    from fieldmap.survey.count_hills import count_hills

    with progress_bars() as progress:
        counts = count_hills(images, gsd_mm=gsd, model=model, min_score=min_score, progress=progress)
    report(counts, csv, objects)


@train.command("hills")
def train_command(
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where to write the model. A run resumes from there.")],
    closeups: Closeups = None,
    labels: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Checked hills, from fieldmap labels.")] = None,
    method: Annotated[str, typer.Option(metavar="NAME", help="compact, googlenet, svm or perceptron.")] = "compact",
    finder: Annotated[
        str | None, typer.Option(metavar="NAME", help="network, band-pass or otsu. By default the method's own.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(metavar="N", min=5, help="Batches to train on; for svm and perceptron, hills.")
    ] = None,
    scenes: Scenes = 32,
    credit: Annotated[str, typer.Option(metavar="TEXT", help="Whose close-ups they are, for the model's card.")] = "",
) -> None:
    """Train a model for rice hills on simulated paddies, mixed with real close-ups."""
    from fieldmap.training.hills.recipe import train_hills

    model = train_hills(
        out, closeups, labels=labels, method=method, finder=finder, steps=steps, scenes=scenes, credit=credit
    )
    print(f"The model is in {model.folder}")


@evaluate.command("hills")
def evaluate_command(
    model: ModelOption = None,
    closeups: Closeups = None,
    positions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Real hill positions (frame, x, y), to score the gap finder.")
    ] = None,
    scenes: Scenes = 32,
) -> None:
    """Score a model for rice hills on simulated paddies unlike those it learned from, and on real data."""
    from fieldmap.cli.output import print_table
    from fieldmap.training.hills.scores import evaluate_hills

    for title, rows in evaluate_hills(model, closeups=closeups, positions=positions, scenes=scenes).items():
        print(f"\n{title}")
        print_table(list(rows[0]), (row.values() for row in rows))

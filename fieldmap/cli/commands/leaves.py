"""`fieldmap count leaves`, and `fieldmap train` and `fieldmap evaluate` for leaves and plants."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from fieldmap.cli.app import CsvOption, ImagesArgument, ModelOption, count, evaluate, train

DataArgument = Annotated[Path, typer.Argument(metavar="FOLDER", help="Holds side/counts.csv and side/images/.")]
OutOption = Annotated[Path, typer.Option(metavar="FOLDER", help="Where to write the model. A run resumes from there.")]
ScenesOption = Annotated[int, typer.Option(metavar="N", min=1, help="Simulated fields to score in each condition.")]


@count.command("leaves")
def count_leaves_command(images: ImagesArgument, model: ModelOption = None, csv: CsvOption = None) -> None:
    """Count the leaves of one maize plant in each side view, with a 95% interval."""
    from fieldmap.cli.counts import report
    from fieldmap.cli.output import progress_bars
    from fieldmap.survey.count_leaves import count_leaves

    with progress_bars() as progress:
        counts = count_leaves(images, model=model, progress=progress)
    report(counts, csv)


@train.command("leaves")
def train_leaves_command(
    data: DataArgument,
    out: OutOption,
    method: Annotated[
        Literal["regression", "tips", "leafnet"], typer.Option(help="leafnet is the paper's.")
    ] = "regression",
    steps: Annotated[int | None, typer.Option(metavar="N", min=2, help="Batches to train on.")] = None,
    credit: Annotated[str, typer.Option(metavar="TEXT", help="Whose data it is, for the model's card.")] = "",
) -> None:
    """Train a leaf counter for side views of maize on the split named train."""
    from fieldmap.training.leaves.recipe import train_leaves

    model = train_leaves(data, out, method=method, steps=steps, credit=credit)
    _print_scores("photos of", model.card["scores"])
    print(f"The model is in {model.folder}")


@evaluate.command("leaves")
def evaluate_leaves_command(
    data: DataArgument,
    split: Annotated[str, typer.Option(metavar="NAME", help="Which photos of counts.csv to score.")] = "val",
    model: ModelOption = None,
) -> None:
    """Score a leaf counter on side views of maize."""
    from fieldmap.training.leaves.recipe import evaluate_leaves

    _print_scores("split", {split: evaluate_leaves(data, split=split, model=model)})


@train.command("plants")
def train_plants_command(
    out: OutOption,
    steps: Annotated[int, typer.Option(metavar="N", min=2, help="Batches to train on.")] = 12_000,
    scenes: ScenesOption = 20,
    labels: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Mix in maize from fieldmap labels.")] = None,
) -> None:
    """Train the model that finds maize plants from the air, on simulated fields."""
    from fieldmap.training.plants.recipe import train_plants

    model = train_plants(out, steps=steps, scenes=scenes, labels=labels)
    _print_scores("simulated condition", model.card["scores"])
    print(f"The model is in {model.folder}")


@evaluate.command("plants")
def evaluate_plants_command(model: ModelOption = None, scenes: ScenesOption = 20) -> None:
    """Score the model that finds maize plants from the air, on simulated conditions that it was not trained on."""
    from fieldmap.training.plants.scores import evaluate_plants

    _print_scores("simulated condition", evaluate_plants(model=model, scenes=scenes))


def _print_scores(title: str, scores: dict[str, dict[str, float]]) -> None:
    from fieldmap.cli.output import print_table

    print_table([title, *next(iter(scores.values()))], ([name, *row.values()] for name, row in scores.items()))

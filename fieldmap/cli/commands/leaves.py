"""`fieldmap count leaves`, `fieldmap train leaves` and `fieldmap evaluate leaves`."""

from typing import Annotated, Literal

import typer

from fieldmap.cli.app import CsvOption, ImagesArgument, ModelOption, count, evaluate, train
from fieldmap.cli.counts import count_and_report
from fieldmap.cli.training import (
    ClassesOption,
    CreditOption,
    DataArgument,
    OutOption,
    SplitOption,
    StartOption,
    StepsOption,
    data_to_tune_on,
    print_scores,
    print_trained,
)


@count.command("leaves")
def count_command(images: ImagesArgument, model: ModelOption = None, csv: CsvOption = None) -> None:
    """Count the leaves of one maize plant in each side view."""
    from fieldmap.survey.count_leaves import count_leaves

    count_and_report(count_leaves, images, csv, model=model)


@train.command("leaves")
def train_command(
    data: DataArgument,
    out: OutOption,
    model: StartOption = None,
    classes: ClassesOption = "",
    steps: StepsOption = None,
    credit: CreditOption = "",
    method: Annotated[
        Literal["regression", "tips", "leafnet"] | None,
        typer.Option(help="By default regression. leafnet is the paper's."),
    ] = None,
) -> None:
    """Train or fine-tune a leaf counter for side views of maize."""
    from fieldmap.training.leaves.recipe import fine_tune_leaves, train_leaves

    if model:
        data = data_to_tune_on(data, method=method, steps=steps)
        trained = fine_tune_leaves(data, out, model, classes=classes, credit=credit)
    else:
        trained = train_leaves(data, out, method=method or "regression", classes=classes, steps=steps, credit=credit)
    print_scores("in train", trained.card["scores"])
    print_trained(trained)


@evaluate.command("leaves")
def evaluate_command(
    data: DataArgument, split: SplitOption = "val", model: ModelOption = None, classes: ClassesOption = ""
) -> None:
    """Score a leaf counter on side views of maize."""
    from fieldmap.training.leaves.scores import evaluate_leaves

    print_scores("split", {split: evaluate_leaves(data, split=split, classes=classes, model=model)})

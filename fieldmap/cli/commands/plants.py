"""`fieldmap train plants` and `fieldmap evaluate plants`."""

from typing import Annotated

import typer

from fieldmap.cli.app import GsdOption, ModelOption, evaluate, train
from fieldmap.cli.training import (
    ClassesOption,
    CreditOption,
    OptionalData,
    OutOption,
    SplitOption,
    StartOption,
    StepsOption,
    data_to_tune_on,
    print_scores,
    print_trained,
)

Scenes = Annotated[int, typer.Option(metavar="N", min=1, help="Simulated fields to score in each condition.")]


@train.command("plants")
def train_command(
    out: OutOption,
    data: OptionalData = None,
    model: StartOption = None,
    gsd: GsdOption = None,
    classes: ClassesOption = "",
    steps: StepsOption = None,
    credit: CreditOption = "",
    scenes: Scenes = 20,
) -> None:
    """Train or fine-tune the model that finds maize plants from the air."""
    from fieldmap.training.plants.recipe import fine_tune_plants, train_plants

    if model:
        data = data_to_tune_on(data)
        trained = fine_tune_plants(data, out, model, gsd_mm=gsd, classes=classes, steps=steps, credit=credit)
    else:
        trained = train_plants(data, out, gsd_mm=gsd, classes=classes, steps=steps, scenes=scenes, credit=credit)
        print_scores("simulated condition", trained.card["scores"])
    print_trained(trained)


@evaluate.command("plants")
def evaluate_command(
    data: OptionalData = None,
    split: SplitOption = "val",
    model: ModelOption = None,
    gsd: GsdOption = None,
    classes: ClassesOption = "",
    scenes: Scenes = 20,
) -> None:
    """Score the maize plant finder on labelled or simulated fields."""
    from fieldmap.training.plants.scores import evaluate_plants

    scores = evaluate_plants(data, split=split, gsd_mm=gsd, classes=classes, model=model, scenes=scenes)
    print_scores("split" if data else "simulated condition", scores)

"""`fieldmap train ears` and `fieldmap evaluate ears`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from fieldmap.cli.app import ModelOption, evaluate, train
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

LabelledGsd = Annotated[float, typer.Option(metavar="MM", help="The ground size of the photos' pixels.")]


@train.command("ears")
def train_command(
    data: DataArgument,
    out: OutOption,
    model: StartOption = None,
    gsd: LabelledGsd = 0.6,
    classes: ClassesOption = "",
    steps: StepsOption = None,
    credit: CreditOption = "",
    ground: Annotated[
        list[Path] | None, typer.Option(metavar="FOLDER", help="Photos of ground without wheat. May be repeated.")
    ] = None,
    method: Annotated[
        Literal["wheatnet", "yolox-m", "yolox-small"] | None, typer.Option(help="Train a paper's detector instead.")
    ] = None,
    carafe: Annotated[bool, typer.Option("--carafe", help="YOLOX: upsample with CARAFE.")] = False,
    iaff: Annotated[bool, typer.Option("--iaff", help="YOLOX: fuse features with iAFF.")] = False,
) -> None:
    """Train or fine-tune the wheat ear detector."""
    from fieldmap.training.ears.papers.recipe import train_method
    from fieldmap.training.ears.recipe import fine_tune_ears, train_ears

    if (carafe or iaff) and not method:
        raise typer.BadParameter("They are parts of YOLOX. Give --method too.", param_hint="--carafe and --iaff")
    if model:
        data = data_to_tune_on(data, method=method, ground=ground)
        trained = fine_tune_ears(data, out, model, gsd_mm=gsd, classes=classes, steps=steps, credit=credit)
    elif method:
        if ground:
            raise typer.BadParameter("The papers' detectors do not use it. Leave it out.", param_hint="--ground")
        trained = train_method(
            data, out, method, carafe=carafe, iaff=iaff, gsd_mm=gsd, classes=classes, steps=steps, credit=credit
        )
    else:
        trained = train_ears(data, out, gsd_mm=gsd, classes=classes, ground=ground or (), steps=steps, credit=credit)
    print_trained(trained)


@evaluate.command("ears")
def evaluate_command(
    data: DataArgument,
    split: SplitOption = "val",
    model: ModelOption = None,
    gsd: LabelledGsd = 0.6,
    classes: ClassesOption = "",
) -> None:
    """Score an ear detector at several resolutions."""
    from fieldmap.training.ears.scores import evaluate_ears

    scores = evaluate_ears(data, split=split, gsd_mm=gsd, classes=classes, model=model)
    print_scores("mm/px", {f"{gsd_mm:g}": row for gsd_mm, row in scores.items()})

"""`fieldmap train frames` and `fieldmap evaluate frames`."""

from typing import Annotated

import typer

from fieldmap.cli.app import ModelOption, evaluate, train
from fieldmap.cli.training import CreditOption, DataArgument, OutOption, SplitOption, StepsOption, print_trained


@train.command("frames")
def train_command(data: DataArgument, out: OutOption, steps: StepsOption = None, credit: CreditOption = "") -> None:
    """Train the sampling frame detector on frames drawn into wheat."""
    from fieldmap.training.frames.recipe import STEPS, train_frames

    print_trained(train_frames(data, out, steps=steps or STEPS, credit=credit))


@evaluate.command("frames")
def evaluate_command(
    data: DataArgument,
    split: SplitOption = "val",
    model: ModelOption = None,
    pictures: Annotated[int, typer.Option(metavar="N", min=4, help="How many pictures to draw.")] = 400,
) -> None:
    """Score a sampling frame detector on frames drawn into wheat."""
    from fieldmap.cli.output import print_table
    from fieldmap.training.frames.scores import evaluate_frames

    rows = evaluate_frames(data, split=split, model=model, pictures=pictures)
    print_table(list(rows[0]), (row.values() for row in rows))

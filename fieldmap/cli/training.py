"""What the `train` and `evaluate` commands share."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from fieldmap.models.model import Model

_DATA = "Labelled photos: a folder, or one label file in it. VOC, COCO, YOLO, CVAT, LabelMe, Global Wheat or a table."
DataArgument = Annotated[Path, typer.Argument(metavar="DATA", help=_DATA)]
OptionalData = Annotated[Path | None, typer.Argument(metavar="DATA", help=f"{_DATA} By default simulated ones.")]
OutOption = Annotated[Path, typer.Option(metavar="FOLDER", help="Where to write the model. A run resumes from there.")]
StartOption = Annotated[str | None, typer.Option(metavar="NAME_OR_PATH", help="Fine-tune this model, such as default.")]
StepsOption = Annotated[
    int | None, typer.Option(metavar="N", min=2, help="Batches to train on. By default far fewer to fine-tune.")
]
CreditOption = Annotated[str, typer.Option(metavar="TEXT", help="Whose data it is, for the model's card.")]
SplitOption = Annotated[str, typer.Option(metavar="NAME", help="Which photos to score: val, test, train or all.")]
ClassesOption = Annotated[
    str, typer.Option(metavar="NAME=MEANING,...", help="What the labels' class names mean. none leaves a class out.")
]


def data_to_tune_on(data: Path | None, **fixed: object) -> Path:
    """`fixed` are the options that a model to fine-tune has settled already."""
    if data is None:
        raise typer.BadParameter("Fine-tuning needs labelled photos. Give DATA too.", param_hint="--model")
    for name, value in fixed.items():
        if value is not None:
            raise typer.BadParameter("The model to fine-tune settles this. Leave it out.", param_hint=f"--{name}")
    return data


def print_scores(title: str, scores: Mapping[str, Mapping[str, object]]) -> None:
    from fieldmap.cli.output import print_table

    columns = list(dict.fromkeys(column for row in scores.values() for column in row))
    print_table([title, *columns], ([name, *map(row.get, columns)] for name, row in scores.items()))


def print_trained(model: "Model") -> None:
    if "scores_on_val" in model.card:
        print_scores("on val", model.card["scores_on_val"])
    print(f"The model is in {model.folder}. Give it to --model.")

"""The command groups, and the options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(
    help="Field maps of wheat, rice and maize from drone photos.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
count = typer.Typer(help="Count ears, hills or leaves in loose photos.", no_args_is_help=True)
train = typer.Typer(help="Train a model. Needs the train extra.", no_args_is_help=True)
evaluate = typer.Typer(help="Score a model against labelled photos.", no_args_is_help=True)
app.add_typer(count, name="count")
app.add_typer(train, name="train")
app.add_typer(evaluate, name="evaluate")

StoreArgument = Annotated[Path, typer.Argument(metavar="FARM.gpkg", help="The farm's GeoPackage.")]
ImagesArgument = Annotated[list[Path], typer.Argument(metavar="IMAGE_OR_FOLDER...", help="Photos, or folders of them.")]
ModelOption = Annotated[str | None, typer.Option(metavar="NAME_OR_PATH", help="A shipped model, or a model's folder.")]
GsdOption = Annotated[float | None, typer.Option(metavar="MM", help="The ground size of one pixel.")]
CsvOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Write a row for each photo.")]
ObjectsOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Write a row for each object found.")]
MinScoreOption = Annotated[
    float | None, typer.Option(metavar="S", min=0, max=1, help="List objects from this score. Counts do not change.")
]
InputArgument = Annotated[Path, typer.Argument(metavar="INPUT", help="A folder of photos, or a GeoTIFF orthomosaic.")]
CanopyOption = Annotated[float | None, typer.Option(metavar="M", help="From the soil to the counted surface.")]
PositionsOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Corrected camera positions, such as PPK.")]
TerrainOption = Annotated[Path | None, typer.Option(metavar="FILE", help="A GeoTIFF of the soil's ellipsoidal height.")]
BandsOption = Annotated[str | None, typer.Option(metavar="R,G,B", help="An orthomosaic's colour bands, from 1.")]


def parse_bands(text: str | None) -> tuple[int, ...] | None:
    try:
        return tuple(map(int, text.replace("，", ",").split(","))) if text else None
    except ValueError as error:
        raise typer.BadParameter("Give three band numbers, such as 3,2,1.", param_hint="--bands") from error

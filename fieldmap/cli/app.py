"""The command groups, and the options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from fieldmap import __version__

USUAL_ORDER = (
    *("demo", "plan", "inspect", "run", "dashboard", "calibrate", "replant", "export", "rollup"),
    *("count", "drought", "labels", "train", "evaluate"),
)


class _Commands(TyperGroup):
    """Lists the commands in the order of their use, and then any others."""

    def list_commands(self, ctx: Any) -> list[str]:
        return [name for name in dict.fromkeys([*USUAL_ORDER, *self.commands]) if name in self.commands]

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for command in self.commands.values():  # a long summary is wrapped, not cut off
            command.short_help = (command.help or "").partition(". ")[0].partition("\n")[0].rstrip(".") + "."
        super().format_commands(ctx, formatter)


app = typer.Typer(
    cls=_Commands,
    help="Field maps of wheat, rice and maize from drone photos. Try: fieldmap demo",
    context_settings={"max_content_width": 120, "help_option_names": ["-h", "--help"]},
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
count = typer.Typer(help="Count ears, hills or leaves in loose photos.", cls=_Commands, no_args_is_help=True)
train = typer.Typer(help="Train a model on your own labels, with the train extra.", cls=_Commands, no_args_is_help=True)
evaluate = typer.Typer(help="Score a model against labelled photos.", cls=_Commands, no_args_is_help=True)
app.add_typer(count, name="count")
app.add_typer(train, name="train")
app.add_typer(evaluate, name="evaluate")

StoreArgument = Annotated[Path, typer.Argument(metavar="FARM.gpkg", help="The farm's GeoPackage.")]
ImagesArgument = Annotated[list[Path], typer.Argument(metavar="IMAGE_OR_FOLDER", help="Photos, or folders of them.")]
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


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"fieldmap {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Typer takes the options that come before a command from a function's arguments."""


def parse_bands(text: str | None) -> tuple[int, ...] | None:
    try:
        return tuple(map(int, text.replace("，", ",").split(","))) if text else None
    except ValueError as error:
        raise typer.BadParameter("Give three band numbers, such as 3,2,1.", param_hint="--bands") from error

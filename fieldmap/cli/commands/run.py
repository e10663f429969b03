"""`fieldmap run`."""

from pathlib import Path
from typing import Annotated

import typer

from fieldmap.cli.app import (
    BandsOption,
    CanopyOption,
    InputArgument,
    ModelOption,
    PositionsOption,
    TerrainOption,
    app,
    parse_bands,
)
from fieldmap.cli.counts import FrameOption


def _number(metavar: str, text: str) -> typer.models.OptionInfo:
    return typer.Option(metavar=metavar, help=text)


@app.command()
def run(
    imagery: InputArgument,
    out: Annotated[Path, typer.Option(metavar="FARM.gpkg", help="The GeoPackage to create or add to.")],
    fields: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Field boundaries. By default the store's, or the flown area.")
    ] = None,
    crop: Annotated[str | None, typer.Option(metavar="wheat|rice|maize", help="By default each field's own.")] = None,
    flight: Annotated[str | None, typer.Option(metavar="NAME", help="By default the date and the folder.")] = None,
    date: Annotated[
        str | None,
        typer.Option("--date", metavar="DATE", help="The day flown: an orthomosaic's, or one of a card's several."),
    ] = None,
    cell: Annotated[float | None, _number("M", "Side of a map cell. By default it suits the field.")] = None,
    canopy_height: CanopyOption = None,
    margin: Annotated[float, _number("M", "Leave out this much inside each boundary, such as a bund.")] = 0,
    frame: FrameOption = None,
    seasons: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of each field's crop and settings.")
    ] = None,
    positions: PositionsOption = None,
    terrain: TerrainOption = None,
    bands: BandsOption = None,
    model: ModelOption = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to count on.")] = None,
    variety: Annotated[str | None, typer.Option(metavar="NAME", help="The variety.")] = None,
    ear_mass: Annotated[float | None, _number("G", "Wheat: harvested grain per ear.")] = None,
    grains_per_ear: Annotated[float | None, _number("N", "Wheat: with --kernel-mass, in place of --ear-mass.")] = None,
    kernel_mass: Annotated[float | None, _number("G_PER_1000", "Wheat: mass of a thousand kernels.")] = None,
    row_spacing: Annotated[float | None, _number("M", "Rice: between rows. By default it is measured.")] = None,
    hill_spacing: Annotated[float | None, _number("M", "Rice: between hills. By default it is measured.")] = None,
    all_hills: Annotated[
        bool, typer.Option("--all-hills", help="Rice: store every hill, not only the faults.")
    ] = False,
    transplanted: Annotated[str | None, typer.Option(metavar="DATE", help="Rice: the day of transplanting.")] = None,
    miss_limit: Annotated[float | None, _number("PCT", "Rice: the most missing hills allowed.")] = None,
    floating_limit: Annotated[float | None, _number("PCT", "Rice: the most floating hills allowed.")] = None,
    damaged_limit: Annotated[float | None, _number("PCT", "Rice: the most damaged hills allowed.")] = None,
    sown: Annotated[str | None, typer.Option(metavar="DATE", help="Maize: the day of sowing.")] = None,
    weather: Annotated[Path | None, typer.Option(metavar="FILE", help="Maize: daily temperatures.")] = None,
    base_temperature: Annotated[float | None, _number("C", "Maize: no growth below this. By default 8.")] = None,
    ceiling_temperature: Annotated[
        float | None, _number("C", "Maize: no faster growth above this. By default 34.")
    ] = None,
    warmth_to_emerge: Annotated[
        float | None, _number("CD", "Maize: °C·d from sowing to the first leaf tip. By default 75.")
    ] = None,
    phyllochron: Annotated[float | None, _number("CD", "Maize: °C·d between leaf tips. By default 44.5.")] = None,
    reference: Annotated[Path | None, typer.Option(metavar="FILE", help="Maize: a well-watered area.")] = None,
) -> None:
    """Analyse a flight and add it to the farm's GeoPackage."""
    from fieldmap.cli.output import progress_bars
    from fieldmap.cli.results import print_result
    from fieldmap.core.values import parse_date
    from fieldmap.survey.run import run

    with progress_bars() as progress:
        result = run(
            imagery,
            out,
            fields=fields,
            crop=crop,
            flight=flight,
            date=parse_date(date) if date else None,
            cell_m=cell,
            canopy_m=canopy_height,
            margin_m=margin,
            frame_m=frame,
            model=model,
            scheduler=scheduler,
            seasons=seasons,
            positions=positions,
            terrain=terrain,
            bands=parse_bands(bands),
            progress=progress,
            variety=variety,
            ear_mass=ear_mass,
            grains_per_ear=grains_per_ear,
            kernel_mass=kernel_mass,
            row_spacing=row_spacing,
            hill_spacing=hill_spacing,
            all_hills=all_hills,
            transplanted=transplanted,
            miss_limit=miss_limit,
            floating_limit=floating_limit,
            damaged_limit=damaged_limit,
            sown=sown,
            weather=weather,
            base_temperature=base_temperature,
            ceiling_temperature=ceiling_temperature,
            warmth_to_emerge=warmth_to_emerge,
            phyllochron=phyllochron,
            reference=reference,
        )
    print_result(result)

"""`fieldmap inspect`."""

from pathlib import Path
from typing import Annotated

import typer

from fieldmap.cli.app import (
    BandsOption,
    CanopyOption,
    CsvOption,
    InputArgument,
    ModelOption,
    PositionsOption,
    TerrainOption,
    app,
    parse_bands,
)


@app.command()
def inspect(
    imagery: InputArgument,
    crop: Annotated[str | None, typer.Option(metavar="wheat|rice|maize", help="By default, bare ground.")] = None,
    fields: Annotated[Path | None, typer.Option(metavar="FILE", help="Boundaries, to check their coverage.")] = None,
    csv: CsvOption = None,
    canopy_height: CanopyOption = None,
    positions: PositionsOption = None,
    terrain: TerrainOption = None,
    bands: BandsOption = None,
    model: ModelOption = None,
) -> None:
    """Check in seconds whether a flight will do, and which photos to retake."""
    from fieldmap.cli.output import progress_bars
    from fieldmap.cli.results import print_inspection
    from fieldmap.fields.boundaries import read_fields
    from fieldmap.imagery.aids import Aids
    from fieldmap.survey.inspect import inspect

    aids, boundaries = Aids(positions, terrain, parse_bands(bands)), read_fields(fields) if fields else []
    with progress_bars() as progress:
        found = inspect(
            imagery, crop=crop, fields=boundaries, canopy_m=canopy_height, model=model, aids=aids, progress=progress
        )
    if csv:
        found.write_csv(csv)
    print_inspection(found)

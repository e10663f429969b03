"""`fieldmap export`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from fieldmap.cli.app import StoreArgument, app

Format = Literal["gpkg", "shp", "geojson", "kml", "kmz", "geotiff", "csv", "xlsx", "pdf", "html"]
OutOption = Annotated[Path, Option(metavar="FOLDER", help="Where the files go.")]
CrsOption = Annotated[
    str | None, Option("--crs", metavar="CRS", help="Such as EPSG:4548, cgcs2000, cgcs2000-gk (its zone here) or utm.")
]
LanguageOption = Annotated[Literal["en", "zh"], Option(help="The language of reports, legends and column keys.")]


@app.command()
def export(
    store: StoreArgument,
    format: Annotated[Format, Option(case_sensitive=False, help="The kind of files.")],
    out: OutOption,
    flight: Annotated[list[str] | None, Option(metavar="NAME", help="Only this flight. Can be repeated.")] = None,
    field: Annotated[list[str] | None, Option(metavar="NAME", help="Only this field. Can be repeated.")] = None,
    layer: Annotated[list[str] | None, Option(metavar="NAME", help="Only this layer. Can be repeated.")] = None,
    crs: CrsOption = None,
    language: LanguageOption = "en",
    units: Annotated[
        Literal["ha", "mu"] | None, Option(help="Units in reports and legends: ha in English, mu in Chinese.")
    ] = None,
) -> None:
    """Write results as GIS layers, spreadsheets, a PDF report or an HTML map."""
    from fieldmap.cli.output import progress_bars
    from fieldmap.export import export

    with progress_bars() as progress:
        files = export.export(
            store,
            format,
            out,
            flights=flight or (),
            fields=field or (),
            layers=layer or (),
            crs=crs,
            language=language,
            units=units,
            progress=progress,
        )
    print(*files, sep="\n")

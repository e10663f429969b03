"""`fieldmap rollup`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fieldmap.cli.app import app
from fieldmap.cli.commands.export import CrsOption, LanguageOption, OutOption


@app.command()
def rollup(
    stores: Annotated[list[Path], Argument(metavar="FARM.gpkg...", help="Stores, their exports, or folders of them.")],
    out: OutOption,
    season: Annotated[int | None, Option(metavar="YEAR", help="Only this year's flights.")] = None,
    crs: CrsOption = None,
    language: LanguageOption = "en",
) -> None:
    """Join many farms' results into one table and one layer, counting each field once a season."""
    from fieldmap import crops
    from fieldmap.cli.output import print_table, progress_bars
    from fieldmap.core.figures import estimates, format_area, format_figure
    from fieldmap.export.rollup import roll_up
    from fieldmap.export.wording import INTERVALS, marks

    with progress_bars() as progress:
        result = roll_up(stores, out, season=season, crs=crs, language=language, progress=progress)
    for total in result.totals:
        print(f"\n{total['season']} {total['crop']}: {total['fields']} with figures, {format_area(total['area_m2'])}")
        columns = [column for column in estimates(crops.summary_of(total["crop"])) if total[column.name] is not None]
        print_table(["figure", "all fields"], ([c.name, format_figure(total, c.name, c.unit)] for c in columns))
        print(INTERVALS, *marks(total, "en"))
    print("", *result.files, sep="\n")

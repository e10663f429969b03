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
    from fieldmap.cli.output import print_table, progress_bars
    from fieldmap.core.language import translate
    from fieldmap.export.rollup import roll_up
    from fieldmap.export.wording import INTERVALS

    with progress_bars() as progress:
        result = roll_up(stores, out, season=season, crs=crs, language=language, progress=progress)
    for facts in result.summary:
        print_table([facts["title"], ""], facts["figures"])
        print(facts["about"], *facts["marks"], "", sep="\n")
    print(translate(INTERVALS, language), "", *result.files, sep="\n")

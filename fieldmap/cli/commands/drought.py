"""`fieldmap drought`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from fieldmap.cli.app import ModelOption, app


@app.command()
def drought(
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="Columns plant, date, group, and leaves or photo.")],
    out: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Write the plot and the tables there.")] = None,
    control: Annotated[str | None, typer.Option(metavar="GROUP", help="The watered group, unless WW or CK.")] = None,
    since: Annotated[str | None, typer.Option(metavar="DATE", help="Fit rates from the day the deficit began.")] = None,
    model: ModelOption = None,
    language: Annotated[Literal["en", "zh"], typer.Option(help="The language of the plot.")] = "en",
) -> None:
    """Compare how fast maize leaves appear in the groups of a pot trial."""
    from fieldmap.cli.output import print_table, progress_bars
    from fieldmap.core.values import parse_date
    from fieldmap.survey.trial import analyse_trial

    began = parse_date(since) if since else None
    with progress_bars() as progress:
        growth = analyse_trial(table, control=control, since=began, model=model, progress=progress)

    def shown(row: dict[str, float], name: str, digits: int) -> str | None:
        value, low, high = (f"{row[name + end]:z.{digits}f}" for end in ("", "_low", "_high"))
        return None if value == "nan" else value if low == "nan" else f"{value} ({low} to {high})"

    print_table(
        ["group", "date", "plants", "leaves", f"leaves behind {growth.control}", "stress"],
        (
            [
                row["group"],
                row["date"].date(),
                row["plants"],
                shown(row, "leaves", 2),
                shown(row, "leaf_lag", 2),
                row["stress"],
            ]
            for row in growth.dates.to_dict("records")
        ),
    )
    print()
    print_table(
        ["group", "plants", "leaves/day", f"slower than {growth.control} by"],
        (
            [row["group"], row["plants"], shown(row, "leaf_rate", 3), shown(row, "rate_loss", 3)]
            for row in growth.rates.to_dict("records")
        ),
    )
    for note in growth.notes:
        typer.echo(note, err=True)
    if out:
        from fieldmap.crops.maize.trial.files import write_growth

        print("\nWrote", ", ".join(map(str, write_growth(growth, out, language))))
    else:
        typer.echo("Give --out FOLDER for the plot and the tables.", err=True)

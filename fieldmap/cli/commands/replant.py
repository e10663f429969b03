"""`fieldmap replant`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Option

from fieldmap.cli.app import StoreArgument, app

if TYPE_CHECKING:
    from fieldmap.core.language import Language
    from fieldmap.planning.replant import Plan


def _number(text: str, metavar: str = "N") -> Any:
    return Option(metavar=metavar, help=text)


@app.command()
def replant(
    store: StoreArgument,
    out: Annotated[Path | None, Option(metavar="FOLDER", help="Write the sheets, GPX, KML and CSV.")] = None,
    transplanted: Annotated[str | None, Option(metavar="DATE", help="For all fields. By default each one's.")] = None,
    start: Annotated[str | None, Option(metavar="DATE", help="The first working day: today.")] = None,
    days: Annotated[int | None, _number("Working days: all up to the last deadline.")] = None,
    day_off: Annotated[list[str] | None, Option(metavar="DATE", help="No work that day. Can be repeated.")] = None,
    trays: Annotated[float | None, _number("Trays in stock now: no limit.")] = None,
    field: Annotated[list[str] | None, Option(metavar="NAME", help="Only this field. Can be repeated.")] = None,
    flight: Annotated[str | None, Option(metavar="NAME", help="By default each field's newest.")] = None,
    crews: Annotated[int | None, _number("Crews: 2.")] = None,
    people: Annotated[int | None, _number("People in a crew: 2.")] = None,
    hours_per_day: Annotated[float | None, _number("Working hours a day: 8.", "H")] = None,
    hills_per_hour: Annotated[float | None, _number("Hills that one person plants in an hour: 600.")] = None,
    search_m2_per_hour: Annotated[float | None, _number("Ground that one person searches: 600.", "M2")] = None,
    hills_per_tray: Annotated[float | None, _number("Hills from one tray: 500.")] = None,
    wade_km_h: Annotated[float | None, _number("Speed through the mud: 1.", "KM_H")] = None,
    travel_km_h: Annotated[float | None, _number("Speed along bunds and roads: 4.", "KM_H")] = None,
    worth_m2_per_hour: Annotated[float | None, _number("What an hour of one person must save: 8.", "M2")] = None,
    window_days: Annotated[int | None, _number("From transplanting to the deadline: 7.")] = None,
    machine: Annotated[bool | None, Option("--machine/--no-machine", help="Whether one can come back: yes.")] = None,
    machine_pct: Annotated[float | None, _number("Redo by machine from this share of gaps: 50.", "PCT")] = None,
    machine_m2: Annotated[float | None, _number("The least ground for a machine: 50.", "M2")] = None,
    machine_m2_per_hour: Annotated[float | None, _number("Ground that a machine redoes: 1500.", "M2")] = None,
    done: Annotated[list[str] | None, Option(metavar="CODES|DATE", help="Tick off zones, or a day's zones.")] = None,
    undo: Annotated[list[str] | None, Option(metavar="CODES|DATE", help="Take ticks back.")] = None,
    show: Annotated[bool, Option("--show", help="Show or write the current plan, and make no new one.")] = False,
    language: Annotated[Literal["en", "zh"], Option(help="The language of the sheets and directions.")] = "en",
) -> None:
    """Plan who replants which rice, and when.

    Crews, rates and machine settings stay as in the store's last plan until you change them.
    --done and --undo keep the current plan; plan again afterwards to share out what is left.
    """
    options = dict(locals())
    from fieldmap.core.errors import FieldmapError
    from fieldmap.core.values import parse_date
    from fieldmap.planning import replant as api

    given = {name: options[name] for name in (*api.NUMBERS, "machine", "flight") if options[name] is not None}
    given |= {name: parse_date(options[name]) for name in ("start", "transplanted") if options[name] is not None}
    given |= {"days_off": tuple(map(parse_date, day_off))} if day_off else {}
    given |= {"fields": tuple(field)} if field else {}
    if not (done or undo or show):
        plan = api.make_plan(store, replace(api.last_settings(store).lasting(), **given), language)
    elif given or (done and undo):
        raise FieldmapError("Give --done, --undo or --show on its own. To change settings, plan again afterwards.")
    else:
        plan = _current(store)
        if done:
            typer.echo(f"Zones ticked off: {api.tick(store, _codes(plan, done))}", err=True)
        if undo:
            typer.echo(f"Ticks taken back: {api.untick(store, _codes(plan, undo))}", err=True)
        plan = _current(store)
    written = api.write_files(plan, out, language) if out else None
    _print(plan, language)
    typer.echo(f"\nThe sheets are {written}" if written else "\nAdd --out FOLDER to write the sheets.", err=True)


def _current(store: Path) -> "Plan":
    from fieldmap.core.errors import FieldmapError
    from fieldmap.planning.replant import read_plan

    plan = read_plan(store)
    if plan is None:
        raise FieldmapError(f"{store} has no replanting plan. Make one first, without --done, --undo or --show.")
    return plan


def _codes(plan: "Plan", given: Sequence[str]) -> list[str]:
    """Codes begin with a letter, and dates with a digit."""
    from fieldmap.core.errors import FieldmapError
    from fieldmap.core.values import parse_date, tidy

    codes = []
    for word in tidy(" ".join(given)).replace(",", " ").replace("、", " ").split():
        found = list(plan.zones["zone"][plan.zones["day"] == str(parse_date(word))]) if word[0].isdigit() else [word]
        if not found:
            raise FieldmapError(f"The current plan has no work on {word}. Give one of its days, or zones' codes.")
        codes += found
    return codes


def _print(plan: "Plan", language: "Language") -> None:
    from fieldmap.cli.output import print_table
    from fieldmap.core.language import translate
    from fieldmap.planning.replant import amount

    rows = [
        (
            *(shift.day, shift.crew, ", ".join(shift.zones["field"].unique()), len(shift.zones)),
            *(amount(shift.zones, "hills"), amount(shift.zones, "trays"), f"{shift.zones['end_h'].max():.1f}"),
            *(amount(shift.zones, "open_m2"), shift.zones["done"].sum()),
        )
        for shift in plan.shifts()
    ]
    if rows:
        headers = ("Day", "Crew", "Paddies", "Zones", "Hills", "Trays", "Hours", "Open m²", "Done")
        print_table([translate(header, language) for header in headers], rows)
        typer.echo()
    typer.echo("\n".join(f"- {line}" for line in plan.notes(language)))

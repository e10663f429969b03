"""`fieldmap plan`."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from fieldmap.cli.app import app


@app.command()
def plan(
    fields: Annotated[Path, Option(metavar="FILE", help="The fields' boundaries.")],
    crop: Annotated[str, Option(metavar="wheat|rice|maize", help="The crop to survey.")],
    camera: Annotated[str, Option(metavar="NAME", help="Such as m3e, m3e-tele, m3m, p4rtk, p1-35 or mini3pro.")],
    out: Annotated[Path | None, Option(metavar="FOLDER", help="Write the missions and the settings card.")] = None,
    field: Annotated[list[str] | None, Option(metavar="NAME", help="Only this field. Can be repeated.")] = None,
    pattern: Annotated[
        Literal["cover", "sample"] | None, Option(help="Wheat is sampled by default, and rice and maize are covered.")
    ] = None,
    precision: Annotated[
        float | None, Option(metavar="PCT", help="A sample's 95% margin: 5% of the mean, or 1 point of rice's rates.")
    ] = None,
    variation: Annotated[
        float | None, Option(metavar="PCT", help="The standard deviation between photos: 15%, or 3 points for rice.")
    ] = None,
    gsd: Annotated[float | None, Option(metavar="MM", help="A pixel's size: wheat 1.3, rice 5, maize 3.")] = None,
    low_gsd: Annotated[float | None, Option(metavar="MM", help="A pixel's size in rice's low samples: 1.")] = None,
    canopy_height: Annotated[float | None, Option(metavar="M", help="The crop's height above the soil.")] = None,
    setback: Annotated[float, Option(metavar="M", help="Keep this far from edges and holes when low.")] = 5,
    transit_height: Annotated[float, Option(metavar="M", help="Cross edges and holes at this height.")] = 30,
    battery_minutes: Annotated[float | None, Option(metavar="MIN", help="Flying time to use of a battery.")] = None,
    join: Annotated[bool, Option("--join", help="Fly neighbouring fields, all on one level, in one mission.")] = False,
    m350: Annotated[bool, Option("--m350", help="The P1 is on a Matrice 350, not a 300.")] = False,
    model: Annotated[
        str | None, Option(metavar="NAME_OR_PATH", help="Keep within this model's limits of resolution and blur.")
    ] = None,
    language: Annotated[Literal["en", "zh"], Option(help="The language of the settings card.")] = "en",
) -> None:
    """Plan a flight: height, shutter speed, waypoints, photos and batteries."""
    from fieldmap.cli.output import print_table
    from fieldmap.fields.boundaries import read_fields
    from fieldmap.planning.flight.card import make_card
    from fieldmap.planning.flight.files import write_plan
    from fieldmap.planning.flight.plan import choose_fields, plan_flight
    from fieldmap.planning.flight.request import Request

    request = Request(
        crop=crop,
        camera=camera,
        pattern=pattern,
        gsd=gsd,
        low_gsd=low_gsd,
        precision=precision,
        variation=variation,
        canopy_height=canopy_height,
        setback=setback,
        transit_height=transit_height,
        battery_minutes=battery_minutes,
        join=join,
        m350=m350,
        model=model,
    )
    planned = plan_flight(choose_fields(read_fields(fields), field or []), request)
    written = write_plan(planned, out, language) if out else None
    card = make_card(planned, language)
    print_table(card.headers, card.settings)
    typer.echo("\n".join(["", card.total, "", *(f"- {line}" for line in card.advice)]))
    typer.echo(
        f"\nThe settings card is {written}" if written else "\nAdd --out FOLDER to write the missions.", err=True
    )

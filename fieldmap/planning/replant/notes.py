"""A plan in a few sentences."""

from typing import TYPE_CHECKING, Any

import numpy as np

from fieldmap.core.figures import DASH
from fieldmap.core.language import Language, translate
from fieldmap.planning.replant.layers import ENDS

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

    from fieldmap.planning.replant.plan import Plan

OUTDATED = "The rice results or earlier ticks have changed since this plan was made. Plan again."
REPLAY = "Every deadline has passed. This is the plan as it would have been from {day}, after the flight."
NO_ZONES = "No ground is worth walking to."
AMOUNTS = {
    "planned": "By hand, {days}: {amounts}, {hours} crew-hours of work and {travel:,.1f} of travel.",
    "machine": (
        "Better redone by machine: {amounts}, {hours} machine-hours. These trays are not taken from the stock."
    ),
    "no_time": "No time before the deadline: {amounts}. That needs {hours} more crew-hours, and travel.",
    "no_trays": "No trays left: {amounts}.",
    "late": "Past the deadline: {amounts}.",
    "done": "Ticked off as done: {amounts}.",
}
ZONES = "{zones:,} zones, {hills} hills, {trays} trays, {open_m2} m² of open ground"
ONE_ZONE = "1 zone, {hills} hills, {trays} trays, {open_m2} m² of open ground"
CREWS = (
    "Crews: {crews}. People in each: {people}. Working hours a day: {hours:g}. "
    "One person plants {rate:,.0f} hills an hour, and a tray gives {tray:,.0f}."
)
SCATTERED = (
    "Outside the zones, {open_m2:,.0f} m² stays open: those gaps are too scattered to repay the walk. "
    "Neighbours close single gaps."
)
INTERPOLATED = (
    "Zones that come from interpolated rates, not from gaps that were seen: {count:,} of {zones:,}. "
    "Their places and amounts are estimates."
)
INTERVALS = "Brackets hold 95% intervals, which take the work rates and the hills from a tray as given."
UNVERIFIED = "The gaps were found by a model that is unverified on real drone photos. Check the first zones on foot."
ABOUT_FIELDS = {
    "undated": (
        "No transplanting date is known for {fields}. "
        "The deadline counts from the flight, so the true one is earlier: give the date."
    ),
    "sampled": "Only samples were seen of {fields}. Blocked rows and small patches between them are not in the plan.",
    "corrected": "The hills, trays and hours of {fields} are corrected by the sample that was checked.",
    "grazed": "The photos cover only part of {fields}. The rest has no zones, and row numbers assume 30 cm rows.",
    "unjudged": "Nothing could be judged in {fields}, so no zones were looked for there.",
}
FIELDS_NAMED = 5


def notes(plan: "Plan", language: Language) -> list[str]:
    zones, done, facts, outdated, settings = plan.zones, plan.done, plan.facts, plan.outdated, plan.settings
    lines = []

    def say(text: str, **values: object) -> None:
        lines.append(translate(text, language, **values))

    if outdated:
        say(OUTDATED)
    elif zones.empty:
        say(NO_ZONES)
    if facts["replay"]:
        say(REPLAY, day=facts["replay"])
    for status, text in AMOUNTS.items():
        part = zones[(zones["status"] == status) & ~zones["done"]]
        if status == "done" and len(done):
            say(text, amounts=_amounts(done, language))
        elif len(part):
            first, last = part["day"].iloc[[0, -1]]
            days = first if first == last else translate("{low} to {high}", language, low=first, high=last)
            hours = amount(part, "hours")
            say(text, amounts=_amounts(part, language), hours=hours, travel=part["travel_h"].sum(), days=days)
    if not outdated and (scattered_m2 := facts["open_m2"] - zones["open_m2"].sum()) >= 1:
        say(SCATTERED, open_m2=scattered_m2)
    rates = {"hours": settings.hours_per_day, "rate": settings.hills_per_hour, "tray": settings.hills_per_tray}
    say(CREWS, crews=settings.crews, people=settings.people, **rates)
    if len(zones):
        say(INTERVALS)
    if not zones["measured"].all():
        say(INTERPOLATED, count=(~zones["measured"]).sum(), zones=len(zones))
    for fact, text in ABOUT_FIELDS.items():
        if names := facts[fact]:
            more = f" (+{len(names) - FIELDS_NAMED})" * (len(names) > FIELDS_NAMED)
            say(text, fields=("、" if language == "zh" else ", ").join(names[:FIELDS_NAMED]) + more)
    if facts["unverified"]:
        say(UNVERIFIED)
    return lines


def amount(zones: Any, name: str) -> str:
    """One zone's hills, trays, hours or open_m2, or the sum of a frame of zones, as "120 (85–160)"."""
    digits = int(name in ("trays", "hours"))
    value, low, high = (f"{np.sum(zones[name + end]):,.{digits}f}" for end in ENDS)
    return value if low == high else f"{value} ({low}{DASH}{high})"


def _amounts(zones: "GeoDataFrame", language: Language) -> str:
    sums = {name: amount(zones, name) for name in ("hills", "trays", "open_m2")}
    return translate(ONE_ZONE if len(zones) == 1 else ZONES, language, zones=len(zones), **sums)

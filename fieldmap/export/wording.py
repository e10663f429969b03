"""What the reports, the maps and the dashboard say of a field's results."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from fieldmap import crops
from fieldmap.core.figures import Row, estimates, format_area, format_figure, how_sure, label, largest_cause, remedy
from fieldmap.core.language import Language, translate, translate_message
from fieldmap.core.layers import Column
from fieldmap.export.job import Job
from fieldmap.store.totals import AMOUNTS, totals

MARKS = {
    "unverified": "Unverified: rests on a model never scored on real photos.",
    "yield_assumed": "The yield rests on an assumed ear mass.",
}
SHORT_MARKS = {"unverified": "unverified", "yield_assumed": "assumed ear mass"}
VERDICTS = {
    "within": "Within the {limit}% limit",
    "over": "Over the {limit}% limit",
    "unclear": "Could be either side of the {limit}% limit",
}
SCALE_SOURCES = {
    "parallax": "Overlapping photos",
    "laser": "The laser range",
    "terrain": "The terrain model",
    "takeoff": "The take-off height",
    "usual": "The crop's usual height",
    "frame": "The sampling frame",
    "orthomosaic": "The orthomosaic",
}
INTERPOLATED = "Interpolated, not photographed."
TOGETHER = "All fields together"
OVERLAPPING = "Left out of these totals, since other fields cover the same ground: {fields}"
INTERVALS = "Brackets hold 95% intervals."


def marks(row: Row, language: Language) -> list[str]:
    """The warnings that must go wherever the row's figures go."""
    texts = [text for name, text in MARKS.items() if row.get(name)]
    if row.get("measured") is not None and not row["measured"]:
        texts.append(INTERPOLATED)
    return [translate(text, language) for text in texts]


def share_seen(row: Row) -> str:
    """How much of its area was photographed."""
    share = min(row["observed_m2"] / (row["area_m2"] or 1), 1)
    return f"{share:.1%}" if share < 0.02 else f"{share:.0%}"


def figures(job: Job, row: Row, columns: Sequence[Column]) -> list[tuple[str, str]]:
    """The name and the value of each estimate that the row has."""
    return [
        (label(column, job.language), format_figure(row, column.name, column.unit, job.language, job.units))
        for column in estimates(columns)
        if row.get(column.name) is not None
    ]


def headline(job: Job, row: Row, crop: str) -> str:
    """How sure the crop's most important figure is, and what would make it surer."""
    for theme in crops.summary_themes_of(crop):
        if sentence := how_sure(row, theme.column, theme.unit, job.language, job.units):
            advice = remedy(largest_cause(row, theme.column) or "", job.language)
            return job.say("{name}: {value}", name=job.say(theme.title), value=f"{sentence} {advice}".strip())
    return ""


def limits(job: Job, row: Row, columns: Sequence[Column]) -> Iterator[dict[str, str]]:
    """Each `X_verdict` column judges `X_pct` against `X_limit_pct`."""
    by_name = {column.name: column for column in columns}
    for rate in (name.removesuffix("_verdict") for name in by_name if name.endswith("_verdict")):
        if verdict := row.get(f"{rate}_verdict"):
            yield {
                "name": label(by_name[f"{rate}_pct"], job.language),
                "verdict": verdict,
                "text": job.say(VERDICTS[verdict], limit=f"{row[f'{rate}_limit_pct']:g}"),
            }


def field_facts(job: Job, row: Row) -> dict[str, Any]:
    """All that a page or a popup says of a row of `field_summary`."""
    columns = crops.summary_of(row["crop"])
    about = [
        job.say(row["crop"]).capitalize(),
        row["variety"],
        row["date"],
        format_area(row["area_m2"], job.language, job.units),
        job.say("{share} photographed and counted", share=share_seen(row)),
    ]
    return {
        "field": row["field"],
        "about": " · ".join(filter(None, about)),
        "figures": figures(job, row, columns),
        "sure": headline(job, row, row["crop"]),
        "limits": list(limits(job, row, columns)),
        # A note says the rest itself.
        "marks": marks({"unverified": row["unverified"]} if row["note"] else row, job.language),
        "note": translate_message(row["note"] or "", job.language),
    }


def season_facts(job: Job, rows: Sequence[Row]) -> Iterator[dict[str, Any]]:
    """The totals of each crop and season, the latest first. `rows` has one result for each field and season."""
    by_crop = sorted({(row["crop"], row["season"]) for row in rows})
    for crop, season in sorted(by_crop, key=lambda key: key[1], reverse=True):
        own = [row for row in rows if (row["season"], row["crop"]) == (season, crop)]
        columns = crops.summary_of(crop)
        total = totals(own, columns)
        columns = tuple(replace(c, description=TOGETHER) if c.unit in AMOUNTS else c for c in columns)
        area = format_area(total["area_m2"], job.language, job.units)
        yield {
            "crop": crop,
            "rows": own,
            "title": job.say("{crop}, {season}", crop=job.say(crop).capitalize(), season=season),
            "about": job.say(
                "Fields with figures: {count} of {all}, covering {area}", count=total["fields"], all=len(own), area=area
            ),
            "figures": figures(job, total, columns),
            "sure": headline(job, total, crop),
            "limits": [],
            "marks": marks(total, job.language),
            "note": job.say(OVERLAPPING, fields=", ".join(total["overlapping"])) if total["overlapping"] else "",
        }

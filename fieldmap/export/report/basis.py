"""What a field's figures rest on, for the foot of its page."""

import json
import statistics
from collections.abc import Iterator, Sequence

import shapely

from fieldmap import crops
from fieldmap.core.figures import CAUSES, Row, budget_of, estimates, format_figure, label
from fieldmap.core.layers import Column
from fieldmap.export import wording
from fieldmap.export.job import Job
from fieldmap.export.selection import Selection
from fieldmap.store.tables import PHOTOS

MOST_DOUBTS = 3


def basis(job: Job, selection: Selection, summary: Row) -> list[str]:
    made = selection.made_by(summary)
    pairs = [
        (job.say("Flight"), summary["flight"]),
        *_photos(job, selection, summary),
        *_details(job, summary, crops.summary_of(summary["crop"]), json.loads(made["settings"])),
        (job.say("Patches checked by a person"), summary.get("checks") or 0),
        *_doubts(job, summary),
        (job.say("Side of a map cell"), f"{made['cell_m']:g} {job.say('m')}"),
        (job.say("Model"), " ".join(word[:12] for word in made["model"].rsplit(" ", 1))),
        (job.say("Analysed"), f"{made['made_at'][:10]}, fieldmap {made['version']}"),
    ]
    return [job.say("{name}: {value}", name=name, value=value) for name, value in pairs]


def _photos(job: Job, selection: Selection, summary: Row) -> Iterator[tuple[str, str]]:
    area, columns = summary["geometry"], ["geometry", "gsd_mm", "height_source"]
    if area is None:
        return
    near = selection.store.records(PHOTOS.name, columns, area.bounds, flight=summary["flight"], status="used")
    photos = [photo for photo in near if shapely.intersects(photo["geometry"], area)]
    if photos:
        sizes = sorted(photo["gsd_mm"] for photo in photos)
        size = "–".join(dict.fromkeys(f"{gsd_mm:.1f}" for gsd_mm in (sizes[0], sizes[-1])))
        yield job.say("Images"), job.say("{count}, at {size} mm a pixel", count=len(photos), size=size)
        source = statistics.mode(photo["height_source"] for photo in photos)
        yield job.say("Scale from"), job.say(wording.SCALE_SOURCES.get(source, source))


def _doubts(job: Job, summary: Row) -> Iterator[tuple[str, str]]:
    """The largest standard errors of the crop's most important figure."""
    theme = crops.summary_themes_of(summary["crop"])[0]
    for cause, sd in sorted(budget_of(summary, theme.column).items(), key=lambda term: -term[1])[:MOST_DOUBTS]:
        name = job.say("Standard error ({cause})", cause=job.say(CAUSES.get(cause, cause)))
        yield name, format_figure({"sd": float(sd)}, "sd", theme.unit, job.language, job.units)


def _details(job: Job, summary: Row, columns: Sequence[Column], settings: Row) -> Iterator[tuple[str, str]]:
    """The summary's values that are shown nowhere else, and the user's settings that it does not repeat."""
    shown = {column.name + end for column in estimates(columns) for end in ("", "_low", "_high")} | set(wording.MARKS)
    if not summary.get("checks"):  # calibration has a note of its own
        shown |= {column.name for column in columns if column.name.endswith("_raw")}
    for column in columns:
        value = summary.get(column.name)
        if value is not None and column.name not in shown and not column.name.endswith(("_verdict", "_limit_pct")):
            number = column.kind in ("REAL", "INTEGER")
            text = format_figure(summary, column.name, column.unit, job.language) if number else job.say(str(value))
            yield label(column, job.language), text
    for setting in crops.get_crop(summary["crop"]).settings:
        value = settings.get(setting.name)
        repeated = any(column.name.startswith(setting.name) for column in columns) or setting.name == "variety"
        if value is not None and not repeated and not isinstance(value, bool):
            yield job.say(setting.title), f"{value:g} {job.say(setting.unit)}" if isinstance(value, float) else value

"""The report: a farm summary, then a page for each field and season. Typst sets it from `report.typ`.

All text reaches Typst as JSON data, so none of it can be read as markup.
"""

import datetime
import json
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import shapely
import typst
from noto_cjk_sans_otc import FONT_PATH

from fieldmap import crops
from fieldmap.core import themes
from fieldmap.core.figures import DASH, Row, format_area, format_figure, shown_unit
from fieldmap.core.layers import Theme
from fieldmap.export import wording
from fieldmap.export.cells import frame_of, is_grid, load_cells
from fieldmap.export.job import Job
from fieldmap.export.report.basis import basis
from fieldmap.export.report.picture import Picture
from fieldmap.export.report.samples import choose_samples
from fieldmap.export.selection import Selection, key_of
from fieldmap.imagery.frame import Frame
from fieldmap.store.totals import one_per_season

TEXTS = {
    "report": "Field report",
    "north": "N",
    "intervals": wording.INTERVALS,
    "totals": "Each field counts once a season, by its latest flight with figures. Errors that fields share do not "
    "average out.",
    "samples": "Sample photos",
    "basis": "Assumptions and method",
}
FARM_MAP_HEIGHT, FIELD_MAP_HEIGHT = 800, 900
MOST_NUMBERED = 80
"""More fields' numbers than this would hide the farm's map."""


def write_pdf(job: Job, selection: Selection) -> None:
    with tempfile.TemporaryDirectory(dir=job.folder) as scratch:
        folder = Path(scratch)
        seasons = list(wording.season_facts(job, one_per_season(selection.summaries)))
        rows = [(number, row) for season in seasons for number, row in enumerate(season["rows"], 1)]
        report = {
            "title": job.title,
            "date": datetime.date.today().isoformat(),
            "language": job.language,
            "texts": {name: job.say(text) for name, text in TEXTS.items()},
            "seasons": [_season(job, season, folder / f"farm{at}.svg") for at, season in enumerate(seasons)],
            "fields": [
                _field(job, selection, row, folder / f"field{at}.svg") | {"number": number}
                for at, (number, row) in enumerate(job.each(rows))
            ],
        }
        (folder / "report.json").write_text(json.dumps(report), "utf-8")
        template = Path(shutil.copy(Path(__file__).with_name("report.typ"), folder))
        job.path("report", suffix="pdf").write_bytes(typst.compile(template, font_paths=[Path(str(FONT_PATH)).parent]))


def _season(job: Job, season: dict[str, Any], picture_path: Path) -> dict[str, Any]:
    rows: Sequence[Row] = season.pop("rows")
    shown, columns = crops.summary_themes_of(season["crop"]), crops.summary_of(season["crop"])
    table = []
    for row in rows:
        verdicts = [limit["verdict"] for limit in wording.limits(job, row, columns)]
        remarks = [job.say("over a limit")] * ("over" in verdicts)
        remarks += [job.say(word) for name, word in wording.SHORT_MARKS.items() if row.get(name)]
        figures = [_bare_figure(job, row, theme) for theme in shown]
        area = format_area(row["area_m2"], job.language, job.units)
        table.append([row["field"], row["date"] or DASH, area, *figures, ", ".join(remarks)])
    titles = (themes.legend_title(theme, job.language, job.units) for theme in shown)
    header = [job.say("Field"), job.say("Date"), job.say("Area"), *titles, ""]
    return season | {"header": header, "table": table, "map": _farm_map(job, rows, shown[0], picture_path)}


def _bare_figure(job: Job, row: Row, theme: Theme) -> str:
    """Without its unit, which heads the column."""
    _, unit = shown_unit(theme.unit, job.language, job.units)
    return format_figure(row, theme.column, theme.unit, job.language, job.units).replace(f" {unit}", "")


def _farm_map(job: Job, rows: Sequence[Row], theme: Theme, path: Path) -> dict[str, Any] | None:
    lonlat = np.array([row["geometry"] for row in rows], object)
    there = ~shapely.is_missing(lonlat)
    if not there.any():
        return None
    areas = Frame.around(shapely.get_coordinates(lonlat)).project(lonlat)
    picture = Picture(areas, FARM_MAP_HEIGHT)
    picture.paint_shapes(areas, theme, [row[theme.column] for row in rows])
    picture.outline(areas)
    numbered = there.all() and len(rows) <= MOST_NUMBERED
    centres = shapely.get_coordinates(shapely.point_on_surface(areas)) if numbered else np.empty(0)
    return picture.save(path, centres) | _legend(job, theme) | {"numbering": "1"}


def _field(job: Job, selection: Selection, summary: Row, path: Path) -> dict[str, Any]:
    page = wording.field_facts(job, summary)
    page.update(basis=basis(job, selection, summary), map=None, samples=[])
    if summary["geometry"] is None:  # all of the field is left out
        return page
    samples = choose_samples(selection.store, summary)
    for at, sample in enumerate(samples):
        sample.image.save(photo := path.with_suffix(f".{at}.jpg"), quality=80)
        width = job.say("{width} m across", width=f"{sample.width_m:.2g}")
        page["samples"].append({"image": photo.name, "caption": width})
    frame = frame_of(selection, summary)
    area = frame.project(summary["geometry"])
    picture = Picture(area, FIELD_MAP_HEIGHT)
    legend = _paint(job, selection, summary, picture, area)
    picture.outline(area)
    centres = shapely.get_coordinates([frame.project(sample.centre) for sample in samples])
    return page | {"map": picture.save(path, centres) | legend | {"numbering": "A"}}


def _paint(job: Job, selection: Selection, summary: Row, picture: Picture, area: shapely.Geometry) -> dict[str, Any]:
    """The first chosen layer that the field has, or else the whole field in one colour. Returns the legend."""
    tables = (selection.part(layer, summary) for layer in selection.results if layer.themes)
    table = next((table for table in tables if table.count), None)
    if table is None:
        theme = crops.summary_themes_of(summary["crop"])[0]
        picture.paint_shapes(np.array([area], object), theme, [summary[theme.column]])
        return _legend(job, theme)
    theme, hatched = table.layer.themes[0], False
    if is_grid(table.layer):
        cells = load_cells(selection, table, summary)
        picture.paint_cells(cells, theme, area)
        hatched = not cells.values["measured"].all()
    else:
        rows = selection.store.rows(table.layer.name, ["geometry", theme.column], **key_of(summary))
        picture.paint_shapes(frame_of(selection, summary).project(rows["geometry"]), theme, rows[theme.column])
    return _legend(job, theme, hatched) | {"caption": job.say(table.layer.description)}


def _legend(job: Job, theme: Theme, hatched: bool = False) -> dict[str, Any]:
    return {
        "title": themes.legend_title(theme, job.language, job.units),
        "legend": themes.legend(theme, job.language, job.units),
        "hatched": job.say(themes.INTERPOLATED_LABEL) if hatched else None,
        "caption": None,
    }

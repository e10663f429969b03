"""A map in one file, with Leaflet and its data inside. Cells travel as grids, which keeps a large farm small."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import shapely

from fieldmap import crops
from fieldmap.core import leaflet, themes
from fieldmap.core.arrays import Array
from fieldmap.core.documents import render
from fieldmap.core.figures import Row, shown_unit
from fieldmap.core.layers import Layer, Theme
from fieldmap.export import wording
from fieldmap.export.cells import frame_of, is_grid, legend_places, load_cells
from fieldmap.export.job import Job
from fieldmap.export.selection import SUMMARY, Selection
from fieldmap.export.table import Table
from fieldmap.imagery.frame import Frame
from fieldmap.store.totals import one_per_season, preference

_ANCHORS_M = np.array([[0, 0], [100, 0], [0, 100]])
"""Three points of a field's frame, from which the page works out where to draw all the others."""
_FLAGS = ("measured", *wording.MARKS)


def write_html(job: Job, selection: Selection) -> None:
    summaries = sorted((row for row in selection.summaries if row["geometry"] is not None), key=preference)
    views: dict[str, dict[str, Any]] = {}
    results = []
    for summary in job.each(summaries):
        frame = frame_of(selection, summary)
        parts = {}
        for layer, part in _parts(job, selection, summary, frame):
            parts[layer.name] = part
            for theme in layer.themes:
                views.setdefault(f"{layer.name}.{theme.column}", _view(job, layer, theme))
        results.append(
            {
                "flight": summary["flight"],
                "fieldId": summary["field_id"],
                "field": summary["field"],
                "anchors": frame.lonlat(_ANCHORS_M)[:, ::-1].tolist(),
                "label": shapely.get_coordinates(summary["geometry"].point_on_surface())[0, ::-1].tolist(),
                "bounds": np.reshape(summary["geometry"].bounds, (2, 2))[:, ::-1].tolist(),
                "outline": _rings(frame.project(summary["geometry"])),
                "parts": parts,
            }
        )
    texts = {name: job.say(text) for name, text in (wording.MARKS | {"interpolated": wording.INTERPOLATED}).items()}
    page = render(
        str(__package__),
        "map.html",
        job.language,
        title=job.title,
        leaflet=leaflet,
        flights=list(dict.fromkeys(row["flight"] for row in reversed(summaries))),
        seasons=list(wording.season_facts(job, one_per_season(selection.summaries))),
        fields=[wording.field_facts(job, row) for row in summaries],
        data={"views": sorted(views.values(), key=lambda v: v["layer"] == SUMMARY), "results": results, "texts": texts},
        hatched=themes.INTERPOLATED_LABEL,
        intervals=wording.INTERVALS,
    )
    job.path("map", suffix="html").write_text(page, "utf-8")


def _view(job: Job, layer: Layer, theme: Theme) -> dict[str, Any]:
    title = themes.legend_title(theme, job.language, job.units)
    return {
        "layer": layer.name,
        "column": theme.column,
        "title": job.say("{name}, whole field", name=title) if layer.name == SUMMARY else title,
        "legend": themes.legend(theme, job.language, job.units),
    }


def _parts(job: Job, selection: Selection, summary: Row, frame: Frame) -> Iterator[tuple[Layer, dict[str, Any]]]:
    """What there is to draw of one flight over one field, in metres from the field's origin."""
    tables = [selection.part(layer, summary) for layer in selection.results]
    if any(layer.name == SUMMARY for layer in selection.layers):
        whole = Layer(SUMMARY, "", "MultiPolygon", (), crops.summary_themes_of(summary["crop"]))
        tables.append(Table(whole, 1, lambda _: {name: [value] for name, value in summary.items()}))
    for table in (table for table in tables if table.count and table.layer.themes):
        layer = table.layer
        if is_grid(layer):
            cells = load_cells(selection, table, summary)
            inside = cells.index[cells.index >= 0]
            classes = {theme.column: cells.spread(cells.classes(theme), -1).ravel() for theme in layer.themes}
            values = {name: column[inside] for name, column in cells.values.items()}
            shape = {"grid": {"width": cells.index.shape[1], "transform": cells.transform[:6]}}
            yield layer, shape | _columns(job, layer.themes, classes, values)
        else:
            yield layer, _shapes(job, table, frame)


def _shapes(job: Job, table: Table, frame: Frame) -> dict[str, Any]:
    layer, shapes = table.layer, []
    wanted = {*_FLAGS, *(theme.column + end for theme in layer.themes for end in ("", "_low", "_high"))}
    values: dict[str, list[Any]] = {}
    for rows in table.batches():
        geometries = frame.project(rows["geometry"])
        if layer.geometry == "Point":
            shapes += shapely.bounds(geometries)[:, :2].round(2).ravel().tolist()
        else:
            shapes += map(_rings, geometries)
        for name in wanted.intersection(rows):
            values.setdefault(name, []).extend(rows[name])
    classes = {theme.column: legend_places(theme, values[theme.column]) for theme in layer.themes}
    return {"points" if layer.geometry == "Point" else "shapes": shapes} | _columns(job, layer.themes, classes, values)


def _columns(
    job: Job, shown: Sequence[Theme], classes: Mapping[str, Array], values: Mapping[str, Any]
) -> dict[str, Any]:
    """A letter for each class ("@" outside the field), a digit for each flag, and numbers between commas."""
    numbers = {}
    for theme in (theme for theme in shown if not theme.categories):
        factor, _ = shown_unit(theme.unit, job.language, job.units)
        for name in (theme.column + end for end in ("", "_low", "_high") if theme.column + end in values):
            column = (np.array(values[name], float) * factor).tolist()
            numbers[name] = ",".join("" if math.isnan(v) else f"{v:.0f}" if v >= 100 else f"{v:.3g}" for v in column)
    return {
        "classes": {name: _letters(places, "A") for name, places in classes.items()},
        "flags": {name: _letters(np.array(values[name], float) > 0, "0") for name in _FLAGS if name in values},
        "numbers": numbers,
    }


def _letters(numbers: Array, first: str) -> str:
    return (numbers + ord(first)).astype(np.uint8).tobytes().decode("ascii")


def _rings(polygons: shapely.Geometry) -> list[list[list[float]]]:
    return [shapely.get_coordinates(ring).round(2).tolist() for ring in shapely.get_rings(shapely.get_parts(polygons))]

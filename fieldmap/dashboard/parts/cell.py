"""The cell that was clicked: its numbers, and the photo behind it."""

import functools
from collections.abc import Iterator

import shapely
import streamlit as st

from fieldmap import crops
from fieldmap.core import figures
from fieldmap.core.figures import Row
from fieldmap.core.layers import MEASURED, RESULT_KEY, Layer
from fieldmap.dashboard.farm import Farm
from fieldmap.dashboard.parts.maps import Event, show_legend
from fieldmap.dashboard.parts.words import facts, locale, t, write
from fieldmap.store.opening import reading
from fieldmap.survey.closeup import Closeup, closeup

REACH_PX, FARTHEST_M = 10, 0.15
"""A click this near to a point means that point."""


def rows_at(farm: Farm, result: Row, click: Event) -> dict[Layer, Row]:
    """The row of each of the crop's layers at the click, cells first."""
    point, frame = shapely.Point(click["lon"], click["lat"]), farm.field(result["field_id"]).frame
    found: dict[Layer, Row] = {}
    key = {"flight": result["flight"], "field_id": result["field_id"]}
    with reading(farm.path) as store:
        for layer in sorted(crops.layers_of(result["crop"]), key=lambda layer: layer.geometry == "Point"):
            reach_m = min(REACH_PX * click["pixel_m"], FARTHEST_M) if layer.geometry == "Point" else 1e-6
            around = frame.unproject(frame.project(point).buffer(reach_m))
            near = [
                row for row in store.records(layer.name, (), around.bounds, **key) if row["geometry"].intersects(around)
            ]
            if near:
                found[layer] = min(near, key=lambda row: row["geometry"].distance(point))
    return found


def show_cell(farm: Farm, result: Row, rows: dict[Layer, Row], click: Event) -> None:
    cell = next(iter(rows.values()))
    facts(dict(fact for layer, row in rows.items() for fact in _facts(layer, row)).items())
    picture = _closeup(farm, result["flight"], result["crop"], cell["geometry"], click["lon"], click["lat"])
    if picture is None:
        return write(t("No photo covers this cell, so its figures come from the photos around it."), "note")
    st.image(picture.image, channels="BGR", width="stretch", output_format="JPEG", alt=t("The photo behind the cell"))
    for layer in crops.layers_of(result["crop"]):
        for theme in layer.themes if layer.geometry == "Point" else ():
            show_legend(theme, layer)
    told = {"found": picture.found, "side": f"{picture.side_m:.1f}", "photos": ", ".join(picture.photos)}
    write(t("{found} ringed in this view, which is {side} m wide. From {photos}.", **told), "hint")
    if not picture.sharp:
        write(
            t(
                "The photo is no longer where it was analysed, so this is its thumbnail. "
                "Plug the card in to see it sharp."
            ),
            "warning",
        )


def _facts(layer: Layer, row: Row) -> Iterator[tuple[str, str]]:
    for theme in layer.themes:
        value = row[theme.column]
        named = theme.categories and value
        yield t(theme.title), t(value) if named else figures.format_figure(row, theme.column, theme.unit, *locale())
    if MEASURED in layer.columns:
        for column in layer.columns:
            if column.kind == "INTEGER" and column not in RESULT_KEY and row[column.name] is not None:
                yield figures.label(column, locale()[0]), str(row[column.name])
        yield t("Source"), t("Photographed") if row[MEASURED.name] else t("Interpolated")


def _closeup(farm: Farm, flight: str, crop: str, cell: shapely.Geometry, lon: float, lat: float) -> Closeup | None:
    """A thumbnail is not kept, since the card may come back."""
    picture = _cached(farm, flight, crop, cell, lon, lat)
    if picture and not picture.sharp:
        _cached.cache_clear()
    return picture


@functools.lru_cache(maxsize=8)
def _cached(farm: Farm, flight: str, crop: str, cell: shapely.Geometry, lon: float, lat: float) -> Closeup | None:
    return closeup(farm.path, flight, crop, cell, shapely.Point(lon, lat))

"""Putting results on a map."""

import math
from collections.abc import Sequence

from fieldmap.core import themes
from fieldmap.core.figures import Row
from fieldmap.core.layers import Layer, Theme
from fieldmap.dashboard.farm import Farm, themes_of
from fieldmap.dashboard.parts.choices import switch
from fieldmap.dashboard.parts.figures import Figure
from fieldmap.dashboard.parts.maps import Scene
from fieldmap.dashboard.parts.words import t
from fieldmap.dashboard.tiles.tile import zoom_for

PHOTOS = "photos"
MOST_TAGS = 12
"""More fields than this are named only under the pointer."""
CELLS_AT_ONCE = 50_000
CELLS_ON_SCREEN = 20_000
"""A farm with more than the first shows its cells only at zooms where a screen holds at most about the second."""
SCREEN_PX = 1000 * 600
POINTS_FROM_M = 0.06
"""Points appear over cells when a pixel is this small."""


def zoom_of_cells(results: Sequence[Row]) -> int:
    """The least zoom at which the cells of these results are drawn."""
    cells = sum(row["area_m2"] / row["cell_m"] ** 2 for row in results)
    if cells <= CELLS_AT_ONCE:
        return 0
    cell_m2 = sum(row["area_m2"] for row in results) / cells
    return math.ceil(zoom_for(math.sqrt(CELLS_ON_SCREEN * cell_m2 / SCREEN_PX), _latitude(results)))


def add_points(scene: Scene, farm: Farm, results: Sequence[Row], **asked: object) -> list[tuple[Layer, Theme]]:
    """The crop's single plants, for whoever zooms in far enough. Returns the layers that were added."""
    points = [(layer, theme) for layer, theme in themes_of(results[0]["crop"]).values() if layer.geometry == "Point"]
    for _, theme in points:
        scene.add_tiles("layer", farm, round(zoom_for(POINTS_FROM_M, _latitude(results))), column=theme.column, **asked)
    return points


def _latitude(results: Sequence[Row]) -> float:
    return next((row["geometry"].bounds[1] for row in results if row["geometry"] is not None), 0)


def choose_layer(crop: str) -> str:
    """A column of one of the crop's layers, or `PHOTOS`."""
    titles = {column: t(theme.title) for column, (_, theme) in themes_of(crop).items()}
    return switch(t("Layer"), titles | {PHOTOS: t("Photos")}, "layer")


def result_scene(farm: Farm, result: Row, column: str) -> tuple[Scene, list[tuple[Layer, Theme]]]:
    """One flight over one field, and what its legend must explain."""
    boundary, offered = farm.field(result["field_id"]).field.boundary, themes_of(result["crop"])
    scene, legends = Scene([boundary]), [offered[column]] if column in offered else []
    covers_ground = legends and legends[0][0].geometry != "Point"
    if not covers_ground:
        scene.add_tiles("photos", farm, result=result["fid"])
    if legends:
        scene.add_tiles("layer", farm, column=column, result=result["fid"])
    if covers_ground:
        legends += add_points(scene, farm, [result], result=result["fid"])
    scene.add(boundary)
    add_left_out(scene, farm, **{key: result[key] for key in ("field_id", "crop", "season")})
    return scene, legends


def add_left_out(scene: Scene, farm: Farm, **where: object) -> None:
    for row in farm.left_out:
        if all(row[key] == value for key, value in where.items()):
            label = f"{t('Left out')} {row['reason'] or ''}"
            scene.add(row["geometry"], label, color="#555555", dashArray="4 4", fillColor="#999999", fillOpacity=0.45)


def farm_scene(farm: Farm, results: Sequence[Row], theme: Theme, cells: bool) -> Scene:
    """A season's fields, each in the colour of its result, or with its cells where they can be drawn."""
    scene, season = (
        Scene([row["geometry"] for row in results]),
        {"crop": results[0]["crop"], "year": results[0]["season"]},
    )
    cells_from = zoom_of_cells(results) if cells else None
    if cells_from is not None:
        scene.add_tiles("layer", farm, cells_from, column=theme.column, **season)
        add_points(scene, farm, results, **season)
    surveyed = {row["field_id"] for row in results}
    for stored in farm.fields:
        if stored.id not in surveyed:
            scene.add(stored.field.boundary, stored.field.name, color="#7d8a80", dashArray="4 4", weight=1)
    figure = Figure(theme.column, theme.title, theme.unit)
    for row, colour in zip(results, themes.colours(theme, [row[theme.column] for row in results]), strict=True):
        look = {"fillColor": colour, "fillOpacity": 1, "fillBelowZoom": cells_from, "weight": 1}
        tag = row["field"] if len(results) <= MOST_TAGS else None
        scene.add(row["geometry"], f"{row['field']}: {figure.of(row)}", id=row["fid"], tag=tag, **look)
    return scene

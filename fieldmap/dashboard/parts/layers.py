"""Putting results on a map."""

import math
from collections.abc import Sequence

from fieldmap.core.figures import Row
from fieldmap.core.layers import Layer, Theme
from fieldmap.dashboard.farm import Farm, themes_of
from fieldmap.dashboard.parts.maps import Scene
from fieldmap.dashboard.tiles.tile import zoom_for

CELLS_AT_ONCE = 50_000
"""A farm with more shows its cells only where the screen holds about this many."""
SCREEN_PX = 1000 * 600
POINTS_FROM_M = 0.06
"""Points appear over cells when a pixel is this small."""


def zoom_of_cells(results: Sequence[Row]) -> int:
    """The least zoom at which the cells of these results are drawn."""
    cells = sum(row["area_m2"] / row["cell_m"] ** 2 for row in results)
    if cells <= CELLS_AT_ONCE:
        return 0
    cell_m2 = sum(row["area_m2"] for row in results) / cells
    return math.ceil(zoom_for(math.sqrt(CELLS_AT_ONCE * cell_m2 / SCREEN_PX), _latitude(results)))


def add_points(scene: Scene, farm: Farm, results: Sequence[Row], **asked: object) -> list[tuple[Layer, Theme]]:
    """The crop's single plants, for whoever zooms in far enough. Returns the layers that were added."""
    points = [(layer, theme) for layer, theme in themes_of(results[0]["crop"]).values() if layer.geometry == "Point"]
    for _, theme in points:
        scene.add_tiles("layer", farm, round(zoom_for(POINTS_FROM_M, _latitude(results))), column=theme.column, **asked)
    return points


def _latitude(results: Sequence[Row]) -> float:
    return next((row["geometry"].bounds[1] for row in results if row["geometry"] is not None), 0)

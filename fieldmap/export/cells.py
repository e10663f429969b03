"""One field's cells as a grid again, for the formats that draw pixels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from affine import Affine

from fieldmap import crops
from fieldmap.core.arrays import Array
from fieldmap.core.figures import Row
from fieldmap.core.layers import MEASURED, RESULT_KEY, Column, Layer, Theme
from fieldmap.core.themes import classify
from fieldmap.export.selection import Selection
from fieldmap.export.table import Table
from fieldmap.imagery.frame import Frame


@dataclass(frozen=True)
class Cells:
    frame: Frame
    transform: Affine
    """From the grid's columns and rows, with north at the top, to the field's frame."""
    index: Array
    """For each place in the grid, its row in `values`, or -1 outside the field."""
    values: dict[str, Array]
    """Of `gridded(layer)`, with NaN where there is none. A category is its place in its theme."""

    def classes(self, theme: Theme) -> Array:
        """Each row's place in the theme's legend."""
        values = self.values[theme.column]
        if theme.categories:
            return np.nan_to_num(values, nan=len(theme.colours)).astype(int)
        return legend_places(theme, values)

    def spread(self, values: Array, outside: float) -> Array:
        """A value for each row, laid out on the grid."""
        return np.append(values, outside)[self.index]


def legend_places(theme: Theme, values: Any) -> Array:
    """Each value's place in the theme's legend, whose last entry is for having none."""
    return classify(theme, values) % (len(theme.colours) + 1)


def is_grid(layer: Layer) -> bool:
    """A crop's layer of cells. A plan's zones may be marked as measured too, but lie on no grid."""
    names = (own.name for crop in crops.NAMES for own in crops.layers_of(crop))
    return MEASURED in layer.columns and layer.name in names


def gridded(layer: Layer) -> list[Column]:
    """The columns that can be numbers, beginning with the default theme's."""
    themed = [theme.column for theme in layer.themes]
    columns = [c for c in layer.columns if c.kind in ("REAL", "INTEGER", "BOOLEAN") or c.name in themed]
    return sorted((c for c in columns if c not in RESULT_KEY), key=lambda column: [column.name] != themed[:1])


def frame_of(selection: Selection, summary: Row) -> Frame:
    field = selection.fields.get(summary["field_id"])
    if field is None:  # deleted from the layer in a GIS
        return Frame.around(shapely.get_coordinates(summary["geometry"]))
    return Frame(field["origin_lon"], field["origin_lat"])


def load_cells(selection: Selection, table: Table, summary: Row) -> Cells:
    """`table` holds the cells of that flight and field, and is not empty."""
    frame, cell_m = frame_of(selection, summary), selection.made_by(summary)["cell_m"]
    categories = {theme.column: theme.categories for theme in table.layer.themes if theme.categories}
    places = []
    parts: dict[str, list[Array]] = {column.name: [] for column in gridded(table.layer)}
    for rows in table.batches():
        places.append(np.floor(frame.xy(shapely.get_coordinates(shapely.centroid(rows["geometry"]))) / cell_m))
        for name, part in parts.items():
            codes = {category: place for place, category in enumerate(categories.get(name, ()))}
            part.append(np.array(list(map(codes.get, rows[name])) if codes else rows[name], float))
    east, north = np.concatenate(places).astype(int).T
    index = np.full((np.ptp(north) + 1, np.ptp(east) + 1), -1, np.int32)
    index[north.max() - north, east - east.min()] = np.arange(table.count)
    transform = Affine(cell_m, 0, east.min() * cell_m, 0, -cell_m, (north.max() + 1) * cell_m)
    return Cells(frame, transform, index, {name: np.concatenate(part) for name, part in parts.items()})

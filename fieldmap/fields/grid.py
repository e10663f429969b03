"""Square cells over a field, clipped to it."""

import functools

import numpy as np
import shapely

from fieldmap.core.arrays import Array, Points
from fieldmap.core.errors import FieldmapError
from fieldmap.fields.shapes import clip

MOST_CELLS = 2_000_000
"""In the box around one field. A million take about 700 MB."""


class Grid:
    """Cell edges lie on multiples of `cell_m` in the field's own frame, so every flight gets the same cells."""

    def __init__(self, area: shapely.Geometry, cell_m: float) -> None:
        self.area, self.cell_m = area, cell_m
        self._first, self._shape = self.extent(area, cell_m)
        column, row = (np.indices(self._shape).reshape(2, -1).T + self._first).T
        cells = clip(shapely.box(column * cell_m, row * cell_m, (column + 1) * cell_m, (row + 1) * cell_m), area)
        areas = shapely.area(cells)
        kept = areas > 1e-6
        self.cells: Array = cells[kept]
        self.areas_m2: Array = areas[kept]
        self._index = np.where(kept, kept.cumsum() - 1, -1).reshape(self._shape)

    @staticmethod
    def extent(area: shapely.Geometry, cell_m: float) -> tuple[Array, tuple[int, int]]:
        """The first column and row, and how many there are of each."""
        if area.is_empty:
            return np.zeros(2, int), (1, 1)
        first, last = np.floor(np.reshape(area.bounds, (2, 2)) / cell_m).astype(int)
        columns, rows = (int(count) for count in last - first + 1)
        if columns * rows > MOST_CELLS:
            raise FieldmapError(
                f"Cells of {cell_m:g} m would make {columns * rows:,} in one field; the limit is {MOST_CELLS:,}. "
                "Give a larger --cell."
            )
        return first, (columns, rows)

    def __len__(self) -> int:
        return len(self.cells)

    @functools.cached_property
    def centres(self) -> Points:
        centres = (np.argwhere(self._index >= 0) + self._first + 0.5) * self.cell_m
        cut = ~np.isclose(self.areas_m2, self.cell_m**2, rtol=1e-7, atol=0)
        centres[cut] = shapely.get_coordinates(shapely.centroid(self.cells[cut]))
        return centres

    def locate(self, points: Points) -> Array:
        """The cell of each point, or -1 where the field has none. Points in a cell's clipped-off part get that cell."""
        place = np.floor(points / self.cell_m).astype(int) - self._first
        inside = ((place >= 0) & (place < self._shape)).all(axis=1)
        return np.where(inside, self._index[tuple(np.where(inside[:, None], place, 0).T)], -1)

    def overlap(self, part: shapely.Geometry) -> tuple[Array, Array]:
        """The cells that a part of the field touches, in rising order, and its area in each."""
        if part.is_empty:
            return np.zeros(0, int), np.zeros(0)
        (left, low), (right, high) = np.floor(np.reshape(part.bounds, (2, 2)) / self.cell_m).astype(int) - self._first
        near = self._index[max(left, 0) : max(right + 1, 0), max(low, 0) : max(high + 1, 0)].ravel()
        near = near[near >= 0]
        areas = shapely.area(clip(self.cells[near], part))
        return near[areas > 0], areas[areas > 0]


def default_cell_m(area_m2: float) -> float:
    """A round size that gives a field some hundreds to thousands of cells."""
    return next((size for size in (1, 2, 5, 10) if area_m2 / size**2 <= 2500), 20)

"""The pictures of the report's maps. Their text, scale bar and legend are set by the page.

They are drawn as vectors, because Typst holds every bitmap decoded until the whole report is written.
"""

import math
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from affine import Affine

from fieldmap.core import themes
from fieldmap.core.arrays import Array, Points
from fieldmap.core.documents import scale_bar_m, svg_area
from fieldmap.core.layers import Theme
from fieldmap.export.cells import Cells, legend_places
from fieldmap.imagery.frame import move, move_shape

WIDTH = 1400
"""In the picture's own units, of which about ten make a printed millimetre."""
MARGIN = 90
"""Room for the scale bar and the north arrow."""
HATCH, DOT, FINEST = 16, 8, 4
"""Nothing smaller than `FINEST` is drawn, which bounds the size of a large field's picture."""


class Picture:
    """North is up. Shapes are in one metric frame."""

    def __init__(self, extent: Any, height: int) -> None:
        west, south, east, north = shapely.total_bounds(extent)
        self.size = np.array([WIDTH, height])
        self.unit_m = max(*(np.array([east - west, north - south]) / (self.size - 2 * MARGIN)), 1e-3)
        middle = Affine.translation((west + east) / -2, (south + north) / -2)
        self._place = Affine.translation(*self.size / 2) @ Affine.scale(1 / self.unit_m, -1 / self.unit_m) @ middle
        self._parts: list[str] = []

    def paint_cells(self, cells: Cells, theme: Theme, area: shapely.Geometry) -> None:
        step = math.ceil(FINEST * self.unit_m / cells.transform.a)
        to_picture = self._place @ cells.transform @ Affine.scale(step)
        classes = cells.spread(cells.classes(theme), -1)[::step, ::step]
        unseen = cells.spread(cells.values["measured"] == 0, False)[::step, ::step]
        a, b, c, d, e, f = to_picture[:6]
        matrix = f'transform="matrix({a} {d} {b} {e} {c} {f})"'
        # Each class lies under all the later ones, so that no hairline of paper shows between two.
        fills = (
            f'<path {matrix} fill="{colour}" d="{_runs(classes >= place)}"/>'
            for place, (colour, _) in enumerate(themes.legend(theme))
            if (classes == place).any()
        )
        lines = "".join(f"M{x} 0l-{self.size[1]} {self.size[1]}" for x in range(0, self.size.sum(), HATCH))
        hatching = f'<path clip-path="url(#unseen)" stroke="#ffffffc0" stroke-width="1.5" d="{lines}"/>'
        self._parts += [
            f'<clipPath id="field"><path clip-rule="evenodd" d="{self._path(area)}"/></clipPath>',
            f'<clipPath id="unseen"><path {matrix} d="{_runs(unseen)}"/></clipPath>',
            f'<g clip-path="url(#field)">{"".join(fills)}{hatching * bool(unseen.any())}</g>',
        ]

    def paint_shapes(self, shapes: Array, theme: Theme, values: Any) -> None:
        places = legend_places(theme, values)
        for place, (colour, _) in enumerate(themes.legend(theme)):
            own = shapes[(places == place) & ~shapely.is_missing(shapes)]
            if shapely.get_dimensions(own).any():
                self._parts.append(f'<path fill="{colour}" fill-rule="evenodd" d="{self._path(own)}"/>')
            elif len(own):
                spots = np.unique((move(shapely.get_coordinates(own), self._place) / FINEST).round(), axis=0) * FINEST
                dots = "".join(f"M{x:g} {y:g}h.1" for x, y in spots.tolist())
                self._parts.append(f'<path stroke="{colour}" stroke-width="{DOT}" stroke-linecap="round" d="{dots}"/>')

    def outline(self, areas: Any) -> None:
        style = 'fill="none" stroke="#1e1e1e" stroke-width="2.5" stroke-linejoin="round"'
        self._parts.append(f'<path {style} d="{self._path(areas)}"/>')

    def save(self, path: Path, labelled: Points) -> dict[str, Any]:
        """What the page needs to show it. Lengths are fractions of the picture; the points are numbered from 1."""
        size, bar_m = f'width="{WIDTH}" height="{self.size[1]}"', scale_bar_m(WIDTH * self.unit_m / 4)
        path.write_text(f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{"".join(self._parts)}</svg>', "utf-8")
        return {
            "image": path.name,
            "bar": bar_m / self.unit_m / WIDTH,
            "bar_label": f"{bar_m / 1000:g} km" if bar_m >= 1000 else f"{bar_m:g} m",
            "labels": (move(np.reshape(labelled, (-1, 2)), self._place) / self.size).tolist(),
        }

    def _path(self, areas: Any) -> str:
        return svg_area(shapely.simplify(move_shape(areas, Affine.scale(1, -1) @ self._place), 0.3))


def _runs(mask: Array) -> str:
    """A path's data, with a rectangle for each run of true cells in a row."""
    row, column = np.nonzero(np.diff(mask, axis=1, prepend=False, append=False))
    runs = np.column_stack([column[::2], row[::2], column[1::2]]).tolist()
    return "".join(f"M{start} {top}H{stop}v1H{start}z" for start, top, stop in runs)

"""The pictures of the report's maps. Their text, scale bar and legend are set by the page."""

import base64
import io
import math
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import shapely
from affine import Affine
from PIL import Image, ImageColor
from rasterio.features import geometry_mask, rasterize

from fieldmap.core import themes
from fieldmap.core.arrays import Array, Points
from fieldmap.core.layers import Theme
from fieldmap.export.cells import Cells
from fieldmap.imagery.frame import move, move_shape

WIDTH_PX = 1400
MARGIN_PX = 90
"""Room for the scale bar and the north arrow."""
HATCH_PX = 16


class Picture:
    """North is up. Shapes are in one metric frame."""

    def __init__(self, extent: Any, height_px: int) -> None:
        west, south, east, north = shapely.total_bounds(extent)
        self.size = np.array([WIDTH_PX, height_px])
        self.pixel_m = max(*(np.array([east - west, north - south]) / (self.size - 2 * MARGIN_PX)), 1e-3)
        centre = Affine.translation((west + east) / 2, (south + north) / 2)
        self.to_ground = centre @ Affine.scale(self.pixel_m, -self.pixel_m) @ Affine.translation(*-self.size / 2)
        self.pixels = np.full((height_px, WIDTH_PX, 3), 255, np.uint8)

    def paint_cells(self, cells: Cells, theme: Theme, area: shapely.Geometry) -> None:
        to_cell = ~cells.transform @ self.to_ground
        x, y = (np.arange(size) + 0.5 for size in self.size)
        padded = np.pad(cells.index, 1, constant_values=-1)
        columns = np.floor(to_cell.a * x + to_cell.c + 1).clip(0, padded.shape[1] - 1).astype(int)
        rows = np.floor(to_cell.e * y + to_cell.f + 1).clip(0, padded.shape[0] - 1).astype(int)
        index = padded[rows[:, None], columns]
        drawn = (index >= 0) & geometry_mask([area], index.shape, self.to_ground, invert=True)
        self.pixels[drawn] = _palette(theme)[cells.classes(theme)[index[drawn]]]
        hatched = drawn & (cells.values["measured"][index] == 0) & ((x + y[:, None]) % HATCH_PX < 2)
        self.pixels[hatched] = self.pixels[hatched] // 4 + 191

    def paint_shapes(self, shapes: Array, theme: Theme, values: Any) -> None:
        there = ~shapely.is_missing(shapes)
        shapes, colours = shapes[there], _palette(theme)[themes.classify(theme, values)][there]
        if (shapely.get_dimensions(shapes) == 0).all():
            for centre, colour in zip(move(shapely.get_coordinates(shapes), ~self.to_ground), colours, strict=True):
                cv2.circle(self.pixels, centre.astype(int).tolist(), 4, colour.tolist(), -1)
        else:
            numbered = zip(shapes, range(1, len(shapes) + 1), strict=True)
            index = rasterize(numbered, self.pixels.shape[:2], transform=self.to_ground, dtype="int32")
            self.pixels[index > 0] = colours[index[index > 0] - 1]

    def outline(self, areas: Any) -> None:
        rings = shapely.get_rings(shapely.get_parts(move_shape(areas, ~self.to_ground)))
        lines = [((shapely.get_coordinates(ring) - 0.5) * 16).round().astype(np.int32) for ring in rings]
        cv2.polylines(self.pixels, lines, True, (30, 30, 30), 2, cv2.LINE_AA, shift=4)

    def save(self, path: Path, labelled: Points) -> dict[str, Any]:
        """What the page needs to show it. Lengths are fractions of the picture; the points are numbered from 1."""
        longest_m = WIDTH_PX * self.pixel_m / 4
        power = 10 ** math.floor(math.log10(longest_m))
        bar_m = max(step * power for step in (1, 2, 5) if step * power <= longest_m)
        return {
            "image": save_image(Image.fromarray(self.pixels), path),
            "bar": bar_m / self.pixel_m / WIDTH_PX,
            "bar_label": f"{bar_m / 1000:g} km" if bar_m >= 1000 else f"{bar_m:g} m",
            "labels": (move(np.reshape(labelled, (-1, 2)), ~self.to_ground) / self.size).tolist(),
        }


def save_image(image: Image.Image, path: Path, format: str = "png") -> str:
    """The name by which the page finds it. Typst keeps every bitmap decoded until the end, unless it is in an SVG.

    The SVG must hold the bitmap itself: Typst remembers an SVG by its text, so a link would show an earlier report's.
    """
    image.save(encoded := io.BytesIO(), format, compress_level=1, quality=80)
    size = f'width="{image.width}" height="{image.height}"'
    link = f"data:image/{format};base64,{base64.b64encode(encoded.getvalue()).decode()}"
    path.write_text(f'<svg xmlns="http://www.w3.org/2000/svg" {size}><image {size} href="{link}"/></svg>')
    return path.name


def _palette(theme: Theme) -> Array:
    return np.array([ImageColor.getrgb(colour) for colour, _ in themes.legend(theme)], np.uint8)

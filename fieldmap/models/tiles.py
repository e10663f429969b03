"""Cutting a large picture into tiles for a convolutional network, and reading peaks off its heatmap."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np
import shapely

from fieldmap.core.arrays import Array, Pixels, Points

STEP_PX = 32  # tile sizes are multiples of every network's stride


@dataclass(frozen=True)
class Tile:
    image: Pixels
    origin: Points
    """Where the tile's corner lies in the picture."""
    core: tuple[int, int, int, int]

    def owns(self, points: Points) -> Array:
        """Which points, in the picture's pixels, this tile is to report. No other tile owns them."""
        return np.asarray(((points >= self.core[:2]) & (points < self.core[2:])).all(axis=1))


def tiles(image: Pixels, area: shapely.Geometry | None = None, size_px: int = 992, halo_px: int = 32) -> Iterator[Tile]:
    """Tiles whose cores cover the area (in pixels; by default the whole picture), each with a halo around it."""
    height, width = image.shape[:2]
    area = shapely.box(0, 0, width, height) if area is None else area
    for (top, bottom), (left, right) in itertools.product(_spans(height, size_px), _spans(width, size_px)):
        wanted = shapely.clip_by_rect(area, left, top, right, bottom)
        if wanted.is_empty:
            continue
        low, high = np.reshape(wanted.bounds, (2, 2))
        low, high = np.floor(low).astype(int), np.ceil(high).astype(int)
        # The origin stays on one lattice, so that every tile's output cells line up.
        x0, y0 = origin = (low - halo_px) // 16 * 16
        x1, y1 = origin + np.ceil((high + halo_px - origin) / STEP_PX).astype(int) * STEP_PX
        padding = (max(0, -y0), max(0, y1 - height), max(0, -x0), max(0, x1 - width))
        cut = cv2.copyMakeBorder(image[max(0, y0) : y1, max(0, x0) : x1], *padding, cv2.BORDER_CONSTANT)
        yield Tile(cut, origin, (low[0], low[1], high[0], high[1]))


def gather(tiles: Iterable[Tile], find: Callable[[Tile], Array], columns: int) -> Array:
    """What each tile finds in its core. The rows that `find` gives start with x and y in the picture's pixels."""
    found = [np.zeros((0, columns))]
    for tile in tiles:
        rows = find(tile)
        found.append(rows[tile.owns(rows[:, :2])])
    return np.vstack(found)


def peaks(heat: Array, least: float, window: int = 3) -> tuple[Array, Array]:
    """Rows and columns of the local maxima that reach `least`. Of equal neighbours, the first is kept."""
    row, column = np.nonzero(heat >= np.maximum(cv2.dilate(heat, np.ones((window, window), np.uint8)), least))
    found = np.zeros((heat.shape[0] + 1, heat.shape[1] + 2), bool)
    found[row + 1, column + 1] = True
    tied = found[row + 1, column] | found[row, column] | found[row, column + 1] | found[row, column + 2]
    return row[~tied], column[~tied]


def _spans(length: int, most: int) -> list[tuple[int, int]]:
    step = math.ceil(length / math.ceil(length / most) / STEP_PX) * STEP_PX
    return [(start, min(start + step, length)) for start in range(0, length, step)]

"""Ears by YOLOX (Yang, Wang, Wang, Ning and Xi, 2022)."""

import numpy as np
import shapely
from scipy.special import expit

from fieldmap.core.arrays import Array, Pixels
from fieldmap.crops.wheat.papers.suppression import suppress
from fieldmap.models.model import Model
from fieldmap.models.tiles import Tile, gather, tiles

STRIDES = (8, 16, 32)
MOST_IOU = 0.45


def find(image: Pixels, model: Model, area: shapely.Geometry | None, least: float) -> Array:
    """Rows of x, y, width, height and score."""

    def in_tile(tile: Tile) -> Array:
        boxes = read_cells(model.network()(tile.image[None])[0][0], *tile.image.shape[:2])
        boxes[:, :2] += tile.origin
        return suppress(boxes[boxes[:, 4] >= least], MOST_IOU)

    return gather(tiles(image, area), in_tile, 5)


def read_cells(output: Array, height_px: int, width_px: int) -> Array:
    """The box and score of every cell. The network lists its cells row by row, the finest stride first."""
    cells = []
    for stride in STRIDES:
        row, column = np.indices((height_px // stride, width_px // stride)).reshape(2, -1)
        cells.append(np.column_stack([column, row, np.full_like(row, stride)]))
    place, stride_px = np.hsplit(np.vstack(cells), [2])
    centres, sizes = (place + 0.5 + output[:, :2]) * stride_px, np.exp(output[:, 2:4]) * stride_px
    return np.column_stack([centres, sizes, expit(output[:, 4:]).prod(axis=1)])

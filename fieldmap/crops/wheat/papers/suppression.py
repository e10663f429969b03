"""From overlapping boxes in each tile to one box for each ear in the picture."""

from collections.abc import Callable, Iterable

import cv2
import numpy as np

from fieldmap.core.arrays import Array
from fieldmap.models.tiles import Tile


def suppress(boxes: Array, most_iou: float) -> Array:
    """The rows (x, y, width, height, score) that no better row, itself kept, overlaps by more than `most_iou`."""
    rectangles = np.hstack([boxes[:, :2] - boxes[:, 2:4] / 2, boxes[:, 2:4]])
    return boxes[np.array(cv2.dnn.NMSBoxes(rectangles, boxes[:, 4], 0, most_iou), int)]


def across_tiles(tiles: Iterable[Tile], propose: Callable[[Tile], Array], most_iou: float) -> Array:
    """`propose` gives a tile's boxes in the picture's pixels. Those in its halo can suppress, but are not reported."""
    found = [np.zeros((0, 5))]
    for tile in tiles:
        ears = suppress(propose(tile), most_iou)
        found.append(ears[tile.owns(ears[:, :2])])
    return np.vstack(found)

"""What the frame network says about a picture, and the corners and edges read from that."""

from dataclasses import dataclass

import cv2
import numpy as np

from fieldmap.core.arrays import Array, Pixels, Points
from fieldmap.models.model import Model
from fieldmap.models.tiles import peaks

STRIDE = 4
STEP_PX = 64
VIEW_PX = 384
"""The size of the pictures that the network is trained on."""


@dataclass(frozen=True)
class Maps:
    """One cell for every fourth pixel. Chances are 0 to 1; offsets are x and y in cells."""

    corner: Array
    to_corner: Array
    edge: Array
    """The chance that a frame's inner edge passes here, hidden or not."""
    to_edge: Array
    bar: Array
    """The chance that a bar shows here."""

    def corners(self, most: int, least: float) -> tuple[Points, Array]:
        """The likeliest inner corners, in pixels, and their chances."""
        row, column = peaks(self.corner, least, 5)
        best = np.argsort(-self.corner[row, column])[:most]
        row, column = row[best], column[best]
        return (np.column_stack([column, row]) + 0.5 + self.to_corner[:, row, column].T) * STRIDE, self.corner[
            row, column
        ]


def look(image: Pixels, model: Model) -> Maps:
    padded = cv2.copyMakeBorder(image, 0, -image.shape[0] % STEP_PX, 0, -image.shape[1] % STEP_PX, cv2.BORDER_CONSTANT)
    maps = model.network()(padded[None])[0][0]
    corner, edge, bar = (1 + np.tanh(maps[[0, 3, 6]] / 2)) / 2
    return Maps(corner, maps[1:3], edge, maps[4:6], bar)


def read(chances: Array, points: Array) -> Array:
    """A map's values at rows and columns of points in pixels, whose last axis is x and y."""
    return cv2.remap(chances, (points / STRIDE - 0.5).astype(np.float32), None, cv2.INTER_LINEAR)

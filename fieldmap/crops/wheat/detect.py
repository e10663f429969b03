"""Finding ears in a picture at the model's working resolution."""

from dataclasses import dataclass

import numpy as np
import shapely

from fieldmap.core.arrays import Array, Pixels, Points
from fieldmap.models.model import Model
from fieldmap.models.tiles import peaks, tiles

STRIDE = 2


@dataclass(frozen=True)
class Ears:
    centres: Points
    sizes: Points
    scores: Array

    @property
    def boxes(self) -> Array:
        return np.hstack([self.centres - self.sizes / 2, self.centres + self.sizes / 2])


def find_ears(image: Pixels, model: Model, area: shapely.Geometry | None = None, least: float | None = None) -> Ears:
    """The ears that score `least` or more, by default the model's counting threshold. `area` is in pixels."""
    least = model.card["threshold"] if least is None else float(np.clip(least, 0.005, 0.995))
    found = [np.zeros((0, 5))]
    for tile in tiles(image, area):
        ears = read_maps(model.network()(tile.image[None])[0][0], least)
        ears[:, :2] += tile.origin
        found.append(ears[tile.owns(ears[:, :2])])
    table = np.vstack(found)
    return Ears(table[:, :2], table[:, 2:4], table[:, 4])


def read_maps(maps: Array, least: float) -> Array:
    """Centre, size and score of each peak in the network's output."""
    row, column = peaks(maps[0], np.log(least / (1 - least)))
    logit, dx, dy, log_width, log_height = maps[:5, row, column]
    x, y = (column + 0.5 + dx) * STRIDE, (row + 0.5 + dy) * STRIDE
    return np.column_stack([x, y, np.exp(log_width), np.exp(log_height), 1 / (1 + np.exp(-logit))])

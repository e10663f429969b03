"""Finding ears in a picture at the model's working resolution."""

import importlib
from dataclasses import dataclass

import numpy as np
import shapely

from fieldmap.core.arrays import Array, Pixels, Points
from fieldmap.models.model import Model
from fieldmap.models.tiles import Tile, gather, tiles

PAPERS = ("wheatnet", "yolox")
MOST_OVERLAP = 0.5
MOST_REACH_CELLS = 4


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
    method = model.card.get("method")
    find = importlib.import_module(f"fieldmap.crops.wheat.papers.{method}").find if method in PAPERS else _find
    table = find(image, model, area, least)
    return Ears(table[:, :2], table[:, 2:4], table[:, 4])


def _find(image: Pixels, model: Model, area: shapely.Geometry | None, least: float) -> Array:
    def in_tile(tile: Tile) -> Array:
        maps = model.network()(tile.image[None])[0][0]
        ears = read_maps(maps, len(tile.image) / maps.shape[1], least)
        ears[:, :2] += tile.origin
        return ears

    return gather(tiles(image, area, **model.card.get("tiles", {})), in_tile, 5)


def read_maps(maps: Array, stride: float, least: float) -> Array:
    """Centre, size and score of each ear in the network's output."""
    cells = np.flatnonzero(maps[0] >= np.log(least / (1 - least)))
    row, column = np.divmod(cells, maps.shape[2])
    logit, dx, dy, log_width, log_height = maps.reshape(5, -1)[:, cells]
    x, y = (column + 0.5 + dx) * stride, (row + 0.5 + dy) * stride
    ears = np.array([x, y, np.exp(log_width), np.exp(log_height), 1 / (1 + np.exp(-logit))], np.float32)
    # Adjacent cells first: that is cheap, and leaves few to compare further afield.
    for reach in (1, MOST_REACH_CELLS):
        kept = _unbeaten(ears, row, column, reach)
        ears, row, column = ears[:, kept], row[kept], column[kept]
    return ears.T.astype(float)


def _unbeaten(ears: Array, row: Array, column: Array, reach: int) -> Array:
    """Greedy suppression of overlapping ears found within `reach` cells of each other. Of equals, the first wins."""
    width = column.max(initial=0) + 2 * reach + 1
    cells = row * width + column + reach
    number_at = np.full((row.max(initial=0) + reach + 1) * width, -1, np.int32)
    number_at[cells] = np.arange(len(cells))
    steps = np.add.outer(np.arange(reach + 1) * width, np.arange(-reach, reach + 1)).ravel()
    neighbours = number_at.take(cells[:, None] + steps[steps > 0])
    pairs = np.flatnonzero(neighbours >= 0)
    first, second = pairs // neighbours.shape[1], neighbours.take(pairs)
    a, b = ears.take(first, 1), ears.take(second, 1)
    sides = np.minimum((a[2:4] + b[2:4]) / 2 - abs(a[:2] - b[:2]), np.minimum(a[2:4], b[2:4])).clip(0)
    shared = sides[0] * sides[1]
    same = shared > MOST_OVERLAP * (a[2] * a[3] + b[2] * b[3] - shared)
    winner, loser = np.where(a[4] >= b[4], [first, second], [second, first])[:, same]
    # An ear that is itself dropped drops no other. Each round settles one more link of such chains.
    kept, before = np.ones(len(cells), bool), None
    while before is None or (kept != before).any():
        kept, before = np.bincount(loser[kept[winner]], minlength=len(cells)) == 0, kept
    return kept

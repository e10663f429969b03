"""Finding young maize plants in a picture from above, at the model's working resolution."""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy.special import expit, logit

from fieldmap.core.arrays import Array, Pixels, Points
from fieldmap.models.model import Model
from fieldmap.models.tiles import Tile, gather, peaks, tiles

STRIDE = 4
HALO_PX = 64


@dataclass(frozen=True)
class Plants:
    hearts: Points
    leaves: Array
    """Visible from above. Not whole numbers: doubt about a leaf counts as part of one."""
    scores: Array


def find_plants(image: Pixels, model: Model, area: shapely.Geometry | None = None) -> Plants:
    """The plants in and around the area, which is in pixels."""

    def in_tile(tile: Tile) -> Array:
        logits, leaves = (output[0] for output in model.network()(tile.image[None]))
        row, column = peaks(logits, logit(model.card["threshold"]), window=5)
        hearts = (np.column_stack([column, row]) + 0.5) * STRIDE + tile.origin
        return np.column_stack([hearts, leaves[row, column], logits[row, column]])

    plants = gather(tiles(image, area, size_px=1280, halo_px=HALO_PX), in_tile, 4)
    return Plants(plants[:, :2], plants[:, 2].clip(1), expit(plants[:, 3]))

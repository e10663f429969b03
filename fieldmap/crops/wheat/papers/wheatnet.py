"""Ears by Wheat-Net: windows of three shapes over a Gaussian pyramid (Bao, Wang, Liu, Wen and Ming, 2020)."""

import itertools

import cv2
import numpy as np
import shapely
from scipy.special import expit

from fieldmap.core.arrays import Array, Pixels, Points
from fieldmap.crops.wheat.papers.suppression import suppress
from fieldmap.models.model import Model
from fieldmap.models.tiles import Tile, gather, tiles

WINDOW_PX, STRIDE_PX = 48, 16
SHAPES = ((1, 1), (2, 1), (1, 2))
"""Width and height in windows. Each is squeezed to a square for the network."""
ZOOMS = 3.5 / 1.2 ** np.arange(8)
"""Of each level against the working picture, in which an ear is much smaller than a window."""
MOST_IOU = 0.2
TILE_PX, HALO_PX, RIVALS_PX = 384, 64, 14
"""Windows up to RIVALS_PX outside a tile's core compete with those in it, and the halo holds the longest of them."""


def find(image: Pixels, model: Model, area: shapely.Geometry | None, least: float) -> Array:
    """Rows of x, y, width, height and score."""

    def in_tile(tile: Tile) -> Array:
        low = np.maximum(np.subtract(tile.core[:2], RIVALS_PX), 0)
        high = np.minimum(np.add(tile.core[2:], RIVALS_PX), image.shape[1::-1])
        windows = np.vstack([_best_shapes(tile, model, zoom, low, high) for zoom in ZOOMS])
        return suppress(windows[windows[:, 4] >= least], MOST_IOU)

    return gather(tiles(image, area, TILE_PX, HALO_PX), in_tile, 5)


def _best_shapes(tile: Tile, model: Model, zoom: float, low: Points, high: Points) -> Array:
    """The best of the three windows at each stop between two corners, on one level of the pyramid."""
    step_px = STRIDE_PX / zoom
    # The stops are laid out from the picture's corner, so that they do not depend on the tiles.
    xs, ys = (
        np.arange(np.ceil(a / step_px - 0.5) + 0.5, b / step_px) * step_px for a, b in zip(low, high, strict=True)
    )
    # The blur that takes half a pixel of the first level to half a pixel of this one.
    sigma_px = 0.5 * np.sqrt(zoom**-2 - ZOOMS[0] ** -2)
    blurred = cv2.GaussianBlur(tile.image, (3, 3), sigma_px) if sigma_px else tile.image
    stops = xs - tile.origin[0], ys - tile.origin[1]
    logits = np.stack([slide(blurred, model, zoom, shape, *stops) for shape in SHAPES]).reshape(len(SHAPES), -1)
    sizes = np.array(SHAPES)[logits.argmax(axis=0)] * WINDOW_PX / zoom
    return np.column_stack([*(along.ravel() for along in np.meshgrid(xs, ys)), sizes, expit(logits.max(axis=0))])


def slide(image: Pixels, model: Model, zoom: float, shape: tuple[int, int], xs: Array, ys: Array) -> Array:
    """The log odds of an ear in the window centred on each stop, rows by columns. Stops are a stride apart.

    The network pads nothing and its pools halve four times, so one pass over a picture gives just what it would give
    for each window cut out. Squeezing a picture to half brings its stops to half a stride, which takes two passes.
    """
    logits = np.zeros((len(ys), len(xs)), np.float32)
    pixel = np.array(shape) / zoom
    for column, row in itertools.product(*map(range, shape)):
        part = logits[row :: shape[1], column :: shape[0]]
        if part.size:
            corner = np.array([xs[column], ys[row]]) - (WINDOW_PX - 1) / 2 * pixel - 0.5
            size = [(stops - 1) * STRIDE_PX + WINDOW_PX for stops in part.shape[::-1]]
            move = np.column_stack([np.diag(pixel), corner])
            level = cv2.warpAffine(image, move, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
            background, ear = model.network()(level[None])[0][0]
            part[:] = ear - background
    return logits

"""Moving a frame's sides onto the bars' inner edges as the photo's own pixels show them."""

import cv2
import numpy as np

from fieldmap.core.arrays import Array, Pixels
from fieldmap.imagery.quad import Quad

MOST_SIDE_PX = 1440
PIECES = 24
DOUBT = 0.002
"""How far the network's edge may be out, as a fraction of the side."""


def sharpen(image: Pixels, quad: Quad) -> Quad:
    """Along a bar's edge the step in colour keeps its sign and adds up, while the canopy's own steps cancel."""
    side_px = PIECES * int(np.ceil(min(quad.side_px, MOST_SIDE_PX) / PIECES))
    doubt_px = max(DOUBT * side_px, 0.5)
    margin_px = int(3 * doubt_px) + 3
    square = quad.with_margin(image, side_px, margin_px)
    strips = [np.rot90(square, side)[: 2 * margin_px, margin_px:-margin_px] for side in range(4)]
    return quad.moved(np.array([_strongest_line(strip, doubt_px) for strip in strips]) / side_px)


def _strongest_line(strip: Pixels, doubt_px: float) -> Array:
    """How far below the strip's middle the edge lies at its left and right ends."""
    pieces = strip.reshape(len(strip), PIECES, -1, 3).mean(axis=2, dtype=np.float32)
    steps = np.diff(pieces, axis=0)
    tried = np.linspace(-2.5, 2.5, 31) * doubt_px
    ends = np.stack(np.meshgrid(tried, tried), axis=-1).reshape(-1, 2)
    along = (np.arange(PIECES) + 0.5) / PIECES
    offsets = ends @ [1 - along, along]
    columns, rows = np.broadcast_arrays(np.arange(PIECES), offsets + (len(steps) - 1) / 2)
    found = cv2.remap(steps, columns.astype(np.float32), rows.astype(np.float32), cv2.INTER_CUBIC)
    strength = np.linalg.norm(found.mean(axis=1), axis=1)
    return ends[np.argmax(strength * np.exp(-0.5 * np.mean(offsets**2, axis=1) / (1.5 * doubt_px) ** 2))]

"""Tiles of a backdrop. The last few are kept in memory, each under a key that its tiles' address holds."""

import uuid

import cv2
import numpy as np
from affine import Affine

from fieldmap.core.arrays import Pixels
from fieldmap.dashboard.tiles.tile import Tile
from fieldmap.survey.backdrop import Backdrop

MOST_KEPT = 3
_kept: dict[str, tuple[Backdrop, list[Pixels]]] = {}


def keep(backdrop: Backdrop) -> str:
    halvings = [backdrop.canvas.image]
    while min(halvings[-1].shape[:2]) > 32:
        halvings.append(cv2.resize(halvings[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    key = uuid.uuid4().hex
    _kept[key] = backdrop, halvings
    for old in list(_kept)[:-MOST_KEPT]:
        _kept.pop(old, None)
    return key


def draw_backdrop(key: str, tile: Tile) -> Pixels:
    backdrop, halvings = _kept[key]
    if not tile.box().intersects(backdrop.extent):
        return tile.blank()
    to_canvas = ~backdrop.canvas.to_ground @ tile.to_frame(backdrop.frame, backdrop.extent)
    level = int(np.clip(np.log2(abs(to_canvas.determinant)) / 2, 0, len(halvings) - 1))
    return cv2.cvtColor(tile.sample(halvings[level], Affine.scale(0.5**level) @ to_canvas, True), cv2.COLOR_BGRA2RGBA)

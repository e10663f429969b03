"""Canopy behind a frame at any scale, and the ears and leaves that lie over it."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fieldmap.core.arrays import Array
from fieldmap.training.frames.dice import Dice, turned
from fieldmap.training.labels import LabelledPhoto
from fieldmap.training.loop import device

TILES_PX = (400, 200, 100, 44)
"""A photo's width on each sheet: from 0.8 to 7 mm/px."""
SHEET_PX = 5600
BLOBS_PX = 1024


class Canopies:
    """Sheets of photos laid edge to edge. Beside its colours, each pixel holds the height of the ear on it, 0 to 1."""

    def __init__(self, photos: Sequence[LabelledPhoto]) -> None:
        rng = np.random.default_rng(0)
        self.sheets = [_on_device(_sheet(photos, tile_px, rng)) for tile_px in TILES_PX]
        self.blob_sheet = _on_device(_blobs(rng))

    def draw(self, dice: Dice) -> tuple[Tensor, Tensor]:
        """BGR pictures in 0-255, and their ears' heights. The pictures take the sheets in turn."""
        x, y = _window(dice, dice.spread(0.6, 1.45), dice.angle(0.5))
        drawn = x.new_empty(dice.count, 4, dice.size_px, dice.size_px)
        for first, sheet in enumerate(self.sheets[: dice.count]):
            own = slice(first, None, len(self.sheets))
            drawn[own] = _sample(sheet, x[own], y[own])
        return drawn[:, :3], drawn[:, 3:] / 255

    def blobs(self, dice: Dice) -> tuple[Tensor, Tensor]:
        """The heights, 0 to 1, and the tones of scattered shapes like ears and leaves."""
        step = dice.spread(0.7, 4) * 384 / dice.size_px
        drawn = _sample(self.blob_sheet, *_window(dice, step, dice.angle(0))) / 255
        return drawn[:, :1], drawn[:, 1:]


def _window(dice: Dice, step: Tensor, angle: Tensor) -> tuple[Tensor, Tensor]:
    """Where a picture's pixels fall on an endless sheet."""
    x, y = dice.pixels()
    x, y = turned(x * step, y * step, angle)
    return x + dice.uniform(0, 2 * SHEET_PX), y + dice.uniform(0, 2 * SHEET_PX)


def _sample(sheet: Tensor, x: Tensor, y: Tensor) -> Tensor:
    count, _, height, width = x.shape
    grid = (torch.stack([x, y], -1) / sheet.shape[-1] % 1 * 2 - 1).reshape(1, count * height, width, 2)
    drawn = functional.grid_sample(sheet, grid, padding_mode="border", align_corners=False)
    return drawn.reshape(-1, count, height, width).transpose(0, 1)


def _on_device(sheet: Array) -> Tensor:
    return torch.from_numpy(sheet).to(device()).permute(2, 0, 1)[None].float()


def _sheet(photos: Sequence[LabelledPhoto], tile_px: int, rng: np.random.Generator) -> Array:
    """The upper rows keep each site together, like one field. The rest are shuffled, which makes strong seams."""
    across = min(SHEET_PX // tile_px, math.isqrt(len(photos)) + 1)
    chosen = [photos[number] for number in rng.permutation(across**2) % len(photos)]
    if across**2 < len(photos):
        chosen = [photos[number] for number in rng.choice(len(photos), across**2, replace=False)]
    alike = len(chosen) * 2 // 3
    chosen[:alike] = sorted(chosen[:alike], key=lambda photo: photo.site)
    tiles = np.reshape([_tile(photo, tile_px, rng) for photo in chosen], (across, across, tile_px, tile_px, 4))
    return tiles.swapaxes(1, 2).reshape(across * tile_px, across * tile_px, 4)


def _tile(photo: LabelledPhoto, tile_px: int, rng: np.random.Generator) -> Array:
    heights = np.zeros((tile_px, tile_px), np.uint8)
    boxes = photo.boxes * tile_px / np.tile(photo.image.shape[1::-1], 2)
    oval = rng.random() < 0.75
    for (x0, y0, x1, y1), height in zip(boxes.tolist(), np.sort(rng.uniform(0, 255, len(boxes))), strict=True):
        if oval:
            cv2.ellipse(heights, (((x0 + x1) / 2, (y0 + y1) / 2), (x1 - x0, y1 - y0), 0), height, cv2.FILLED)
        else:
            cv2.rectangle(heights, (round(x0), round(y0)), (round(x1), round(y1)), height, cv2.FILLED)
    return np.dstack([cv2.resize(photo.image, heights.shape, interpolation=cv2.INTER_AREA), heights])


def _blobs(rng: np.random.Generator) -> Array:
    sheet = np.zeros((BLOBS_PX, BLOBS_PX, 2), np.uint8)
    for height in np.linspace(1, 255, 2200):
        length, width = rng.uniform((50, 3), (170, 10)) if rng.random() < 0.3 else rng.uniform((18, 8), (60, 22))
        shape = (rng.uniform(0, BLOBS_PX, 2).tolist(), (length, width), rng.uniform(0, 180))
        cv2.ellipse(sheet, shape, (height, rng.uniform(0, 255)), cv2.FILLED)
    return sheet

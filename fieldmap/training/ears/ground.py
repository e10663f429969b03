"""Ground without wheat, which teaches the ear networks to find nothing there."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from fieldmap.core.arrays import Pixels
from fieldmap.imagery.decode import decode_upright, find_images
from fieldmap.training.labels import LabelledPhoto
from fieldmap.training.mosaics import TILE_MM

SIDE_PX = 384
SOILS = 24


def ground_photos(folders: Iterable[Path] = ()) -> list[LabelledPhoto]:
    """Drawn soils, and the photos in the folders, each taken to be about half a metre across."""
    rng, none = np.random.default_rng(0), np.zeros((0, 4))
    photos = [LabelledPhoto("soil", "drawn soil", _soil(rng), none, TILE_MM / SIDE_PX) for _ in range(SOILS)]
    for path in (path for folder in folders for path in find_images(folder)):
        image = decode_upright(path)
        photos.append(LabelledPhoto(path.name, "other ground", image, none, 1.1 * TILE_MM / min(image.shape[:2])))
    return photos


def _soil(rng: np.random.Generator) -> Pixels:
    """Of some colour and roughness, lit from one side, with pebbles and straw."""
    relief = np.zeros((SIDE_PX, SIDE_PX), np.float32)
    for cells in (4, 16, 48, 128):
        noise = rng.standard_normal((cells, cells), np.float32) * rng.uniform(0, 0.12)
        relief += cv2.resize(noise, relief.shape, interpolation=cv2.INTER_CUBIC)
    litter = np.zeros_like(relief)
    for x, y in rng.integers(SIDE_PX, size=(rng.integers(60), 2)).tolist():
        straw = rng.random() < 0.5
        axes = (rng.integers(15, 70), rng.integers(1, 4)) if straw else rng.integers(3, 16, 2)
        cv2.ellipse(litter, (x, y), tuple(map(int, axes)), rng.uniform(0, 180), 0, 360, rng.uniform(-0.2, 0.6), -1)
    relief += cv2.GaussianBlur(litter, (0, 0), 1)
    shade = 1 + relief + rng.uniform(0, 2) * (relief - np.roll(relief, 2, rng.integers(2)))
    colour = rng.uniform(60, 190) * np.array([0.72, 0.88, 1]) ** rng.uniform(0, 2)
    return (shade[..., None] * colour).clip(0, 255).astype(np.uint8)

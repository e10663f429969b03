"""Ground without wheat, which teaches the ear networks to find nothing there."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from fieldmap.core.arrays import Array, Pixels
from fieldmap.imagery.decode import decode_upright, find_images
from fieldmap.simulate.noise import mottle
from fieldmap.training.labels import LabelledPhoto
from fieldmap.training.mosaics import TILE_MM

SIDE_PX = 384
SOILS, SCRUBS = 80, 200


def ground_photos(folders: Iterable[Path] = ()) -> list[LabelledPhoto]:
    """Drawn soils and scrub, and the photos in the folders, each taken to be about half a metre across."""
    rng, none = np.random.default_rng(0), np.zeros((0, 4))
    photos = [LabelledPhoto("soil", "drawn soil", _soil(rng), none, TILE_MM / SIDE_PX) for _ in range(SOILS)]
    photos += [LabelledPhoto("scrub", "drawn scrub", _scrub(rng), none, TILE_MM / SIDE_PX) for _ in range(SCRUBS)]
    for path in (path for folder in folders for path in find_images(folder)):
        image = decode_upright(path)
        photos.append(LabelledPhoto(path.name, "other ground", image, none, 1.1 * TILE_MM / min(image.shape[:2])))
    return photos


def _soil(rng: np.random.Generator) -> Pixels:
    """Of some colour and roughness, lit from one side, with pebbles, straw and sometimes furrows."""
    relief = _clumps(rng, 0.12)
    if rng.random() < 0.5:
        across = np.indices(relief.shape).T @ rng.normal(0, 0.25, 2) + _clumps(rng, 0.5)
        relief += rng.uniform(0.05, 0.3) * np.sin(across) * (1 + _clumps(rng, 0.6))
    litter = np.zeros_like(relief)
    for x, y in rng.integers(SIDE_PX, size=(rng.integers(60), 2)).tolist():
        straw = rng.random() < 0.5
        axes = (rng.integers(15, 70), rng.integers(1, 4)) if straw else rng.integers(3, 16, 2)
        cv2.ellipse(litter, (x, y), tuple(map(int, axes)), rng.uniform(0, 180), 0, 360, rng.uniform(-0.2, 0.6), -1)
    relief += cv2.GaussianBlur(litter, (0, 0), 1)
    shade = 1 + relief + rng.uniform(0, 2) * (relief - np.roll(relief, 2, rng.integers(2)))
    colour = rng.uniform(60, 190) * np.array([0.72, 0.88, 1]) ** rng.uniform(0, 2)
    return (shade[..., None] * colour).clip(0, 255).astype(np.uint8)


def _scrub(rng: np.random.Generator) -> Pixels:
    """Clumps of small leaves over shadow, as weeds and bushes show. Many clumps are the size of an ear."""
    height = _clumps(rng, 1)
    height /= height.std()
    lit = height - np.roll(height, rng.integers(-6, 7, 2), (0, 1))
    shade = np.full(height.shape, rng.uniform(0.05, 0.35), np.float32)
    leaf_px, least = rng.uniform(1.5, 6), rng.uniform(-2, 0.3)
    places = rng.integers(SIDE_PX, size=(min(int(SIDE_PX**2 / leaf_px**2 / 1.5), 20_000), 2))
    levels = height[*places.T] + rng.normal(0, 0.4, len(places))
    tones = np.exp(rng.uniform(0.1, 0.4) * levels + 0.15 * lit[*places.T] + rng.normal(0, 0.25, len(places)))
    for at in np.argsort(levels)[np.sort(levels) > least]:
        axes = (round(leaf_px * rng.uniform(0.7, 1.6)), round(leaf_px * 0.7))
        cv2.ellipse(shade, places[at, ::-1].tolist(), axes, rng.uniform(0, 180), 0, 360, tones[at], -1)
    shade = cv2.GaussianBlur(shade, (0, 0), rng.uniform(0.6, 2))[..., None]
    colour = rng.uniform(80, 160) * np.array([rng.uniform(0.3, 0.8), 1, rng.uniform(0.6, 1.05)])
    return (colour * shade ** np.array([rng.uniform(0.9, 1.4), 0.85, 1])).clip(0, 255).astype(np.uint8)


def _clumps(rng: np.random.Generator, most: float) -> Array:
    return np.sum([mottle((SIDE_PX, SIDE_PX), size, rng) * rng.uniform(0, most) for size in (96, 28, 16, 8, 3)], axis=0)

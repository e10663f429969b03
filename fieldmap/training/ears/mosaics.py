"""Training pictures for the ear detector: labelled photos laid edge to edge, turned and photographed again."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from fieldmap.core.arrays import Array, Pixels
from fieldmap.training.augment import recolour, rephotograph
from fieldmap.training.labels import LabelledPhoto

TILE_PX = 256
MOSAIC_GSD_MM = 1.2
COARSEST_GSD_MM = 3.6


@dataclass(frozen=True)
class Sample:
    image: Pixels
    boxes: Array
    exact_boxes: bool


class Mosaics:
    def __init__(self, photos: Sequence[LabelledPhoto], working_gsd_mm: float) -> None:
        self.photos = [photo.resampled(MOSAIC_GSD_MM) for photo in photos]
        self.gsd_mm = working_gsd_mm
        # Labels that were clicked as points come in boxes of one size, which teach nothing about sizes.
        self.sized = any(np.ptp(photo.boxes[:, 2] - photo.boxes[:, 0]) > 1 for photo in photos if len(photo.boxes))
        per_site = Counter(photo.site for photo in photos)
        # Small sites hold most of the variety, so their photos are drawn more often.
        weights = np.array([(per_site[photo.site] + 4) ** -0.45 for photo in photos])
        self.chances = weights / weights.sum()

    def draw(self, size_px: int, rng: np.random.Generator) -> Sample:
        tiles = [[self._tile(rng) for _ in range(3)] for _ in range(3)]
        canvas = np.vstack([np.hstack([image for image, _ in row]) for row in tiles])
        boxes = np.concatenate([tiles[r][c][1] + np.tile([c, r], 2) * TILE_PX for r in range(3) for c in range(3)])

        exact = rng.random() < 0.6
        cut_px = round(size_px * self.gsd_mm / MOSAIC_GSD_MM * np.exp(np.clip(rng.normal(0, 0.2), -0.45, 0.45)))
        centre = len(canvas) / 2 + rng.uniform(-1, 1, 2) * max(0, len(canvas) - cut_px + 50) / 2
        move = cv2.getRotationMatrix2D(tuple(centre), 0 if exact else rng.uniform(0, 360), 1)
        move[:, :2] *= np.exp(rng.normal(0, 0.05, 2))  # lenses squeeze the edges of a photo
        move[:, 2] = cut_px / 2 - move[:, :2] @ centre
        image = cv2.warpAffine(canvas, move, (cut_px, cut_px), flags=cv2.INTER_LINEAR)

        centres = ((boxes[:, :2] + boxes[:, 2:]) / 2 - 0.5) @ move[:, :2].T + move[:, 2] + 0.5
        halves = np.sqrt(((boxes[:, 2:] - boxes[:, :2]) / 2) ** 2 @ move[:, :2].T ** 2)
        boxes = np.hstack([centres - halves, centres + halves]) * size_px / cut_px
        return Sample(
            rephotograph(image, size_px, rng, COARSEST_GSD_MM / self.gsd_mm), boxes, bool(exact and self.sized)
        )

    def _tile(self, rng: np.random.Generator) -> tuple[Pixels, Array]:
        chance = rng.random()
        if chance < 0.05:  # the padding beside a loose photo
            return np.zeros((TILE_PX, TILE_PX, 3), np.uint8), np.zeros((0, 4))
        if chance < 0.08:
            return _bare_ground(rng), np.zeros((0, 4))
        photo = self.photos[rng.choice(len(self.photos), p=self.chances)].square(TILE_PX, rng)
        image, boxes = photo.image, photo.boxes
        if rng.random() < 0.5:
            image, boxes = cv2.transpose(image), boxes[:, [1, 0, 3, 2]]
        if rng.random() < 0.5:
            image, boxes = cv2.flip(image, 1), boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [TILE_PX, 0, TILE_PX, 0]
        if rng.random() < 0.5:
            image, boxes = cv2.flip(image, 0), boxes[:, [0, 3, 2, 1]] * [1, -1, 1, -1] + [0, TILE_PX, 0, TILE_PX]
        return recolour(image, rng, rng.uniform(0, 1.3)), boxes


def _bare_ground(rng: np.random.Generator) -> Pixels:
    """Soil of some colour and roughness, lit from one side."""
    relief = np.zeros((TILE_PX, TILE_PX), np.float32)
    for cells in (4, 16, 48, 128):
        noise = rng.standard_normal((cells, cells), np.float32) * rng.uniform(0, 0.12)
        relief += cv2.resize(noise, relief.shape, interpolation=cv2.INTER_CUBIC)
    shade = 1 + relief + rng.uniform(0, 2) * (relief - np.roll(relief, 2, rng.integers(2)))
    soil = shade[..., None] * rng.uniform(60, 190) * np.array([0.72, 0.88, 1])
    return recolour(soil.clip(0, 255).astype(np.uint8), rng)

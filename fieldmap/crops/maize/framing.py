"""Finding the plant in a side view, and cutting it out as the networks take it."""

from dataclasses import dataclass

import cv2
import numpy as np

from fieldmap.core.arrays import Array, Pixels, Points
from fieldmap.core.errors import UnusableImage
from fieldmap.imagery.decode import resample

SEARCH_PX = 480
SMALLEST_PX = 40
MARGIN = 0.1
FULLEST = 0.6
"""A plant before a plain backdrop fills less of the photo than this."""


@dataclass(frozen=True)
class Framing:
    """The photo's columns and rows at even steps across the cut-out."""

    columns: Array
    rows: Array

    def cut(self, image: Pixels, size_px: int) -> Pixels:
        (left, right), (top, bottom) = (np.round(edges[[0, -1]]).astype(int) for edges in (self.columns, self.rows))
        # Shrinking by area first keeps thin leaves whole. Columns keep twice the detail, for the stem's sake.
        rows = _resized(image[top:bottom, left:right], right - left, size_px)
        even = _resized(rows, 2 * size_px, size_px)
        steps = np.interp((np.arange(size_px) + 0.5) / size_px, np.linspace(0, 1, len(self.columns)), self.columns)
        x, y = np.meshgrid((steps - left) / (right - left) * 2 * size_px - 0.5, np.arange(size_px))
        return cv2.remap(even, x.astype(np.float32), y.astype(np.float32), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)

    def place(self, points: Points, size_px: int) -> Points:
        """Where points of the photo lie in the cut-out. Those outside it go to its edge."""
        axes = zip(points.T, (self.columns, self.rows), strict=True)
        return np.column_stack([np.interp(at, edges, np.linspace(0, size_px, len(edges))) for at, edges in axes])


def frame_plant(image: Pixels) -> Framing:
    """The box around the plant, with more room given to the columns near the stem, where leaves crowd."""
    small = resample(image, min(1, SEARCH_PX / max(image.shape[:2])))
    plant = _plant_mask(small)
    left, top, *span = cv2.boundingRect(plant.view(np.uint8))
    zoom = np.array(image.shape[1::-1]) / small.shape[1::-1]
    if (span * zoom).max() < SMALLEST_PX:
        raise UnusableImage(f"The plant is under {SMALLEST_PX} pixels across. Photograph it from closer.")
    # Thin leaves escape the mask, so a photo that the plant nearly fills is left whole.
    size = np.array(small.shape[1::-1])
    corner, margin = np.array([left, top]), np.where(span > 0.55 * size, size, MARGIN * max(span))
    left, top = np.maximum(corner - margin, 0).astype(int)
    right, bottom = np.minimum(corner + span + margin, size).astype(int)

    mass = plant[top:bottom, left:right].sum(0, dtype=np.float32)
    mass = cv2.GaussianBlur(mass[None], (0, 0), len(mass) / 12)[0]
    room = np.concatenate([[0], (0.7 + mass / mass.mean()).cumsum()])
    columns = np.interp(np.linspace(0, room[-1], 65), room, np.arange(left, right + 1))
    return Framing(columns * zoom[0], np.array([top, bottom]) * zoom[1])


def _plant_mask(image: Pixels) -> Array:
    """The green in a photo, and whatever thin and dark grows out of it: brown stems and withered leaves."""
    blue, green, red = cv2.split(image.astype(np.float32))
    foliage = (green - blue > 0.07 * (blue + green + red) + 5) & (green > 1.04 * red + 4)
    foliage |= (green - blue > 55) & (green > 0.93 * red)  # pale and yellowing leaves
    if foliage.sum() < 20:
        raise UnusableImage("No green plant is in the photo. Photograph one plant from the side, in colour.")
    if foliage.mean() > FULLEST:
        raise UnusableImage("Green fills the photo. Photograph one plant from the side, before a plain, light wall.")
    thin = cv2.morphologyEx(image[..., 0], cv2.MORPH_BLACKHAT, np.ones((15, 15), np.uint8)) > 35
    thin &= np.maximum(green, red) - blue > 0.05 * (blue + green + red) + 12
    count, parts = cv2.connectedComponents(cv2.dilate((foliage | thin).view(np.uint8), np.ones((7, 7), np.uint8)))
    greens = np.bincount(parts[foliage], minlength=count)
    plant = (greens >= 0.1 * greens.max())[parts] & (foliage | thin)

    # A leaf that touches a door frame must not bring the whole frame in. A seedling may be green only at its heart.
    rows, columns = np.nonzero(plant & foliage)
    (top, bottom), (left, right) = np.percentile([rows, columns], [0.5, 99.5], axis=1).T
    reach = max(bottom - top, right - left) * (0.9 if plant.sum() < 4000 else 0.35)
    y, x = np.ogrid[: plant.shape[0], : plant.shape[1]]
    return plant & (y > top - reach) & (y < bottom + reach) & (x > left - reach) & (x < right + reach)


def _resized(image: Pixels, width: int, height: int) -> Pixels:
    shrinks = width * height < image.shape[0] * image.shape[1]
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)

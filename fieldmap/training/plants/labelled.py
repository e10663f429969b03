"""Real patches that a user has checked, as `fieldmap labels` writes them."""

from pathlib import Path

import cv2
import numpy as np

from fieldmap.core.arrays import Array, Pixels, Points
from fieldmap.core.errors import UnusableImage
from fieldmap.core.tables import read_table
from fieldmap.imagery.decode import decode_upright, resample

Marked = tuple[Pixels, Points, Array]
"""A picture, its plants' hearts, and their leaves."""


def read_patches(folder: Path, gsd_mm: float, least_px: int) -> list[Marked]:
    """Each patch at that resolution, in the middle of a black square at least `least_px` wide."""
    images = read_table(folder / "images.csv", {"image": (), "gsd_mm": ()})
    points = read_table(folder / "points.csv", {"image": (), "x": (), "y": (), "label": ()})
    owners, marks = np.array(points.text("image")), np.column_stack([points.numbers(n) for n in ("x", "y", "label")])
    if not np.isfinite(marks).all():
        raise points.error(int(np.isnan(marks).any(1).argmax()), "a value is empty. Give x, y and the leaves.")
    patches = []
    for row, (name, own_mm) in enumerate(zip(images.text("image"), images.numbers("gsd_mm"), strict=True)):
        if not 0.1 <= own_mm <= 10:
            raise images.error(row, "gsd_mm is not between 0.1 and 10. Give the size of a pixel in millimetres.")
        try:
            image = resample(decode_upright(folder / "images" / name), own_mm / gsd_mm)
        except UnusableImage as error:
            raise images.error(row, f"{name}: {error}") from error
        spare = max(least_px, *image.shape) - np.array(image.shape[:2])
        (top, left), (bottom, right) = (spare // 2).tolist(), (spare - spare // 2).tolist()
        own = marks[owners == name]
        padded = cv2.copyMakeBorder(image, top, bottom, left, right, cv2.BORDER_CONSTANT)
        patches.append((padded, own[:, :2] * own_mm / gsd_mm + [left, top], own[:, 2]))
    return patches

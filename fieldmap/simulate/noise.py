"""The texture that simulated ground is made from."""

import cv2
import numpy as np

from fieldmap.core.arrays import Array


def mottle(shape: tuple[int, ...], size_px: float, rng: np.random.Generator) -> Array:
    """Smooth noise of about unit spread, with features of that size."""
    coarse = rng.standard_normal((np.divide(shape[:2], np.maximum(size_px, 1)) + 2).astype(int), np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)

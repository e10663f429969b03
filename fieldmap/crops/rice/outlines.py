"""The outline of a hill and the five numbers by which Zhu and others describe it."""

import cv2
import numpy as np

from fieldmap.core.arrays import Array, Pixels

JOIN_MM = 12
"""Leaves this close together are one hill."""


def segment(image: Pixels, gsd_mm: float) -> Array:
    """Otsu's threshold on excess green, closed so that each hill is one piece. Pure black counts as not seen."""
    green = cv2.GaussianBlur(cv2.transform(image, np.array([[-1.0, 2, -1, 64]])), (3, 3), 0)
    seen = image[::2, ::2, 1] > 0
    if not seen.any():
        return np.zeros_like(green)
    level = cv2.threshold(green[::2, ::2][seen], 0, 1, cv2.THRESH_OTSU)[0]
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(JOIN_MM / gsd_mm / 2) + 1,) * 2)
    return cv2.morphologyEx(((green > level) & (image[..., 1] > 0)).astype(np.uint8), cv2.MORPH_CLOSE, disc)


def describe(crop: Pixels, gsd_mm: float) -> Array:
    """Elongation, rectangularity, compactness and the first two Hu moments of the largest outline."""
    contours = cv2.findContours(segment(crop, gsd_mm), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    outline = max(contours, key=cv2.contourArea, default=None)
    if outline is None or (area := cv2.contourArea(outline)) < 4:
        return np.zeros(5)
    width, length = sorted(cv2.minAreaRect(outline)[1])
    first, second = cv2.HuMoments(cv2.moments(outline))[:2, 0]
    compactness = 4 * np.pi * area / cv2.arcLength(outline, True) ** 2
    return np.array([width / length, area / (width * length), compactness, np.log(first), np.log(second + 1e-6)])

"""Leaf blades as ribbons in space: x and y are level, and z is up."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from fieldmap.core.arrays import Array

SHIFT = 3  # OpenCV draws at an eighth of a pixel


@dataclass(frozen=True)
class Blades:
    """Each array has an entry for each leaf. Angles are radians."""

    base: Array
    length: Array
    width: Array
    azimuth: Array
    tilt: Array
    """From upright, at the base."""
    bend: Array
    """Further tilt by the tip."""
    stiffness: Array
    """At 1 the blade bends evenly; above that, mostly near its tip."""
    fold: Array
    """How far each half rises from flat."""
    twist: Array
    ripple: Array
    """Height of the waves along its edges, in half widths."""
    break_at: Array
    """The share of its length beyond which it hangs straight down."""

    def ribbons(self, rng: np.random.Generator, points: int) -> Array:
        """Leaves x (one edge, midrib, other edge) x points x 3."""
        count, s = len(self.length), np.linspace(0, 1, points)
        tilt = self.tilt[:, None] + self.bend[:, None] * s ** self.stiffness[:, None]
        hangs = ((s - self.break_at[:, None]) * 10).clip(0, 1)
        tilt = np.minimum(tilt + hangs * (3.05 - tilt), 3.5)
        azimuth = self.azimuth[:, None] + rng.normal(0, 0.35, (count, 1)) * s**2
        along = np.stack([np.sin(tilt) * np.cos(azimuth), np.sin(tilt) * np.sin(azimuth), np.cos(tilt)], -1)
        midrib = self.base[:, None] + (along.cumsum(1) - along[:, :1]) * self.length[:, None, None] / (points - 1)

        level = np.stack([-np.sin(azimuth), np.cos(azimuth), np.zeros_like(tilt)], -1)
        upper = np.cross(along, level)
        twist = (self.twist[:, None] * s**1.3)[..., None]
        across, up = level * np.cos(twist) + upper * np.sin(twist), upper * np.cos(twist) - level * np.sin(twist)
        half = self.width[:, None] / 2 * np.interp(s, [0, 0.15, 0.4, 0.6, 0.8, 1], [0.4, 0.75, 1, 0.95, 0.62, 0.03])
        waves = rng.uniform(0.06, 0.17, (count, 1)) * points
        edges = []
        for side in (-1, 1):
            phase = 2 * np.pi * (waves * s + rng.random((count, 1))) + rng.normal(0, 0.3, tilt.shape).cumsum(1)
            fold = self.fold[:, None] * (1.2 - 0.6 * s)
            rise = np.sin(fold) + self.ripple[:, None] * np.sin(phase) * np.sqrt(4 * s * (1 - s))
            edges.append(midrib + half[..., None] * (side * np.cos(fold)[..., None] * across + rise[..., None] * up))
        return np.stack([edges[0], midrib, edges[1]], 1)


def fixed(pixels: Array) -> Array:
    """Picture coordinates as `fill` and `stroke` take them."""
    return np.round((pixels - 0.5) * 2**SHIFT).astype(np.int32)


def fill(image: Array, one: Array, other: Array, colour: float | Sequence[float], line: int = cv2.LINE_8) -> None:
    """Paint the strip between two curves."""
    cv2.fillPoly(image, [np.concatenate([one, other[::-1]])], colour, line, SHIFT)


def stroke(image: Array, curve: Array, colour: float | Sequence[float], width_px: float = 1) -> None:
    cv2.polylines(image, [curve], False, colour, max(1, round(width_px)), cv2.LINE_8, SHIFT)

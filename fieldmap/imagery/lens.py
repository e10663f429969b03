"""The Brown lens model: which ray each pixel sees."""

import functools
from dataclasses import dataclass, replace

import numpy as np

from fieldmap.core.arrays import Array, Points


@dataclass(frozen=True)
class Lens:
    """Sizes are in pixels, and the principal point is measured from the picture's top left corner.

    A ray is given by its tangents: how far right and how far down it goes for one step forward.
    """

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = (0, 0, 0, 0, 0)
    """k1, k2, p1, p2, k3."""

    @classmethod
    def pinhole(cls, width: int, height: int, focal_px: float) -> "Lens":
        return cls(width, height, focal_px, focal_px, width / 2, height / 2)

    @property
    def focal_px(self) -> float:
        return (self.fx * self.fy) ** 0.5

    def resized(self, width: int, height: int) -> "Lens":
        x, y = width / self.width, height / self.height
        return replace(self, width=width, height=height, fx=self.fx * x, fy=self.fy * y, cx=self.cx * x, cy=self.cy * y)

    def pixels(self, rays: Points) -> Points:
        return self._distort(rays) * [self.fx, self.fy] + [self.cx, self.cy]

    def rays(self, pixels: Points) -> Points:
        seen = (np.asarray(pixels, float) - [self.cx, self.cy]) / [self.fx, self.fy]
        if not any(self.distortion) or not len(seen):
            return seen
        rays = seen  # OpenCV 4 and 5 name their iterated inverse differently, and the plain one stops too soon
        for _ in range(100):
            miss = seen - self._distort(rays)
            rays = rays + miss
            if abs(miss).max() < 1e-7:
                break
        return rays

    def outline(self, points_per_side: int = 8) -> Points:
        """Pixels around the picture's edge."""
        steps = np.linspace(0, 1, points_per_side, endpoint=False)[:, None]
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]) * [self.width, self.height]
        return np.vstack([corners[side] + steps * (corners[side + 1] - corners[side]) for side in range(4)])

    def _distort(self, rays: Points) -> Array:
        k1, k2, p1, p2, k3 = self.distortion
        x, y = rays[:, 0], rays[:, 1]
        r2 = x * x + y * y
        radial = 1 + r2 * (k1 + r2 * (k2 + r2 * k3))
        return np.column_stack(
            [x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x), y * radial + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y]
        )


@functools.lru_cache(maxsize=64)
def is_sound(lens: Lens) -> bool:
    """Whether the distortion can be undone out to the corners."""
    edge = lens.outline(2)
    with np.errstate(all="ignore"):
        return bool(abs(lens.pixels(lens.rays(edge)) - edge).max() < 1)

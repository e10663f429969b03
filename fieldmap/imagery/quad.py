"""A square as a photo shows it, in perspective."""

import functools
from dataclasses import dataclass

import cv2
import numpy as np
import shapely

from fieldmap.core.arrays import Array, Pixels, Points

UNIT = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float)
"""The square's corners on its own plane, where y runs down as in a picture."""
ALONG = np.roll(UNIT, -1, axis=0) - UNIT
INWARD = np.roll(ALONG, -1, axis=0)


@dataclass(frozen=True, eq=False)
class Quad:
    corners: Points
    """In pixels, clockwise."""

    @classmethod
    def through(cls, points: Points) -> "Quad":
        """Four points in any order. The first corner is the upper left one."""
        x, y = (points - points.mean(axis=0)).T
        return cls(points[np.argsort(np.arctan2(y, x))])

    @functools.cached_property
    def outline(self) -> shapely.Polygon:
        return shapely.Polygon(self.corners)

    @property
    def side_px(self) -> float:
        return float(self.outline.area**0.5)

    @property
    def is_convex(self) -> bool:
        (x, y), (next_x, next_y) = (
            np.diff(np.roll(self.corners, -turn, 0)[[0, 1, 2, 3, 0]], axis=0).T for turn in (0, 1)
        )
        return bool((x * next_y - y * next_x > 0).all())

    @property
    def squareness(self) -> float:
        """Its narrowest over its widest at the middle: the cosine of the camera's tilt, if it is a square."""
        left, right, top, bottom = self.to_pixels(0.5 + np.array([[-1, 0], [1, 0], [0, -1], [0, 1]]) / 100)
        widest, narrowest = np.linalg.svd([right - left, bottom - top], compute_uv=False)
        return float(narrowest / widest)

    @property
    def taper(self) -> float:
        """The least ratio of a side to the side opposite."""
        sides = np.hypot(*(np.roll(self.corners, -1, axis=0) - self.corners).T)
        return float((sides / np.roll(sides, 2)).min())

    @functools.cached_property
    def _matrix(self) -> Array:
        return cv2.getPerspectiveTransform(UNIT.astype(np.float32), self.corners.astype(np.float32))

    def to_pixels(self, on_square: Points) -> Points:
        return _through(on_square, self._matrix)

    def to_square(self, pixels: Points) -> Points:
        return _through(pixels, np.linalg.inv(self._matrix))

    def moved(self, inward: Array) -> "Quad":
        """With each side moved in at its start and at its end (4 x 2), by fractions of the square's side."""
        starts = np.column_stack([UNIT + INWARD * inward[:, :1], np.ones(4)])
        ends = np.column_stack([UNIT + ALONG + INWARD * inward[:, 1:], np.ones(4)])
        lines = np.cross(starts, ends)
        crossings = np.cross(np.roll(lines, 1, axis=0), lines)
        return Quad(self.to_pixels(crossings[:, :2] / crossings[:, 2:]))

    def rectified(self, image: Pixels, side_px: float, corner: Points, size: tuple[int, int]) -> Pixels:
        """A picture of that width and height in which the square is upright, with its first corner at `corner`."""
        shown = self.to_pixels((UNIT * size - corner) / side_px)
        # Warping skips pixels, so a much finer photo is averaged first.
        step, limit = max(1, int(self.side_px / side_px)), np.array(image.shape[1::-1])
        low = (shown.min(axis=0) - 2).clip(0, limit - step).astype(int)
        cut = (((shown.max(axis=0) + 2).clip(low + step, limit) - low) // step).astype(int)
        part = image[low[1] : low[1] + cut[1] * step, low[0] : low[0] + cut[0] * step]
        part = cv2.resize(part, cut.tolist(), interpolation=cv2.INTER_AREA) if step > 1 else part
        # OpenCV counts from the first pixel's centre, and we from its corner.
        ours, theirs = UNIT * side_px + corner - 0.5, (self.corners - low) / step - 0.5
        matrix = cv2.getPerspectiveTransform(theirs.astype(np.float32), ours.astype(np.float32))
        return cv2.warpPerspective(part, matrix, size)

    def with_margin(self, image: Pixels, side_px: float, margin_px: int) -> Pixels:
        """The square rectified, with that much around it."""
        size = int(np.ceil(side_px)) + 2 * margin_px
        return self.rectified(image, side_px, np.full(2, margin_px), (size, size))


def _through(points: Points, matrix: Array) -> Points:
    moved = points @ matrix[:, :2].T + matrix[:, 2]
    return moved[..., :2] / moved[..., 2:]

"""Work out something smooth at a few of a picture's pixels, and interpolate it over the rest."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from fieldmap.core.arrays import Array, Points


@dataclass(frozen=True)
class Lattice:
    width: int
    height: int
    step_px: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.height // self.step_px + 3, self.width // self.step_px + 3

    def points(self) -> Points:
        """Row by row, starting and ending just outside the picture so that its edges are interpolated too."""
        x, y = np.meshgrid(*(np.arange(count) - 0.5 for count in self.shape[::-1]))
        return np.column_stack([x.ravel(), y.ravel()]) * self.step_px

    def fill(self, values: Array) -> Array:
        """From values at the points to values at every pixel."""
        step = self.step_px
        coarse = values.astype(np.float32).reshape(*self.shape, -1)
        return cv2.resize(coarse, None, fx=step, fy=step)[step : step + self.height, step : step + self.width]

    def bands(self, values: Array) -> Iterator[tuple[slice, Array]]:
        """As `fill`, a few rows at a time so that they stay in the cache, and with the channels first."""
        step = self.step_px
        coarse = values.astype(np.float32).reshape(*self.shape, -1)
        wide = np.stack([cv2.resize(plane, None, fx=step, fy=1) for plane in coarse.transpose(2, 0, 1)])
        wide, down = wide[..., step : step + self.width], (np.arange(step, dtype=np.float32)[:, None] + 0.5) / step
        for row, top in enumerate(range(-step // 2, self.height, step)):
            rows, above = slice(max(top, 0), min(top + step, self.height)), wide[:, row, None]
            band = down[rows.start - top : rows.stop - top] * (wide[:, row + 1, None] - above)
            yield rows, np.add(band, above, out=band)

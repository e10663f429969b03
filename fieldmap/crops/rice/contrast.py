"""How much greener, brighter and redder each spot is than the ground around it.

Mud, water, sky and white balance change slowly over a picture and hills do not, so they all drop out here.
That is what lets a finder trained on drawn paddies work on real ones.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from fieldmap.core.arrays import Array, Pixels, Points
from fieldmap.imagery.decode import resample

GSD_MM = 10.0
GROUND_PX, BLOCK_PX = 25, 160
HILL_SIGMA_PX, SURROUND_SIGMA_PX = 1.3, 4.5
LEAST_DEVIATION = 0.002
"""A tenth of a grey level or so. It keeps JPEG blocks on smooth water from passing for hills."""
_MIX = np.array([[-1, 2, -1], [1 / 3, 1 / 3, 1 / 3], [-1, 0, 1]])


@dataclass(frozen=True)
class Contrast:
    """Rasters at about `GSD_MM`."""

    picture: Pixels
    """Excess green, brightness and redness against the surroundings, as the finder's network takes them."""
    band: Array
    """Excess green at the size of a hill, as a share of the ground's brightness."""
    deviation: Array
    """The robust standard deviation of `band` nearby."""
    ground: Array
    """The surroundings' excess green, brightness and redness, at a quarter of the size."""
    seen: Array
    pixel_m: Array
    """Along x and y."""

    def index(self, xy_m: Points) -> tuple[Array, Array]:
        column, row = (xy_m / self.pixel_m).astype(int).clip(0, np.array(self.band.shape[::-1]) - 1).T
        return row, column

    def peak(self, xy_m: Points) -> Array:
        """The highest of `band` within two pixels of each place."""
        steps = (np.indices((5, 5)).reshape(2, -1).T - 2) * self.pixel_m
        return self.band[self.index((xy_m[:, None] + steps).reshape(-1, 2))].reshape(-1, 25).max(axis=1)


def measure_contrast(image: Pixels, gsd_mm: float) -> Contrast:
    """Pure black counts as not seen."""
    small = resample(image, gsd_mm / GSD_MM)
    size = small.shape[1::-1]
    seen = cv2.erode(cv2.bitwise_not(cv2.inRange(small, (0, 0, 0), (0, 0, 0))), np.ones((3, 3), np.uint8))
    small = cv2.copyTo(small, seen)
    ground = cv2.transform(_surroundings(small), _MIX) / (_surroundings(seen)[..., None] / 255 + 1e-4)
    gain = cv2.resize(1 / np.maximum(ground[..., 1], 25), size)
    gain[seen == 0] = 0
    colours, spare = cv2.split(small), np.empty_like(gain)

    # A photo gives millions of pixels, and fresh memory costs more than the sums, so buffers are used again.
    def stand_out(index: int, layer: Array | None = None) -> Array:
        blue, green, red = _MIX[index]
        layer = cv2.addWeighted(colours[0], blue, colours[1], green, 0, layer, cv2.CV_32F)
        cv2.addWeighted(layer, 1, colours[2], red, 0, layer, cv2.CV_32F)
        layer -= cv2.resize(ground[..., index].copy(), size, spare)
        layer *= gain
        return layer

    layer = stand_out(0)
    band = cv2.GaussianBlur(layer, (0, 0), HILL_SIGMA_PX)
    band -= cv2.GaussianBlur(layer, (19, 19), SURROUND_SIGMA_PX, spare)
    deviation, planes = cv2.resize(_deviations(band, seen), size), []
    for index, (unit, half_way) in enumerate(((deviation, 18), (1, 0.25), (deviation, 36))):
        layer = stand_out(index, layer) if index else layer
        layer /= unit
        layer /= np.add(np.abs(layer, spare), half_way, spare)
        planes.append(cv2.convertScaleAbs(layer, alpha=127, beta=128))
    pixel_m = np.divide(image.shape[1::-1], size) * gsd_mm / 1000
    return Contrast(cv2.merge(planes), band, deviation, ground, seen > 0, pixel_m)


def _surroundings(image: Array) -> Array:
    return cv2.blur(cv2.blur(resample(image, 0.25).astype(np.float32), (GROUND_PX // 4 + 1,) * 2), (5, 5))


def _deviations(band: Array, seen: Array) -> Array:
    """One for each block of the picture. A block that is mostly unseen takes the others' median."""
    rows, columns = (max(1, round(side / BLOCK_PX)) for side in band.shape)
    found = np.full((rows, columns), np.nan, np.float32)
    for row, strips in enumerate(zip(*(np.array_split(part[::3, ::3], rows) for part in (band, seen)), strict=True)):
        for column, (block, shown) in enumerate(zip(*(np.array_split(s, columns, 1) for s in strips), strict=True)):
            values = block[shown > 0]
            if len(values) > block.size / 5:
                found[row, column] = 1.4826 * np.median(abs(values - np.median(values)))
    known = np.isfinite(found)
    return np.where(known, found, np.median(found[known]) if known.any() else 0.02).clip(LEAST_DEVIATION, None)

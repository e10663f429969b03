"""How much greener, brighter and redder each spot is than the ground around it.

Mud, water, sky and white balance change slowly over a picture and hills do not, so they all drop out here.
That is what lets a finder trained on drawn paddies work on real ones.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from fieldmap.core.arrays import Array, Pixels, Points
from fieldmap.imagery.decode import resample

GSD_MM = 10.0
GROUND_PX, BLOCK_PX, STRIP_PX = 25, 160, 64
CELL_PX = 4
"""Of `Contrast.ground`."""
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
    """The surroundings' excess green, brightness and redness, in cells of `CELL_PX`."""
    seen: Array
    pixel_m: Array
    """Along x and y."""

    def index(self, xy_m: Points) -> tuple[Array, Array]:
        column, row = (xy_m / self.pixel_m).astype(int).clip(0, np.array(self.band.shape[::-1]) - 1).T
        return row, column

    def peak(self, xy_m: Points) -> Array:
        """The highest of `band` within two pixels of each place."""
        (row, column), (height, width), steps = self.index(xy_m), self.band.shape, np.arange(-2, 3)[:, None]
        rows, columns = (row + steps).clip(0, height - 1), (column + steps).clip(0, width - 1)
        return self.band.take(rows[:, None] * width + columns).max(axis=(0, 1))


def measure_contrast(image: Pixels, gsd_mm: float) -> Contrast:
    """Pure black counts as not seen."""
    small = resample(image, gsd_mm / GSD_MM)
    height, width = small.shape[:2]
    seen = cv2.erode(cv2.bitwise_not(cv2.inRange(small, (0, 0, 0), (0, 0, 0))), np.ones((3, 3), np.uint8))
    small = cv2.copyTo(small, seen)
    ground = cv2.transform(_surroundings(small), _MIX) / (_surroundings(seen)[..., None] / 255 + 1e-4)
    grounds, gain = cv2.split(ground), 1 / np.maximum(ground[..., 1], 25)
    # A photo gives millions of pixels, so they are worked on in strips that stay in the processor's cache.
    strips = [slice(top, min(top + STRIP_PX, height)) for top in range(0, height, STRIP_PX)]

    def stand_out(rows: slice, *indices: int) -> Iterator[Array]:
        blue, green, red = cv2.split(small[rows])
        scale = cv2.copyTo(_enlarged(gain, rows, width), seen[rows])
        for index in indices:
            layer = cv2.addWeighted(blue, _MIX[index, 0], green, _MIX[index, 1], 0, dtype=cv2.CV_32F)
            cv2.addWeighted(layer, 1, red, _MIX[index, 2], 0, layer, cv2.CV_32F)
            layer -= _enlarged(grounds[index], rows, width)
            layer *= scale
            yield layer

    greenness, picture = np.empty((height, width), np.float32), np.empty_like(small)
    for rows in strips:
        (greenness[rows],) = stand_out(rows, 0)
    band = cv2.GaussianBlur(greenness, (0, 0), HILL_SIGMA_PX)
    spare = cv2.GaussianBlur(greenness, (19, 19), SURROUND_SIGMA_PX)
    band -= spare
    deviation = cv2.resize(_deviations(band, seen), (width, height), spare)
    for rows in strips:
        layers, halves = (greenness[rows], *stand_out(rows, 1, 2)), (18 * deviation[rows], 0.25, 36 * deviation[rows])
        cv2.merge(list(map(_squashed, layers, halves)), picture[rows])
    pixel_m = np.divide(image.shape[1::-1], (width, height)) * gsd_mm / 1000
    return Contrast(picture, band, deviation, ground, seen > 0, pixel_m)


def _surroundings(image: Array) -> Array:
    """The local mean, with a value for each cell."""
    cells = cv2.copyMakeBorder(image, 0, -len(image) % CELL_PX, 0, -image.shape[1] % CELL_PX, cv2.BORDER_REPLICATE)
    cells = resample(resample(cells, 0.5), 2 / CELL_PX).astype(np.float32)
    return cv2.blur(cv2.blur(cells, (GROUND_PX // CELL_PX + 1,) * 2), (5, 5))


def _enlarged(cells: Array, rows: slice, width: int) -> Array:
    """Some rows of pixels, interpolated from the cells."""
    first = max(0, rows.start // CELL_PX - 1)
    pixels = cv2.resize(cells[first : rows.stop // CELL_PX + 2], None, fx=CELL_PX, fy=CELL_PX)
    return pixels[rows.start - first * CELL_PX : rows.stop - first * CELL_PX, :width]


def _squashed(layer: Array, half_way: Array | float) -> Array:
    """As bytes: 0 becomes 128, and `half_way` goes half of the way from there to 255."""
    whole = np.abs(layer)
    whole += half_way
    return cv2.convertScaleAbs(np.divide(layer, whole, whole), alpha=127, beta=128)


def _deviations(band: Array, seen: Array) -> Array:
    """One for each block of the picture. A block that is mostly unseen takes the others' median."""
    rows, columns = (max(1, round(side / BLOCK_PX)) for side in band.shape)
    found = np.full((rows, columns), np.nan, np.float32)
    for row, strips in enumerate(zip(*(np.array_split(part[::3, ::3], rows) for part in (band, seen)), strict=True)):
        for column, (block, shown) in enumerate(zip(*(np.array_split(s, columns, 1) for s in strips), strict=True)):
            values = block[shown > 0]
            if len(values) > block.size / 5:
                found[row, column] = 1.4826 * _middle(abs(values - _middle(values)))
    known = np.isfinite(found)
    return np.where(known, found, np.median(found[known]) if known.any() else 0.02).clip(LEAST_DEVIATION, None)


def _middle(values: Array) -> float:
    """The median, but for the checks that make NumPy's own several times slower on a small block."""
    return np.sort(values)[len(values) // 2]

"""Which bands of an orthomosaic are red, green and blue, and how their values become a photo's."""

import itertools
import re
from dataclasses import dataclass

import cv2
import numpy as np
import rasterio
from rasterio.enums import ColorInterp, MaskFlags, Resampling
from rasterio.windows import Window

from fieldmap.core.arrays import Array, Pixels
from fieldmap.core.errors import FieldmapError

_WAVELENGTHS_NM = {"red": (610, 690), "green": (520, 590), "blue": (440, 500)}
_FULL_SCALES = (1, 255, 4095, 65535)
BLANK_PX = 15
"""Pure black or white this wide is the fill around a mosaic, even where no mask says so."""


@dataclass(frozen=True)
class Bands:
    rgb: tuple[int, ...]
    alpha: int | None
    white: float
    gamma: float

    def read(self, raster: rasterio.DatasetReader, window: Window, shrink: int = 1) -> tuple[Pixels, Array]:
        """The window's pixels, and 1 where they show ground."""
        shape = (max(1, round(window.height / shrink)), max(1, round(window.width / shrink)))
        planes = raster.read(self.rgb[::-1], window=window, out_shape=(3, *shape), resampling=Resampling.average)
        valid = np.ones(shape, bool)
        if self.alpha:
            valid = raster.read(self.alpha, window=window, out_shape=shape) > 0
        elif MaskFlags.per_dataset in raster.mask_flag_enums[0]:
            valid = raster.read_masks(1, window=window, out_shape=shape) > 0
        if raster.nodata is not None and not (planes.dtype == np.uint8 and raster.nodata in (0, 255)):
            valid &= (planes != raster.nodata).any(axis=0)
        if planes.dtype != np.uint8:
            valid &= np.isfinite(planes).all(axis=0)
            levels = np.nan_to_num(planes.astype(np.float32) / self.white).clip(0, 1)
            planes = (255 * levels**self.gamma + 0.5).astype(np.uint8)
        image = cv2.merge(list(planes))
        # Shade and glints are pure black or white too, but only a few pixels wide.
        blank = cv2.inRange(image, (0, 0, 0), (0, 0, 0)) | cv2.inRange(image, (255, 255, 255), (255, 255, 255))
        blank = cv2.morphologyEx(blank, cv2.MORPH_OPEN, np.ones((BLANK_PX, BLANK_PX), np.uint8))
        return image, (valid & (blank == 0)).view(np.uint8)


def find_bands(raster: rasterio.DatasetReader, given: tuple[int, ...] | None = None) -> Bands:
    rgb = given or _named(raster)
    if len(set(rgb)) != 3 or not all(1 <= band <= raster.count for band in rgb):
        raise FieldmapError(f"{raster.name} has {raster.count} bands. Give --bands as three of them, such as 3,2,1.")
    sample = _sample(raster)
    alpha = next((band for band, kind in enumerate(raster.colorinterp, 1) if kind == ColorInterp.alpha), None)
    if alpha is None and raster.count > 3 and raster.count not in rgb:
        last = sample[-1]
        if last.max() > 0 and np.isin(last, (0, last.max())).mean() > 0.97:  # an alpha band that nobody tagged
            alpha = raster.count
    if raster.dtypes[0] == "uint8":
        return Bands(rgb, alpha, 255, 1)

    values = sample[np.array(rgb) - 1][:, sample[alpha - 1] > 0 if alpha else slice(None)]
    values = values[np.isfinite(values) & (values > 0) & (values != raster.nodata)]
    bright = float(np.quantile(values, 0.998)) if values.size else 1
    full = next((scale for scale in _FULL_SCALES if 0.5 * scale < bright <= scale), None)
    if full:
        return Bands(rgb, alpha, full, 1)
    # Reflectance is linear and dark, where a photo is not.
    return Bands(rgb, alpha, bright, 0.55 if values.size and np.median(values) < 0.3 * bright else 1)


def _named(raster: rasterio.DatasetReader) -> tuple[int, ...]:
    if raster.count < 3:
        raise FieldmapError(f"{raster.name} has no red, green and blue bands. Give the colour orthomosaic.")
    kinds = [kind.name for kind in raster.colorinterp]
    # Programs label the first three bands of a multispectral file red, green and blue whatever they hold.
    if raster.count > 4 and kinds[:3] == ["red", "green", "blue"]:
        kinds = []
    for names in (raster.descriptions, kinds):
        colours = [_colour(name or "") for name in names]
        if all(colour in colours for colour in _WAVELENGTHS_NM):
            return tuple(colours.index(colour) + 1 for colour in _WAVELENGTHS_NM)
    if raster.count > 4:
        raise FieldmapError(
            f"{raster.name} has {raster.count} bands, and does not say which are red, green and blue. "
            "Give them with --bands, such as 3,2,1."
        )
    return (1, 2, 3)


def _colour(name: str) -> str | None:
    words = re.findall(r"[a-z]+|\d+", name.lower())
    for colour, (shortest, longest) in _WAVELENGTHS_NM.items():
        by_name = (colour in words or words == [colour[0]]) and "edge" not in words
        if by_name or any(word.isdigit() and shortest <= int(word) <= longest for word in words):
            return colour
    return None


def _sample(raster: rasterio.DatasetReader) -> Array:
    """Bands by pixels, from small windows all over the raster."""
    side = min(48, raster.width, raster.height)
    tops, lefts = (np.linspace(0, size - side, 7).astype(int) for size in raster.shape)
    windows = [Window(left, top, side, side) for top, left in itertools.product(tops, lefts)]
    return np.hstack([raster.read(window=window).reshape(raster.count, -1) for window in windows])

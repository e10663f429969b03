"""One square of the Web Mercator map."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import shapely
from affine import Affine

from fieldmap.core.arrays import Array, Pixels, Points
from fieldmap.imagery.frame import Frame, warp_matrix
from fieldmap.survey.canvas import fill

SIZE = 256
DEEPEST_ZOOM = 25
EQUATOR_M = 40_075_017


def zoom_for(pixel_m: float, lat: float) -> float:
    """The zoom at which a pixel has that size on the ground."""
    return float(np.log2(EQUATOR_M * np.cos(np.radians(lat)) / SIZE / pixel_m))


@dataclass(frozen=True)
class Tile:
    zoom: int
    x: int
    y: int

    def to_pixels(self, lonlat: Points) -> Points:
        """Measured from the tile's top left corner."""
        across = lonlat[:, 0] / 360 + 0.5
        down = 0.5 - np.arcsinh(np.tan(np.radians(lonlat[:, 1]))) / (2 * np.pi)
        return (np.column_stack([across, down]) * 2**self.zoom - [self.x, self.y]) * SIZE

    def to_lonlat(self, pixels: Points) -> Points:
        across, down = ((pixels / SIZE + [self.x, self.y]) / 2**self.zoom).T
        return np.column_stack([(across - 0.5) * 360, np.degrees(np.arctan(np.sinh((0.5 - down) * 2 * np.pi)))])

    def box(self, margin_px: float = 0) -> shapely.Geometry:
        """In longitude and latitude."""
        corners = np.array([[-margin_px, SIZE + margin_px], [SIZE + margin_px, -margin_px]])
        return shapely.box(*self.to_lonlat(corners).ravel())

    def to_frame(self, frame: Frame, near: shapely.Geometry) -> Affine:
        """From pixels to metres in the frame: exact at the part of `near` that the tile shows."""
        low, high = np.sort(self.to_pixels(np.reshape(near.bounds, (2, 2))), axis=0).clip(0, SIZE)
        middle, step = (low + high) / 2, 2.0 ** (self.zoom - 20)
        at, right, down = frame.xy(self.to_lonlat(middle + step * np.array([[0, 0], [1, 0], [0, 1]])))
        (a, d), (b, e) = (right - at) / step, (down - at) / step
        return Affine(a, b, at[0], d, e, at[1]) @ Affine.translation(*-middle)

    def inside(self, area: shapely.Geometry) -> Array:
        """Which pixels lie in an area of longitude and latitude."""
        return fill(shapely.transform(area, self.to_pixels), (SIZE, SIZE))

    @staticmethod
    def blank() -> Pixels:
        return np.zeros((SIZE, SIZE, 4), np.uint8)

    @staticmethod
    def sample(image: Array, to_image: Affine, smooth: bool, **border: Any) -> Array:
        """The image as the tile sees it. `to_image` leads from the tile's pixels to the image's."""
        centres = warp_matrix(to_image)
        flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_LINEAR if smooth else cv2.INTER_NEAREST)
        return cv2.warpAffine(image, centres, (SIZE, SIZE), flags=flags, **border)

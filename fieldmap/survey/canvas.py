"""A north-up picture of some ground, pieced together from images."""

from dataclasses import replace

import cv2
import numpy as np
import shapely
from affine import Affine

from fieldmap.core.arrays import Array, Pixels
from fieldmap.imagery.frame import move_shape, warp_matrix
from fieldmap.imagery.patch import Needs, Source, lay_out


class Canvas:
    """Blue, green, red and opacity. It starts clear."""

    def __init__(self, area: shapely.Geometry, gsd_mm: float) -> None:
        self.gsd_mm = gsd_mm
        self.to_ground, (width, height) = lay_out(area, np.array([1.0, 0.0]), gsd_mm)
        self.image: Pixels = np.zeros((height, width, 4), np.uint8)

    def paste_source(self, source: Source, area: shapely.Geometry) -> None:
        """Raises `UnusableImage` or `OSError` if it cannot be read."""
        needs = replace(Needs.of_bare_ground(), working_gsd_mm=self.gsd_mm, sharp_at_mm=None)
        patch = source.read(area.buffer(max(self.gsd_mm, source.gsd_mm) / 250), needs)
        self.paste(patch.image, patch.transform, area.intersection(patch.seen))

    def paste(self, image: Pixels, to_ground: Affine, area: shapely.Geometry) -> None:
        """The part of an image that shows the area."""
        if area.is_empty:
            return
        shape = move_shape(area, ~self.to_ground)
        low, high = np.reshape(shape.bounds, (2, 2))
        (left, top), (right, bottom) = low.clip(0).astype(int), (high + 2).clip(0).astype(int)
        window = self.image[top:bottom, left:right]
        if window.size:
            corner = Affine.translation(left, top)
            centres = warp_matrix(~to_ground @ self.to_ground @ corner)
            options = {"flags": cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR, "borderMode": cv2.BORDER_REPLICATE}
            moved = cv2.warpAffine(image, centres, window.shape[1::-1], **options)
            inside = fill(move_shape(shape, ~corner), window.shape[:2])
            window[inside] = cv2.cvtColor(moved, cv2.COLOR_BGR2BGRA)[inside]


def rings(area: shapely.Geometry) -> list[Array]:
    """An area in pixels, as OpenCV draws it with `shift=4`."""
    found = shapely.get_rings(shapely.get_parts(area))
    return [((shapely.get_coordinates(ring) - 0.5) * 16).astype(np.int32) for ring in found]


def fill(area: shapely.Geometry, shape: tuple[int, ...]) -> Array:
    """Which pixels lie in an area that is given in pixels."""
    shown = shapely.clip_by_rect(area, -2, -2, shape[1] + 2, shape[0] + 2)
    return cv2.fillPoly(np.zeros(shape, np.uint8), rings(shown), 1, shift=4).view(bool)

"""Open ground between hills: strips that were never planted, and ground with no rows."""

from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from affine import Affine

from fieldmap.core.arrays import Array
from fieldmap.fields.shapes import polygons_of
from fieldmap.imagery.frame import move_shape

STRIP_ROWS, STRIP_ROWS_TO_EDGE = 10, 6.5
"""A transplanter has up to eight rows, so a clear line across more is no skip of the machine."""
MOST_PIXELS = 16_000_000


@dataclass(frozen=True)
class Clearance:
    """The distance to the nearest point, as a raster over the view."""

    distance: Array
    visible: Array
    corner: complex
    pixel: float

    @classmethod
    def of(cls, at: Array, view: shapely.Geometry, pixel: float) -> "Clearance":
        left, low, right, high = view.bounds
        pixel = max(pixel, ((right - left) * (high - low) / MOST_PIXELS) ** 0.5)
        corner, shape = (
            complex(left - pixel, low - pixel),
            (int((high - low) / pixel) + 3, int((right - left) / pixel) + 3),
        )
        visible, empty = np.zeros(shape, np.uint8), np.ones(shape, np.uint8)
        rings = [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(view))]
        cv2.fillPoly(visible, [((ring - [corner.real, corner.imag]) / pixel).astype(np.int32) for ring in rings], 1)
        empty[cls(empty, visible, corner, pixel).index(at)] = 0
        return cls(cv2.distanceTransform(empty, cv2.DIST_L2, 5) * pixel, visible > 0, corner, pixel)

    def index(self, at: Array) -> tuple[Array, Array]:
        place, (height, width) = (at - self.corner) / self.pixel, self.distance.shape
        return place.imag.astype(int).clip(0, height - 1), place.real.astype(int).clip(0, width - 1)

    def outline(self, mask: Array) -> shapely.Geometry:
        return outline(mask, Affine(self.pixel, 0, self.corner.real, 0, self.pixel, self.corner.imag))

    def beyond(self, reach: float, grown: float) -> shapely.Geometry:
        """The ground farther than `reach` from every point, and what lies within `grown` of that."""
        core = (self.distance > reach) & self.visible
        if not core.any():
            return shapely.Polygon()
        return self.outline(cv2.distanceTransform((~core).astype(np.uint8), cv2.DIST_L2, 5) * self.pixel <= grown)

    def on_strip(self, at: Array, heading: Array, spacing: Array, row_spacing: float) -> Array:
        """Which places lie on a long straight clearing across the rows, such as a channel or a bund."""
        turns = np.exp(1j * np.radians(np.arange(30, 151, 3)))
        rays = (heading[:, None, None] * turns[:, None] * [1, -1]).ravel()
        owner = np.repeat(np.arange(len(at)), 2 * len(turns))
        reach, left_view, alive = np.zeros(len(rays)), np.zeros(len(rays), bool), np.arange(len(rays))
        step = 0.4 * float(np.median(spacing)) if len(at) else row_spacing
        for length in np.arange(0.8 * row_spacing, 2 * STRIP_ROWS * row_spacing, step):
            index = self.index(at[owner[alive]] + length * rays[alive])
            left_view[alive] = ~self.visible[index]
            alive = alive[self.visible[index] & (self.distance[index] > 0.68 * spacing[owner[alive]])]
            reach[alive] = length
        rows = reach.reshape(len(at), len(turns), 2) * turns.imag[:, None] / row_spacing
        cut = left_view.reshape(rows.shape)
        long = rows.sum(axis=2) >= np.where(cut.any(axis=2), STRIP_ROWS_TO_EDGE, STRIP_ROWS)
        return (long & ((rows > 1.2) | cut).all(axis=2)).any(axis=1)


def outline(mask: Array, transform: Affine) -> shapely.Geometry:
    """The true part of a raster as polygons. The transform takes pixel corners to the ground."""
    # Contours pass through pixel centres; doubling brings them within a quarter of a pixel of the edges.
    doubled = cv2.resize(mask.astype(np.uint8), None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
    contours, tree = cv2.findContours(doubled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    rings = [(cv2.approxPolyDP(contour, 2, True)[:, 0] + 0.5) / 2 for contour in contours]
    holes: dict[int, list[Array]] = {}
    for number, ring in enumerate(rings):
        if len(ring) > 2:
            holes.setdefault(tree[0, number, 3], []).append(ring)
    polygons = [
        shapely.Polygon(ring, holes.get(number))
        for number, ring in enumerate(rings)
        if len(ring) > 2 and tree[0, number, 3] < 0
    ]
    return move_shape(polygons_of(shapely.union_all(shapely.make_valid(polygons))), transform)


def within(area: shapely.Geometry, at: Array) -> Array:
    shapely.prepare(area)
    return shapely.contains_xy(area, at.real, at.imag)

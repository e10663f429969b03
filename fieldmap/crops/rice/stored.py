"""A picture's reading as the arrays that are kept of it."""

import numpy as np
import shapely

from fieldmap.core.arrays import Array
from fieldmap.crops.rice.picture import Positions
from fieldmap.fields.shapes import polygons_of

NO_ROW = 255
"""In `bearing_deg`."""


def pack(positions: Positions, row_spacing_m: float, bare: shapely.Geometry, classified: bool) -> dict[str, Array]:
    """Everything is in the ground's frame, where a heading of 1 is east and 1j is north."""
    rings, polygon = shapely.get_rings(shapely.get_parts(bare), return_index=True)
    corners, ring = shapely.get_coordinates(rings, return_index=True)
    return {
        "xy": positions.xy,
        "state": positions.state.astype(np.uint8),
        "run": positions.run.clip(0, 255).astype(np.uint8),
        "bearing_deg": bearings(positions.heading),
        "step_mm": np.round(1000 * positions.step_m).clip(0, 65535).astype(np.uint16),
        "spacing_mm": np.round(1000 * positions.spacing_m).clip(0, 65535).astype(np.uint16),
        "row_spacing_m": np.array([row_spacing_m]),
        "classified": np.array([classified]),
        "bare_xy": corners,
        "bare_ring": ring.astype(np.int32),
        "bare_polygon": polygon.astype(np.int32),
    }


def bare_ground(arrays: dict[str, Array]) -> shapely.Geometry:
    if not len(arrays["bare_xy"]):
        return shapely.Polygon()
    rings = shapely.linearrings(arrays["bare_xy"], indices=arrays["bare_ring"])
    polygons = shapely.polygons(rings, indices=arrays["bare_polygon"])
    return polygons_of(shapely.union_all(shapely.make_valid(polygons)))


def bearings(heading: Array) -> Array:
    return np.where(heading == 0, NO_ROW, np.round(90 - np.angle(heading, deg=True)) % 180).astype(np.uint8)


def headings(bearing_deg: Array) -> Array:
    return np.where(bearing_deg == NO_ROW, 0, np.exp(1j * np.radians(90.0 - bearing_deg.astype(float))))

"""GeoPackage's binary geometry: a short header, then WKB."""

import sqlite3
import struct
from collections.abc import Iterable
from typing import Any

import numpy as np
import shapely

from fieldmap.core.arrays import Array

_HEADER = b"GP\0\1" + struct.pack("<i", 4326)  # little-endian, no envelope
_ENVELOPE_BYTES = (0, 32, 48, 48, 64)


def encode(geometries: Any) -> list[bytes | None]:
    """Polygons become multipolygons, and empty geometries NULL."""
    geometries = np.array(geometries, object)
    geometries[shapely.is_empty(geometries)] = None
    single = shapely.get_type_id(geometries) == shapely.GeometryType.POLYGON
    geometries[single] = shapely.multipolygons(geometries[single, None])
    return [wkb and _HEADER + wkb for wkb in shapely.to_wkb(geometries, output_dimension=2, byte_order=1)]


def decode(blobs: Iterable[bytes | None]) -> Array:
    wkb = [blob and blob[8 + _ENVELOPE_BYTES[blob[3] >> 1 & 7] :] for blob in blobs]
    return shapely.from_wkb(np.array(wkb, object))


def register_functions(connection: sqlite3.Connection) -> None:
    """The SQL functions that the spatial index's triggers call."""
    connection.create_function("ST_IsEmpty", 1, lambda blob: blob and decode([blob])[0].is_empty, deterministic=True)
    for side, name in enumerate(("ST_MinX", "ST_MinY", "ST_MaxX", "ST_MaxY")):
        connection.create_function(
            name, 1, lambda blob, side=side: blob and decode([blob])[0].bounds[side], deterministic=True
        )

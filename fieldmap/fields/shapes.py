"""Small operations on polygons."""

from typing import Any

import numpy as np
import shapely

from fieldmap.core.arrays import Array
from fieldmap.imagery.frame import Frame


def polygons_of(geometry: shapely.Geometry) -> shapely.Geometry:
    """The geometry without the lines and points that clipping leaves."""
    if geometry.geom_type in ("Polygon", "MultiPolygon"):
        return geometry
    parts = shapely.get_parts(shapely.get_parts(geometry))
    return shapely.MultiPolygon([part for part in parts if part.geom_type == "Polygon"])


def in_frame(lonlat: Any, frame: Frame) -> Any:
    """An area, or an array of them, in metres. Projecting can make a thin polygon cross itself."""
    return shapely.make_valid(frame.project(lonlat), method="structure", keep_collapsed=False)


def clip(geometries: Any, area: shapely.Geometry) -> Array:
    """Each polygon cut to the area. Only those on its edge cost an intersection."""
    result = np.array(geometries, object)
    shapely.prepare(area)
    cut = ~shapely.contains_properly(area, result)
    outside = cut & ~shapely.intersects(area, result)
    result[outside] = shapely.Polygon()
    for index in np.flatnonzero(cut & ~outside):
        result[index] = polygons_of(result[index].intersection(area))
    return result

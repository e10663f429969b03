"""Longitude and latitude: their usual headers, and how to reach them from other coordinate systems."""

import numpy as np

from fieldmap.core.arrays import Points
from fieldmap.core.errors import FieldmapError
from fieldmap.core.values import shorten

LONLAT_COLUMNS = {
    "longitude": ("lon", "lng", "long", "longtitude", "gps longitude", "经度", "东经"),
    "latitude": ("lat", "gps latitude", "纬度", "北纬"),
}


def to_lonlat(points: Points, crs: str | None, source: object) -> Points:
    """Points, east first, as WGS 84 longitude and latitude. With no CRS they must be that already."""
    if not np.isfinite(points).all():
        raise FieldmapError(f"{source} has coordinates that are not numbers. Export it again.")
    lonlat = points if crs in (None, "EPSG:4326") else _transform(points, str(crs), source)
    wrong = ~(abs(lonlat) <= [180, 90]).all(axis=1)
    if not wrong.any():
        return lonlat
    x, y = points[wrong][0]
    if abs(x) <= 90 and abs(y) <= 180:
        raise FieldmapError(f"{source} has a latitude of {y:g}: longitude and latitude seem swapped. Swap them back.")
    cause = "its coordinate system (CRS) is missing" if crs is None else "they do not fit its coordinate system (CRS)"
    raise FieldmapError(
        f"{source} has coordinates such as {x:.10g}, {y:.10g}, which are not longitude and latitude, and {cause}. "
        "Keep a Shapefile's .prj file beside it, or set the right CRS in QGIS and export it as EPSG:4326."
    )


def _transform(points: Points, crs: str, source: object) -> Points:
    import pyproj

    try:
        transformer = pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
        return np.column_stack(transformer.transform(points[:, 0], points[:, 1]))
    except (pyproj.exceptions.ProjError, UnicodeError) as error:
        raise FieldmapError(
            f"{source} has a coordinate system (CRS) that cannot be placed on the Earth: '{shorten(crs)}'. "
            "Export it as EPSG:4326."
        ) from error

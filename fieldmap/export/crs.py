"""The coordinate system that an export is written in."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError
from pyproj.transformer import AreaOfInterest

from fieldmap.core.arrays import Points
from fieldmap.core.errors import FieldmapError
from fieldmap.core.values import shorten

log = logging.getLogger(__name__)

_CGCS2000 = 4490
_FIRST_MERIDIAN, _LAST_MERIDIAN, _FIRST_ZONE = 75, 135, 4534  # CGCS2000's three-degree zones, with no zone prefix
_REMEDY = "Give an EPSG code such as EPSG:4548, or one of cgcs2000, cgcs2000-gk and utm."


@dataclass(frozen=True)
class Projection:
    crs: CRS
    transformer: Transformer | None = None
    """None for the store's own longitude and latitude."""
    chosen: bool = True
    """False if the user named none, which leaves each format its own best."""

    @property
    def name(self) -> str:
        return ":".join(self.crs.to_authority(min_confidence=100) or [self.crs.name])

    def points(self, lonlat: Points) -> Points:
        """East first, whatever the order of the system's own axes."""
        if self.transformer is None:
            return lonlat
        points = np.column_stack(self.transformer.transform(lonlat[:, 0], lonlat[:, 1]))
        if not np.isfinite(points[np.isfinite(lonlat)[:, 0]]).all():
            raise FieldmapError(f"The fields lie outside the area that {self.name} can show. {_REMEDY}")
        return points

    def shapes(self, geometries: Any) -> Any:
        return shapely.transform(geometries, self.points) if self.transformer else geometries


def choose_projection(text: str | None, boundaries: Any) -> Projection:
    """`boundaries` settle the zone of "utm" and "cgcs2000-gk", and the best shift between datums."""
    lonlat = CRS.from_epsg(4326)
    points = shapely.get_coordinates(boundaries)
    if not text or not len(points):
        return Projection(lonlat, chosen=False)
    lon, lat = np.median(points, axis=0)
    try:
        crs = CRS.from_user_input(_code(text, lon, lat))
        if not (crs.is_geographic or crs.is_projected):
            raise FieldmapError(f"'{shorten(text)}' is not a coordinate system for maps. {_REMEDY}")
        crs, area = crs.to_2d(), AreaOfInterest(lon, lat, lon, lat)
        if crs.equals(lonlat, ignore_axis_order=True):
            return Projection(lonlat)
        projection = Projection(crs, Transformer.from_crs(lonlat, crs, always_xy=True, area_of_interest=area))
    except (ProjError, UnicodeError) as error:
        raise FieldmapError(f"'{shorten(text)}' is not a known coordinate system (CRS). {_REMEDY}") from error
    projection.points(points)
    _warn_of_doubts(projection, area)
    return projection


def _code(text: str, lon: float, lat: float) -> str | int:
    word = text.strip().casefold().replace("：", ":")
    if word == "utm":
        return (32601 if lat >= 0 else 32701) + int((lon + 180) // 6) % 60
    if word == "cgcs2000-gk":
        if not _FIRST_MERIDIAN - 1.5 < lon < _LAST_MERIDIAN + 1.5:
            raise FieldmapError("The fields lie outside CGCS2000's zones, which cover China. Give --crs utm.")
        return _FIRST_ZONE + round((lon - _FIRST_MERIDIAN) / 3)
    return _CGCS2000 if word == "cgcs2000" else word if word.startswith("epsg:") else text.strip()


def _warn_of_doubts(projection: Projection, at: AreaOfInterest) -> None:
    crs, use = projection.crs, projection.crs.area_of_use
    if use and use.west < use.east:
        near = shapely.box(*use.bounds).buffer(1)
        if not shapely.contains_xy(near, at.west_lon_degree, at.south_lat_degree):
            log.warning("%s is meant for another area (%s), so lengths in it will be wrong here.", crs.name, use.name)
    # CGCS2000 has no published shift, but agrees with WGS 84 as closely as WGS 84 is defined.
    if crs.geodetic_crs and not crs.geodetic_crs.equals(CRS.from_epsg(_CGCS2000), ignore_axis_order=True):
        try:
            Transformer.from_crs(4326, crs, area_of_interest=at, allow_ballpark=False)
        except ProjError:
            log.warning("No datum shift to %s is known here, so positions may be 100 m or more off.", crs.name)

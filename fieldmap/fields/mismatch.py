"""Why the imagery and the fields do not meet."""

from collections.abc import Sequence

import numpy as np
import pyproj
import shapely

from fieldmap.core.arrays import Points
from fieldmap.fields import gcj02
from fieldmap.fields.field import Field

NEAR_M = 50
SWAPPED_NEAR_M = 5000
DATUM_SHIFT_M = 250
ZONE_WIDTH_DEG = 3
BAIDU_SHIFT_DEG = (0.0065, 0.006)
"""From GCJ-02, to within about 50 m."""


def explain_miss(fields: Sequence[Field], imagery_lonlat: Points) -> str:
    """Sentences that say how far apart the imagery and the fields are, the likely cause and the remedy."""
    tree = shapely.STRtree([field.boundary for field in fields])
    imagery = np.asarray(imagery_lonlat, float).reshape(-1, 2)
    imagery = imagery[:: len(imagery) // 500 + 1]
    gap_m, index = _gap(tree, imagery)
    here, there = np.median(imagery, axis=0), shapely.get_coordinates(fields[index].boundary.centroid)[0]
    distance = f"{gap_m:.0f} m" if gap_m < 1000 else f"{gap_m / 1000:,.{int(gap_m < 1e5)}f} km"
    return (
        f"The nearest field, '{fields[index].name}' ({_place(there)}), is {distance} from the imagery "
        f"({_place(here)}). {_cause(tree, imagery, gap_m, here, there)}"
    )


def _cause(tree: shapely.STRtree, imagery: Points, gap_m: float, here: Points, there: Points) -> str:
    def meets(moved: Points, within_m: float) -> bool:
        return abs(moved[:, 1]).max() <= 90 and _gap(tree, moved)[0] < min(within_m, gap_m / 2)

    if meets(imagery[:, ::-1], SWAPPED_NEAR_M):
        return "They meet if longitude and latitude are swapped. Swap the two in the boundary file."
    for signs in ([-1, 1], [1, -1], [-1, -1]):
        if meets(imagery * signs, SWAPPED_NEAR_M) and gap_m > SWAPPED_NEAR_M:
            return "They meet if a sign is changed. In the boundary file, write west and south as negative numbers."
    if gcj02.in_china(imagery) and meets(gcj02.from_wgs84(imagery), NEAR_M):
        return (
            "That is the shift of GCJ-02, so the boundaries were probably traced on Amap, Tencent or another Chinese "
            "web map. Add a column `crs` with the value GCJ-02 to the boundary file, or trace them again in WGS 84."
        )
    if gcj02.in_china(imagery) and meets(gcj02.from_wgs84(imagery) + BAIDU_SHIFT_DEG, 2 * NEAR_M):
        return (
            "That is the shift of BD-09, so the boundaries were probably traced on Baidu. Trace them again in WGS 84."
        )
    if gap_m < NEAR_M:
        return "The flight may have passed beside the field, or the boundary is drawn a little off. Check it on a map."
    if gap_m < DATUM_SHIFT_M:
        return (
            "Either this flight is of a neighbouring field, or the boundaries are on an old datum, such as "
            "Beijing 1954 or Xi'an 1980. Check the boundary file, and its coordinate system (CRS) in QGIS."
        )
    zones = (there[0] - here[0]) / ZONE_WIDTH_DEG
    if round(zones) and abs(zones - round(zones)) < 0.02 and abs(there[1] - here[1]) < 0.05:
        return (
            "They are a whole number of map zones apart, so the boundary file's coordinate system (CRS) probably "
            "names the wrong UTM or Gauss-Krüger zone. Set the right one in QGIS."
        )
    if gap_m < 100_000:
        return "The boundary file is probably of other fields. Check that it and the flight belong together."
    return (
        "Either the boundary file is of another farm, or its coordinate system (CRS) is missing or wrong. "
        "Check the file over a base map in QGIS, and export it as EPSG:4326."
    )


def _gap(tree: shapely.STRtree, lonlat: Points) -> tuple[float, int]:
    """The least distance in metres from the points to a field, and that field."""
    points = shapely.points(lonlat)
    nearest = tree.nearest(points)
    ends = shapely.get_coordinates(shapely.shortest_line(points, tree.geometries[nearest])).reshape(-1, 4)
    distances_m = np.atleast_1d(pyproj.Geod(ellps="WGS84").inv(*ends.T)[2])
    return float(distances_m.min()), int(nearest[distances_m.argmin()])


def _place(lonlat: Points) -> str:
    lon, lat = lonlat
    return f"{abs(lat):.4f}°{'S' if lat < 0 else 'N'} {abs(lon):.4f}°{'W' if lon < 0 else 'E'}"

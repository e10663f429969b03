"""Whether the ground that was seen can stand for the whole field, and the field that a flight implies."""

from collections.abc import Sequence

import numpy as np
import shapely

from fieldmap.fields.grid import Grid
from fieldmap.fields.shapes import polygons_of

REACH = 0.25
"""A photo speaks for ground within this fraction of the field's diagonal."""
LEAST_REACHED = 0.7


def represents(grid: Grid, shares: Sequence[shapely.Geometry]) -> bool:
    """False where photos only graze the field: they keep to one part of it, or to its edge."""
    areas_m2 = shapely.area(np.array(shares, object))
    if areas_m2.sum() > 0.6 * grid.area.area:
        return True
    if areas_m2.sum() < 1:
        return False
    every = max(1, len(grid) // 2000)
    places, weights = shapely.centroid(grid.cells[::every]), grid.areas_m2[::every]
    diagonal_m = 2 * shapely.minimum_bounding_radius(grid.area)
    gaps_m = shapely.STRtree(shares).query_nearest(places, return_distance=True, all_matches=False)[1]
    edge = grid.area.boundary.simplify(0.2)
    depth_m = np.average(shapely.distance(edge, shapely.point_on_surface(shares)), weights=areas_m2)
    return bool(
        np.average(gaps_m <= REACH * diagonal_m, weights=weights) >= LEAST_REACHED
        and depth_m > 0.3 * np.average(shapely.distance(edge, places), weights=weights)
    )


def flown_area(shares: Sequence[shapely.Geometry]) -> shapely.Geometry:
    """The ground that was seen, and on a sampled flight the ground between the samples."""
    seen = shapely.union_all(shares, grid_size=1e-3).buffer(0.01, join_style="mitre").buffer(-0.01, join_style="mitre")
    parts = shapely.get_parts(seen)
    if len(parts) > 2:
        gaps_m = shapely.STRtree(parts).query_nearest(parts, exclusive=True, return_distance=True, all_matches=False)[1]
        reach_m = 2 * float(np.quantile(gaps_m, 0.75))
        seen = seen.union(seen.buffer(reach_m, 4).buffer(-reach_m, 4))
    return polygons_of(seen.simplify(0.005))

"""Valid polygons from rings that touch or cross themselves, and from outlines drawn as lines."""

import numpy as np
import shapely

from fieldmap.core.errors import FieldmapError
from fieldmap.fields.shapes import polygons_of

SMALLEST_SQUARE_DEGREES = 1e-12
"""About a hundredth of a square metre."""
MOST_NEAR_EDGES = 50_000


def mended_polygons(shape: shapely.Geometry) -> shapely.Geometry:
    """The ground that the shape's polygons cover, which may be none."""
    if shape.geom_type in ("Polygon", "MultiPolygon") and shape.is_valid:
        return _tidy(shape)
    parts = _parts(shape, "Polygon")
    if not (len(parts) == 1 and parts[0].is_valid):
        _refuse_scribble(parts)
    return _tidy(shapely.union_all(shapely.make_valid(parts, method="structure", keep_collapsed=False)))


def enclosed_by_lines(shape: shapely.Geometry, close_open: bool) -> shapely.Geometry:
    """The ground inside the shape's lines. A ring inside another is a hole."""
    lines = _parts(shape, "LineString")
    _refuse_scribble(lines)
    rings = []
    for line in shapely.get_parts(shapely.line_merge(shapely.multilinestrings(lines))) if lines else ():
        points = shapely.get_coordinates(line)
        nearly_closed = np.hypot(*(points[0] - points[-1])) < 0.1 * np.hypot(*np.ptp(points, axis=0))
        # A route's zigzag crosses the line from its end to its start, and an outline does not.
        if len(points) > 2 and (nearly_closed or (close_open and shapely.Polygon(points).is_valid)):
            rings.append(shapely.Polygon(points))
    return _tidy(shapely.make_valid(shapely.MultiPolygon(rings), method="linework"))


def _parts(shape: shapely.Geometry, kind: str) -> list[shapely.Geometry]:
    if hasattr(shape, "geoms"):
        return [part for member in shape.geoms for part in _parts(member, kind)]
    return [shape] if shape.geom_type == kind and not shape.is_empty else []


def _tidy(shape: shapely.Geometry) -> shapely.Geometry:
    parts = [part for part in shapely.get_parts(polygons_of(shape)) if part.area > SMALLEST_SQUARE_DEGREES]
    return parts[0] if len(parts) == 1 else shapely.MultiPolygon(parts)


def _refuse_scribble(parts: list[shapely.Geometry]) -> None:
    """Mending takes time with each crossing, and points in no order cross millions of times."""
    points = shapely.get_coordinates(parts)
    if len(points) < 100:
        return
    edges = shapely.linestrings(np.stack([points[:-1], points[1:]], axis=1))
    tree = shapely.STRtree(edges)
    near = 0
    for start in range(0, len(edges), 50):
        batch = edges[start : start + 50]
        near += tree.query(batch).shape[1] - 5 * len(batch)
        if near > MOST_NEAR_EDGES:
            raise FieldmapError(
                "an outline crosses itself too often to be mended. Draw it again, in order round the field."
            )

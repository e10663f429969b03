"""Dividing the ground among images, so that each piece of it is counted once."""

from collections.abc import Callable, Sequence

import numpy as np
import shapely

from fieldmap.core.arrays import Array, Points
from fieldmap.fields.shapes import clip, polygons_of
from fieldmap.imagery.patch import Source

SHARPER = 1.6
"""Images this much finer than others take their ground first."""
SMALLEST_M2 = 0.02
SNAP_M = 1e-4  # overlays on a fixed grid leave no slivers and cannot fail


def shares_of(area: shapely.Geometry, sources: Sequence[Source]) -> list[shapely.Geometry]:
    footprints, centres = [source.countable() for source in sources], np.array([source.centre for source in sources])
    return divide(area, footprints, centres, [source.gsd_mm for source in sources])


def divide(
    area: shapely.Geometry, footprints: Sequence[shapely.Geometry], centres: Points, gsds_mm: Sequence[float]
) -> list[shapely.Geometry]:
    """Each image's share of the area: the ground that it sees and whose nearest nadir point is its own."""
    seen = clip(footprints, area)
    shares = np.full(len(seen), shapely.Polygon(), object)
    gsd = np.array(gsds_mm)
    waiting = shapely.area(seen) > SMALLEST_M2
    while waiting.any():
        tier = np.flatnonzero(waiting & (gsd <= gsd[waiting].min() * SHARPER))
        shares[tier] = _nearest_first(seen[tier], centres[tier])
        waiting[tier] = False
        taken = shapely.STRtree(seen[tier])
        for index in np.flatnonzero(waiting):
            finer = shapely.union_all(seen[tier[taken.query(seen[index])]], grid_size=SNAP_M)
            seen[index] = _overlay(shapely.difference, seen[index], finer)
    return [share if share.area > SMALLEST_M2 else shapely.Polygon() for share in shapely.set_precision(shares, 0)]


def _nearest_first(seen: Array, centres: Points) -> list[shapely.Geometry]:
    # Hovering gives several photos one nadir point. The first takes the cell, and the rest what it cannot see.
    sites, owners = np.unique(centres.round(2), axis=0, return_index=True)
    everything = shapely.box(*shapely.total_bounds([*seen, shapely.MultiPoint(sites)])).buffer(1, join_style="mitre")
    cells = [everything]
    if len(sites) > 1:
        # On an even grid four sites share each circle, which GEOS turns into broken cells. Each site's nudge follows
        # from its place alone, so that the loss of one photo leaves far shares as they were.
        nudged = sites + SNAP_M / 10 * np.sin(np.square(sites @ [[137, 211], [173, 251]] % 97))
        diagram = shapely.voronoi_polygons(shapely.MultiPoint(nudged), extend_to=everything, ordered=True)
        cells = list(shapely.make_valid(shapely.get_parts(diagram), method="structure", keep_collapsed=False))

    tree = shapely.STRtree(seen)
    pieces: list[list[shapely.Geometry]] = [[] for _ in seen]
    for site, owner, cell in zip(sites, owners, cells, strict=True):
        others = tree.query(cell)
        for index in sorted(others, key=lambda other: (other != owner, np.hypot(*(centres[other] - site)))):
            if cell.intersects(seen[index]):
                pieces[index].append(_overlay(shapely.intersection, cell, seen[index]))
                cell = _overlay(shapely.difference, cell, seen[index])
                if cell.is_empty:
                    break
    return [_without_specks(shapely.union_all(parts, grid_size=SNAP_M)) for parts in pieces]


def _overlay(
    operation: Callable[..., shapely.Geometry], first: shapely.Geometry, second: shapely.Geometry
) -> shapely.Geometry:
    return polygons_of(operation(first, second, grid_size=SNAP_M))


def _without_specks(share: shapely.Geometry) -> shapely.Geometry:
    """A far speck would make the photo read and search all the ground between."""
    return shapely.MultiPolygon([part for part in shapely.get_parts(polygons_of(share)) if part.area > 1e-3])

"""Counting each position once where two photos meet.

Poses are good to a few centimetres, so a hill on a seam can fall in both shares or in neither. Both photos see
it, though, and the small irregularities of the hills around it say which hill is which.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import KDTree

from fieldmap.core.arrays import Array, Points
from fieldmap.crops.base import Sighting
from fieldmap.crops.rice.rows.clearance import within
from fieldmap.crops.rice.rows.lattice import as_complex

RIM_M = 0.5
"""Positions are stored this far beyond a share."""
MOST_SHIFT_M = 0.3
STRETCH_M = 3.0
"""A seam is aligned in pieces of this length, over which errors of heading and scale are only a shift."""
AGREE_M, SAME_M = 0.012, 0.06


@dataclass(frozen=True)
class _Rim:
    xy: Points
    counted: Array


def count_once(sightings: Sequence[Sighting]) -> Iterator[tuple[Sighting, dict[str, Array], Array]]:
    """Each sighting with its arrays and which of its positions it counts. Only the rims of a few are held at once."""
    shares = np.array([sighting.share for sighting in sightings], object)
    later, earlier = shapely.STRtree(shares).query(shares, "dwithin", 0.02)
    later, earlier = later[later > earlier], earlier[later > earlier]
    waiting = np.bincount(earlier, minlength=len(shares))
    neighbours = np.split(earlier, np.searchsorted(later, np.arange(1, len(shares))))
    rims: dict[int, _Rim] = {}
    for number, sighting in enumerate(sightings):
        arrays = sighting.load()
        xy = arrays["xy"]
        counted = sighting.holds(xy)
        rim = np.flatnonzero(~within(sighting.share.buffer(-RIM_M, quad_segs=1), as_complex(xy)))
        taken = np.zeros(len(xy), bool)
        for other in neighbours[number]:
            theirs = rims[other]
            mine, twin = match(xy[rim], theirs.xy)
            taken[rim[mine[theirs.counted[twin]]]] = True
            counted[rim[mine[sighting.holds(theirs.xy[twin])]]] = True  # the other photo left it to this one
            waiting[other] -= 1
            if not waiting[other]:
                del rims[other]
        counted &= ~taken
        if waiting[number]:
            rims[number] = _Rim(xy[rim], counted[rim] | taken[rim])
        yield sighting, arrays, counted


def match(mine: Points, theirs: Points) -> tuple[Array, Array]:
    """The indices of the points that are the same position in two photos."""
    pairs = KDTree(mine).sparse_distance_matrix(KDTree(theirs), MOST_SHIFT_M, output_type="ndarray")
    if not len(pairs):
        return np.zeros(0, int), np.zeros(0, int)
    places = mine[pairs["i"]]
    shifts = theirs[pairs["j"]] - places
    along = places[:, np.ptp(places, axis=0).argmax()]
    pieces = np.ceil(np.ptp(along) / STRETCH_M + 1e-6)
    piece = ((along - along.min()) / (np.ptp(along) + 1e-6) * pieces).astype(int)
    # Every pair votes for its own shift. The rows make rivals a whole spacing away, but theirs are less sharp.
    spread = np.column_stack([shifts, piece])
    votes = KDTree(spread).query_ball_point(spread, AGREE_M, return_length=True) * (1 - pairs["v"] / MOST_SHIFT_M / 3)
    best = np.lexsort([votes, piece])[np.searchsorted(np.sort(piece), piece, side="right") - 1]
    miss = np.linalg.norm(shifts - shifts[best], axis=1)
    same = np.flatnonzero(miss < SAME_M)
    for side in ("i", "j"):
        same = same[np.argsort(miss[same])]
        same = same[np.unique(pairs[side][same], return_index=True)[1]]
    return pairs["i"][same], pairs["j"][same]

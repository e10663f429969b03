"""Every planting position in one picture: the hills, their states, and the gaps."""

from dataclasses import dataclass, replace

import numpy as np
import shapely
from scipy.spatial import KDTree

from fieldmap.core.arrays import Array, Pixels, Points
from fieldmap.core.columns import Columns
from fieldmap.crops.rice.classify import Detail, classify
from fieldmap.crops.rice.contrast import measure_contrast
from fieldmap.crops.rice.find import Candidates, find_candidates
from fieldmap.crops.rice.layers import FLOATING, MISSING, UNCLASSIFIED
from fieldmap.crops.rice.obscured import obscured
from fieldmap.crops.rice.rows.clearance import within
from fieldmap.crops.rice.rows.lattice import as_complex, as_points
from fieldmap.crops.rice.rows.layout import Layout, Spacing, lay_out
from fieldmap.fields.shapes import polygons_of
from fieldmap.models.model import Model

SURE, LIKELY = 0.9, 0.5
"""Scores from which a find is a hill: anywhere, and in a row. In a gap, any candidate is."""
EDGE_M = 0.04
"""A hill nearer the edge than this may be cut off, so no gap is claimed there."""
WEEDS_M2 = 1.0
"""With fewer plants than this the ground is bare. A paddy has about twenty."""
DRIFT_M, UNSEEN_DRIFT_M = 0.45, 0.2
"""How far from its gap a floating hill is looked for, and an unclassified one that stands off the row."""


@dataclass(frozen=True)
class Positions(Columns):
    xy: Points
    state: Array
    run: Array
    """The length of a gap's run, and 0 for a hill."""
    heading: Array
    """Along the row, as a complex number; 0 where there is no row."""
    step_m: Array
    """From a hill to the next in its row; 0 where there is none."""
    spacing_m: Array
    """The usual step nearby."""
    score: Array


@dataclass(frozen=True)
class Reading:
    """Places are metres right and down from the picture's corner."""

    positions: Positions
    row_spacing_m: float
    """NaN if no rows were found."""
    unjudged: shapely.Geometry
    """Glare, deep water, and plants in no rows."""
    bare: shapely.Geometry
    """Clear ground with neither hills nor gaps: a bund, a channel, or part of a large empty patch."""


def extent(image: Pixels, gsd_mm: float) -> shapely.Polygon:
    return shapely.box(0, 0, *np.multiply(image.shape[1::-1], gsd_mm / 1000))


def read_picture(
    image: Pixels,
    gsd_mm: float,
    model: Model,
    *,
    view: shapely.Geometry | None = None,
    classified: shapely.Geometry | None = None,
    detail: Detail | None = None,
    given: Spacing = Spacing(),  # noqa: B008 (it is frozen)
) -> Reading:
    """`view` is the ground that the picture shows, by default all.

    Only hills within `classified` get a class, which is read from `detail` if there is a sharper picture.
    """
    view = extent(image, gsd_mm) if view is None else view
    contrast = measure_contrast(image, gsd_mm)
    found = find_candidates(image, gsd_mm, contrast, model)
    found = found[within(view, as_complex(found.xy))]
    hidden = obscured(contrast, found.xy[found.score >= LIKELY])
    clear = polygons_of(view.buffer(-EDGE_M, join_style="mitre").difference(hidden))
    hills, offsets_m = _settle(found, clear, given)

    state = np.full(len(hills.xy), UNCLASSIFIED)
    if classified is not None:
        chosen = within(classified, as_complex(hills.xy))
        state[chosen] = classify(detail or Detail.of(image, gsd_mm), hills.xy[chosen], offsets_m[chosen], model)
    reading = arrange(hills, state, clear, given)
    return replace(reading, unjudged=hidden.union(reading.unjudged))


def arrange(hills: Candidates, state: Array, view: shapely.Geometry, given: Spacing) -> Reading:
    """Put hills of known states in rows, and find what is missing from the ground in view."""
    layout = lay_out(hills.xy[state != FLOATING], view, given)
    if layout:
        return Reading(_positions(hills, state, layout), layout.lattice.row_spacing, *layout.open_ground(view))
    none = np.zeros(len(state))
    positions = Positions(hills.xy, state, none.astype(int), none + 0j, none, none, hills.score)
    empty = len(state) <= WEEDS_M2 * view.area
    return Reading(positions, np.nan, *((shapely.Polygon(), view) if empty else (view, shapely.Polygon())))


def _settle(found: Candidates, view: shapely.Geometry, given: Spacing) -> tuple[Candidates, Array]:
    """The hills and their offsets. Rows claim the faint finds in their gaps and disown doubtful ones between them."""
    kept, offsets_m = found.score >= LIKELY, np.zeros(len(found.score))
    if layout := lay_out(found.xy[kept], view, given):
        likely, faint = np.flatnonzero(kept), np.flatnonzero(~kept)
        offsets_m[likely] = layout.lattice.offset
        kept[likely[layout.misfits() & (found.score[likely] < SURE)]] = False
        distance, nearest = KDTree(found.xy[faint]).query(as_points(layout.gaps.at))
        kept[faint[nearest[distance < 0.36 * layout.gaps.spacing]]] = True
    return found[kept], offsets_m[kept]


def _positions(hills: Candidates, state: Array, layout: Layout) -> Positions:
    """A hill that has drifted from its position counts once, so it takes the nearest gap with it."""
    lattice, links, rooted = layout.lattice, layout.links, np.flatnonzero(state != FLOATING)
    reach_m = np.where(state == FLOATING, DRIFT_M, 0.0)
    reach_m[rooted[lattice.stray & (state[rooted] == UNCLASSIFIED)]] = UNSEEN_DRIFT_M
    gaps = layout.gaps[~_claimed(as_points(layout.gaps.at), hills.xy[reach_m > 0], reach_m[reach_m > 0])]

    nearest = np.zeros(len(state), int)
    nearest[rooted] = np.arange(len(rooted))
    nearest[state == FLOATING] = lattice.tree.query(hills.xy[state == FLOATING])[1]
    step_m = np.zeros(len(state))
    # A link belongs to the hill that looks along its heading to it, or else to its first.
    step_m[rooted[np.where(links.ends[:, 1] % 2 > links.ends[:, 0] % 2, *links.hills.T[::-1])]] = links.length
    none = np.zeros(len(gaps.at))
    return Positions(
        np.concatenate([hills.xy, as_points(gaps.at)]),
        np.concatenate([state, np.full(len(none), MISSING)]),
        np.concatenate([np.zeros(len(state), int), gaps.run_lengths]),
        np.concatenate([lattice.heading[nearest], gaps.heading]),
        np.concatenate([step_m, none]),
        np.concatenate([links.spacing[nearest], gaps.spacing]),
        np.concatenate([hills.score, none + np.nan]),
    )


def _claimed(gaps: Points, drifters: Points, reach_m: Array) -> Array:
    """Which gaps a drifter takes, nearest pairs first."""
    claimed, settled = np.zeros(len(gaps), bool), np.zeros(len(drifters), bool)
    pairs = KDTree(drifters).sparse_distance_matrix(KDTree(gaps), DRIFT_M, output_type="ndarray")
    for drifter, gap, distance in np.sort(pairs, order="v").tolist():
        if distance <= reach_m[drifter] and not (claimed[gap] or settled[drifter]):
            claimed[gap] = settled[drifter] = True
    return claimed

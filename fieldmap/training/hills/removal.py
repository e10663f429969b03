"""Scoring the gap finder on real hill positions, by taking some of the hills away."""

from pathlib import Path
from typing import Any

import numpy as np
import shapely
from scipy.spatial import KDTree

from fieldmap.core.arrays import Array, Points
from fieldmap.core.errors import FieldmapError
from fieldmap.core.tables import read_table
from fieldmap.crops.rice.rows.lattice import as_points
from fieldmap.crops.rice.rows.layout import Layout, Spacing, lay_out

SINGLY, IN_ALL, REPEATS = 0.03, 0.05, 5
EDGE = 0.002
"""The frame is taken to reach this share of its size beyond its outermost hills."""


def score_removal(path: Path) -> list[dict[str, Any]]:
    """From a table of `frame`, `x` and `y`: a row for each frame, and one for all.

    `invented_pct` is the gaps that appear away from any removed hill or earlier gap, per hundred removed.
    """
    table = read_table(path, {"frame": ("frame", "image"), "x": ("x",), "y": ("y",)})
    frames, xy = np.array(table.text("frame")), np.column_stack([table.numbers("x"), table.numbers("y")])
    counts = {}
    for number, frame in enumerate(np.unique(frames)):
        hills = xy[(frames == frame) & np.isfinite(xy).all(axis=1)]
        view = shapely.envelope(shapely.multipoints(hills)).buffer(EDGE * np.ptp(hills), join_style="mitre")
        if whole := lay_out(hills, view, Spacing()):
            rng = np.random.default_rng(number)
            counts[str(frame)] = np.sum([_trial(hills, view, whole, rng) for _ in range(REPEATS)], axis=0)
    if not counts:
        raise FieldmapError(f"{path} has no frame with enough hills to show rows. Give at least 12 in a frame.")
    counts["all"] = np.sum(list(counts.values()), axis=0)
    names = ("within_half_a_spacing_pct", "within_one_pct", "invented_pct")
    return [
        {
            "frame": frame,
            "removed": int(removed),
            **dict(zip(names, np.round(100 * np.divide(rest, removed), 1), strict=True)),
        }
        for frame, (removed, *rest) in counts.items()
    ]


def remove_hills(layout: Layout, rng: np.random.Generator) -> Array:
    """3% of the hills singly, and runs of two to five until 5% are gone."""
    lattice = layout.lattice
    removed = rng.random(len(lattice.at)) < SINGLY
    while removed.mean() < IN_ALL:
        first = rng.integers(len(removed))
        local = (lattice.at - lattice.at[first]) * lattice.heading[first].conj()
        length = (rng.integers(2, 6) - 0.5) * layout.links.spacing[first]
        removed |= (abs(local.imag) < 0.3 * lattice.row_spacing) & (local.real >= 0) & (local.real < length)
    return removed


def _trial(hills: Points, view: shapely.Geometry, whole: Layout, rng: np.random.Generator) -> list[int]:
    removed = remove_hills(whole, rng)
    thinned = lay_out(hills[~removed], view, Spacing())
    gaps = as_points(thinned.gaps.at) if thinned else np.zeros((0, 2))
    off = KDTree(gaps).query(hills[removed])[0] / whole.links.spacing[removed]
    explained = KDTree(np.concatenate([hills[removed], as_points(whole.gaps.at)]))
    invented = explained.query(gaps)[0] > 0.75 * whole.lattice.hill_spacing
    return [removed.sum(), (off < 0.5).sum(), (off < 1).sum(), invented.sum()]

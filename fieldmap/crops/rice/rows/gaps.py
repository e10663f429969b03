"""Placing each missing hill."""

from dataclasses import dataclass

import numpy as np
import shapely

from fieldmap.core.arrays import Array
from fieldmap.core.columns import Columns
from fieldmap.crops.rice.rows.clearance import Clearance, within
from fieldmap.crops.rice.rows.lattice import Lattice, aligned, as_points, tree_of
from fieldmap.crops.rice.rows.links import LONGEST_RUN, Links, outward

LEAST_ORDER = 0.2
"""Below this `Lattice.order` there are no rows to judge by."""


@dataclass(frozen=True)
class Gaps(Columns):
    at: Array
    heading: Array
    spacing: Array
    run: Array
    """Gaps that follow one another in a row share a number."""

    @property
    def run_lengths(self) -> Array:
        return np.bincount(self.run)[self.run]


NO_GAPS = Gaps(np.zeros(0, complex), np.zeros(0, complex), np.zeros(0), np.zeros(0, int))


def find_gaps(lattice: Lattice, links: Links, view: shapely.Geometry) -> Gaps:
    """Between linked hills, and beyond the end of a row that stops while those beside it go on."""
    between, blocked = _between(lattice, links)
    loose = links.loose()
    loose[links.ends[blocked]] = True
    gaps = between + _beyond(lattice, links, loose, view)
    gaps = gaps[within(view, gaps.at)]
    if not len(gaps.at):
        return gaps
    twins = tree_of(as_points(gaps.at)).query_pairs(0.6 * lattice.hill_spacing, output_type="ndarray")
    kept = lattice.order[lattice.tree.query(as_points(gaps.at))[1]] > LEAST_ORDER
    kept[twins[:, 1]] = False
    gaps = gaps[kept]
    clearance = Clearance.of(lattice.at, view, lattice.hill_spacing / 6)
    gaps = gaps[~_on_join(lattice, gaps) & ~_on_edge(lattice, gaps, view)]
    on_strip = clearance.on_strip(gaps.at, gaps.heading, gaps.spacing, lattice.row_spacing)
    # The clear line runs down a strip's middle, so the places along its sides go with the rest of their run.
    return gaps[~on_strip & (np.bincount(gaps.run, on_strip)[gaps.run] < 0.7 * gaps.run_lengths)]


def _between(lattice: Lattice, links: Links) -> tuple[Gaps, Array]:
    """The gaps that links span, and the links that run through other rows instead."""
    counts = (np.round(links.spacings).astype(int) - 1).clip(0)
    link = np.repeat(np.arange(len(counts)), counts)
    part = (np.arange(len(link)) - np.repeat(counts.cumsum() - counts, counts) + 1) / (counts[link] + 1)
    start, stop = _on_row(lattice)[links.hills[link]].T
    leaving, arriving = outward(lattice, links.ends[link, 0]), -outward(lattice, links.ends[link, 1])
    # A parabola that turns as much as the row does between the two hills.
    at = start + (stop - start) * (part - 0.5j * np.angle(arriving / leaving) * part * (1 - part))
    gaps = Gaps(at, (stop - start) / abs(stop - start), links.spacing[links.hills[link, 0]], link)
    taken = _taken(lattice, gaps, 0.42, 0.45)
    blocked = np.bincount(link, taken, len(counts)) > np.maximum(1, 0.3 * counts)
    return gaps[~taken & ~blocked[link]], blocked


def _beyond(lattice: Lattice, links: Links, loose: Array, view: shapely.Geometry) -> Gaps:
    ends = np.flatnonzero(loose & ~loose.reshape(-1, 2)[:, ::-1].ravel())
    tips = Gaps(_on_row(lattice)[ends // 2], outward(lattice, ends), links.spacing[ends // 2], len(links.length) + ends)
    found = NO_GAPS
    for _ in range(LONGEST_RUN):
        tips = Gaps(tips.at + tips.heading * tips.spacing, tips.heading, tips.spacing, tips.run)
        tips = tips[within(view, tips.at)]
        if not len(tips.at):
            break
        tips = tips[~_taken(lattice, tips, 0.65, 0.75) & _flanked(lattice, tips, view)]
        found += tips
    return found


def _on_row(lattice: Lattice) -> Array:
    """The hills, moved most of the way to the line of their row."""
    return lattice.at - 0.6j * lattice.heading * lattice.offset


def _around(lattice: Lattice, gaps: Gaps, count: int) -> tuple[Array, Array, Array]:
    """The nearest hills: their numbers, and how far ahead (in hills) and aside (in rows) each is."""
    near = lattice.tree.query(as_points(gaps.at), min(count, len(lattice.at)))[1]
    local = (lattice.at[near] - gaps.at[:, None]) * gaps.heading.conj()[:, None]
    return near, local.real / gaps.spacing[:, None], local.imag / lattice.row_spacing


def _taken(lattice: Lattice, gaps: Gaps, hills: float, crossing_rows: float) -> Array:
    """Whether a hill of this row is within so many spacings, or one of a crossing row within so many rows."""
    near, ahead, aside = _around(lattice, gaps, 4)
    here = (ahead / hills) ** 2 + (aside / np.where(lattice.stray[near], 0.25, 0.45)) ** 2 < 1
    crossing = ~aligned(gaps.heading[:, None], lattice.heading[near])
    close = abs(lattice.at[near] - gaps.at[:, None]) < crossing_rows * lattice.row_spacing
    return np.asarray((here | crossing & close).any(axis=1))


def _on_join(lattice: Lattice, gaps: Gaps) -> Array:
    """Long runs with too little room for a row: the join between two passes, entered from a stray hill."""
    if not len(gaps.at):
        return np.zeros(0, bool)
    near, ahead, aside = _around(lattice, gaps, 8)
    level = (abs(ahead) < 1.1) & ~lattice.stray[near]
    room = sum(np.where(level & (side * aside > 0.3), abs(aside), 1.5).min(axis=1) for side in (1, -1))
    cramped = np.bincount(gaps.run, room < 1.5)[gaps.run]
    return (gaps.run_lengths >= 4) & (cramped > 0.6 * gaps.run_lengths)


def _on_edge(lattice: Lattice, gaps: Gaps, view: shapely.Geometry) -> Array:
    """Long runs with nothing beside them on one side: there the last row gave way to a bund."""
    beside = gaps.at + 1j * gaps.heading * lattice.row_spacing * np.array([[1.1], [-1.1]])
    positions = tree_of(as_points(np.concatenate([lattice.at, gaps.at])))
    alone = (positions.query(as_points(beside))[0] > 0.8 * lattice.row_spacing) & within(view, beside)
    return (gaps.run_lengths >= 8) & (np.bincount(gaps.run, alone.any(axis=0))[gaps.run] > 0.7 * gaps.run_lengths)


def _flanked(lattice: Lattice, gaps: Gaps, view: shapely.Geometry) -> Array:
    """Whether rows on both sides reach as far. A side that is out of view is given the benefit of the doubt."""
    near, ahead, aside = _around(lattice, gaps, 24)
    level = (ahead > -0.65) & (ahead < 3) & aligned(gaps.heading[:, None], lattice.heading[near])
    planted = [(level & (abs(side * aside - 1.5) < 1)).any(axis=1) for side in (1, -1)]
    hidden = [~within(view, gaps.at + side * 1j * gaps.heading * lattice.row_spacing) for side in (1, -1)]
    edge = ~within(view, gaps.at + gaps.heading * gaps.spacing)
    return planted[0] & planted[1] | (planted[0] | planted[1]) & (hidden[0] | hidden[1] | edge)

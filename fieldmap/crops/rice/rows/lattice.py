"""The direction and spacing of the rows around each hill. Nothing is assumed to be straight or even for long."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import KDTree

from fieldmap.core.arrays import Array, Points

NEIGHBOURS = 20
FEWEST_HILLS = 12
BINS = 36
STRAY = 0.3
"""A hill farther than this from its row, in row spacings, is not part of it."""


@dataclass(frozen=True)
class Lattice:
    """Points and directions are complex numbers here, so that turning is multiplying."""

    at: Array
    tree: KDTree
    near: Array
    """Each hill's nearest others, nearest first."""
    heading: Array
    """Along the row, of length 1. Its sign means nothing."""
    offset: Array
    """From the line of the row to the hill, towards `heading * 1j`."""
    order: Array
    """Near 1 where the hills around stand in rows, near 0 where they are scattered."""
    hill_spacing: float
    """A first guess, which linking the hills improves."""
    row_spacing: float

    @property
    def stray(self) -> Array:
        return abs(self.offset) > STRAY * self.row_spacing

    def blend(self, values: Array, weights: Array, passes: int) -> Array:
        """The weighted mean of the values around each hill, among hills whose rows run its way."""
        mix = _mixer(self.near, aligned(self.heading[:, None], self.heading[self.near]))
        total = np.column_stack([values * weights, weights])
        for _ in range(passes):
            total = mix @ total
        return total[:, 0] / np.maximum(total[:, 1], 1e-12)


def as_complex(xy: Points) -> Array:
    return xy[..., 0] + 1j * xy[..., 1]


def as_points(at: Array) -> Points:
    return np.stack([at.real, at.imag], axis=-1)


def tree_of(xy: Points) -> KDTree:
    """Hills are spread evenly, so balancing their tree would only double the time to build it."""
    return KDTree(xy, 16, compact_nodes=False, balanced_tree=False)


def aligned(heading: Array, other: Array) -> Array:
    """Whether two directions, of either sign, lie within 30 degrees."""
    return abs((heading * other.conj()).real) > 0.866


def fit_lattice(xy: Points, hill_spacing: float | None = None, row_spacing: float | None = None) -> Lattice | None:
    """None if the hills are too few. A spacing that is given is used unless the hills contradict it."""
    if len(xy) < FEWEST_HILLS:
        return None
    at, tree = as_complex(xy), tree_of(xy)
    distance, near = (part[:, 1:] for part in tree.query(xy, min(NEIGHBOURS + 1, len(xy))))
    spacing = _believed(hill_spacing, distance[:, 0], 1.08 * float(np.median(distance[:, 0])))
    if spacing <= 0:
        return None
    towards = at[near] - at[:, None]
    heading = _headings(towards, near, spacing)

    local = towards * heading.conj()[:, None]
    beside = (abs(local.real) < 1.2 * spacing) & (abs(local.imag) > 0.6 * spacing)
    sides = np.concatenate(
        [np.where(beside & (side * local.imag > 0), abs(local.imag), np.inf).min(1) for side in (1, -1)]
    )
    sides = sides[np.isfinite(sides)]
    if not len(sides):
        return None
    # The least of a few distances runs short, so it only says which of them to average.
    rows = _believed(row_spacing, sides, float(np.median(sides)))
    next_row = abs(local.imag)[beside & (abs(abs(local.imag) / rows - 1) < 0.35)]
    rows = float(np.median(next_row)) if len(next_row) else rows

    offset = -_middle_value(local.imag, (abs(local.imag) < 0.55 * rows) & (abs(local.real) < 4.5 * spacing))
    counted = abs(local.imag) < 1.5 * rows
    rhythm = (np.cos(2 * np.pi * local.imag / rows) * counted).sum(1) / np.maximum(counted.sum(1), 1)
    mix = _mixer(near, np.ones(near.shape))
    return Lattice(at, tree, near, heading, offset, mix @ (mix @ (mix @ rhythm)), spacing, rows)


def _believed(given: float | None, distances: Array, measured: float) -> float:
    return given if given and np.mean(abs(distances / given - 1) < 0.2) > 0.25 else measured


def _headings(towards: Array, near: Array, spacing: float) -> Array:
    """Rows run the way in which neighbours lie thickest."""
    distance = abs(towards)
    weight = (distance < 3.6 * spacing) / np.maximum(distance, 0.8 * spacing)
    slot = np.round(np.angle(towards) / np.pi * BINS).astype(int) % BINS + BINS * np.arange(len(near))[:, None]
    votes = np.bincount(slot.ravel(), weight.ravel(), BINS * len(near)).reshape(-1, BINS).astype(np.float32)
    mix = _mixer(near[:, :10], np.ones(near[:, :10].shape))
    votes = gaussian_filter1d(mix @ (mix @ votes), 1.3, axis=1, mode="wrap")
    # Where two directions are about as good, as on a square grid, the whole picture decides.
    heading = np.exp(1j * np.pi / BINS * (votes + 0.25 * votes.mean(axis=0)).argmax(axis=1))
    for _ in range(2):
        local = towards * heading.conj()[:, None]
        in_row = (abs(local.imag) < 0.3 * spacing + 0.06 * abs(local.real)) & (distance < 4.5 * spacing)
        doubled = (towards**2 * in_row).sum(axis=1) + 1e-3 * (spacing * heading) ** 2
        heading = np.exp(0.5j * np.angle(_mixer(near, aligned(heading[:, None], heading[near])) @ doubled))
    return heading


def _mixer(near: Array, weights: Array) -> sparse.csr_array:
    """The matrix that averages each hill with its neighbours."""
    count = len(near)
    columns = np.column_stack([np.arange(count), near])
    shares = np.column_stack([np.ones(count), weights]).astype(np.float32)
    shares /= shares.sum(axis=1, keepdims=True)
    return sparse.csr_array((shares.ravel(), columns.ravel(), np.arange(count + 1) * columns.shape[1]), (count, count))


def _middle_value(values: Array, counted: Array) -> Array:
    """Of each row's counted values, or 0 if under two are. It is one of them, so never a line between two rows."""
    count = counted.sum(axis=1)
    ranked = np.sort(np.where(counted, values, np.inf), axis=1)
    low, high = (ranked[np.arange(len(values)), middle.clip(0)] for middle in ((count - 1) // 2, count // 2))
    return np.where(count >= 2, np.where(abs(low) < abs(high), low, high), 0)

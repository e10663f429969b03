"""Joining each hill to the next one in its row, across any gaps."""

from dataclasses import dataclass

import numpy as np

from fieldmap.core.arrays import Array
from fieldmap.crops.rice.rows.lattice import Lattice, aligned, as_points, tree_of

LONGEST_RUN = 25
"""In hills. Beyond it, a curved row cannot be told from the one beside it."""


@dataclass(frozen=True)
class Links:
    """A hill has two ends: `2 * hill` looks against its heading, and `2 * hill + 1` along it."""

    ends: Array
    """The two ends that each link joins."""
    length: Array
    spacing: Array
    """For each hill, the usual distance between hills around it."""

    @property
    def hills(self) -> Array:
        return self.ends // 2

    @property
    def spacings(self) -> Array:
        """Each link's length in spacings."""
        return self.length / self.spacing[self.hills].mean(axis=1)

    def loose(self) -> Array:
        """For each end, whether nothing is linked to it."""
        return np.bincount(self.ends.ravel(), minlength=2 * len(self.spacing)) == 0


def outward(lattice: Lattice, ends: Array) -> Array:
    return lattice.heading[ends // 2] * (2 * (ends % 2) - 1)


def link_hills(lattice: Lattice) -> Links:
    """Near hills are linked first, and then the ends that this leaves loose."""
    count = len(lattice.at)
    free = np.repeat(~lattice.stray, 2)
    ends, length = _match(lattice, np.arange(count), lattice.near, free, 3.5)
    loose = np.flatnonzero(free.reshape(-1, 2).any(axis=1))
    if len(loose) > 1:
        places = as_points(lattice.at[loose])
        near = loose[tree_of(places).query(places, min(60, len(loose)))[1][:, 1:]]
        far_ends, far_length = _match(lattice, loose, near, free, LONGEST_RUN + 1.5)
        ends, length = np.concatenate([ends, far_ends]), np.concatenate([length, far_length])

    spacing = np.full(count, lattice.hill_spacing)
    for _ in range(2):
        single = abs(length / spacing[ends[:, 0] // 2] - 1.05) < 0.45
        hills = ends[single].ravel() // 2
        steps = np.bincount(hills, minlength=count) + 0.01
        mean = (np.bincount(hills, np.repeat(length[single], 2), count) + 0.01 * spacing) / steps
        spacing = lattice.blend(mean, steps, passes=2)
    return Links(ends, length, spacing)


def _match(lattice: Lattice, hills: Array, near: Array, free: Array, reach: float) -> tuple[Array, Array]:
    """The cheapest links from the hills to those near them. The ends that it uses are cleared in `free`."""
    at, heading = lattice.at, lattice.heading
    rough = (at[near] - at[hills, None]) * heading[hills, None].conj()
    kept = abs(rough.imag) < 0.6 * lattice.row_spacing + 0.15 * abs(rough.real)
    first, second = np.repeat(hills, kept.sum(axis=1)), near[kept]
    pairs = np.sort(np.minimum(first, second) * len(at) + np.maximum(first, second))
    first, second = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], len(at))  # np.unique hashes, which is slower
    chord = at[second] - at[first]
    ends = np.column_stack(
        [
            2 * first + ((chord * heading[first].conj()).real > 0),
            2 * second + ((chord * heading[second].conj()).real < 0),
        ]
    )
    # The chord of an arc lies halfway between the directions at its ends.
    local = chord * np.exp(-1j * np.angle(outward(lattice, ends[:, 0]) - outward(lattice, ends[:, 1])))
    along, aside = local.real / lattice.hill_spacing, abs(local.imag) / lattice.row_spacing
    possible = aligned(heading[first], heading[second]) & (along < reach) & (aside < (0.36 + 0.02 * along).clip(0, 0.5))
    ranked = np.flatnonzero(possible)[np.argsort((along + 8 * aside**2)[possible], kind="stable")]

    chosen = [np.zeros(0, int)]
    while len(ranked := ranked[free[ends[ranked]].all(axis=1)]):
        rank, best = np.arange(len(ranked)), np.full(len(free), len(ranked))
        np.minimum.at(best, ends[ranked].ravel(), np.repeat(rank, 2))
        chosen.append(ranked[(best[ends[ranked]] == rank[:, None]).all(axis=1)])
        free[ends[chosen[-1]]] = False
    linked = np.concatenate(chosen)
    return ends[linked], local.real[linked]

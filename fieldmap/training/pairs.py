"""Pairing what a model found with what is there."""

import numpy as np
from scipy.spatial import KDTree

from fieldmap.core.arrays import Array, Points


def pair_up(true: Points, found: Points, reach: float) -> tuple[Array, Array]:
    """Indices of one-to-one pairs within reach, nearest first."""
    pairs = np.sort(KDTree(true).sparse_distance_matrix(KDTree(found), reach, output_type="ndarray"), order="v")
    for side in ("i", "j"):
        pairs = pairs[np.sort(np.unique(pairs[side], return_index=True)[1])]
    return pairs["i"], pairs["j"]

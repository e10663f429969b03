"""Fisher vectors and a random forest, worked out from plain arrays."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import softmax

from fieldmap.core.arrays import Array


def fisher_vectors(maps: Sequence[Array], mixtures: Mapping[str, Array]) -> Array:
    """A row for each picture, from its feature maps (pictures x channels x height x width) at each depth."""
    depths = []
    for depth, features in enumerate(maps):
        mixture = [mixtures[f"{name}{depth}"] for name in ("weights", "means", "variances")]
        depths.append([fisher_vector(one.reshape(len(one), -1).T, *mixture) for one in features])
    return np.hstack(depths)


def fisher_vector(descriptors: Array, weights: Array, means: Array, variances: Array) -> Array:
    """The gradient of the descriptors' likelihood by a diagonal Gaussian mixture's weights, means and spreads.

    It is scaled by the Fisher information, then by signed square root and to unit length.
    """
    squares = descriptors**2
    distances = squares @ (1 / variances).T - 2 * descriptors @ (means / variances).T + (means**2 / variances).sum(1)
    shares = softmax(np.log(weights) - 0.5 * (distances + np.log(variances).sum(1)), axis=1) / len(descriptors)
    mass, first, second = shares.sum(0)[:, None], shares.T @ descriptors, shares.T @ squares
    by_mean = (first - mass * means) / np.sqrt(variances)
    by_spread = ((second - 2 * means * first + mass * means**2) / variances - mass) / 2**0.5
    gradient = (np.hstack([mass - weights[:, None], by_mean, by_spread]) / np.sqrt(weights)[:, None]).ravel()
    gradient = np.sign(gradient) * np.sqrt(abs(gradient))
    return gradient / max(np.linalg.norm(gradient), 1e-12)


def forest_mean(rows: Array, forest: Mapping[str, Array]) -> Array:
    """Each row's mean over the trees. Their nodes share one set of arrays, and a leaf's children are itself."""
    node, row = np.tile(forest["roots"], (len(rows), 1)), np.arange(len(rows))[:, None]
    for _ in range(int(forest["depth"])):
        goes_left = rows[row, forest["feature"][node]] <= forest["threshold"][node]
        node = np.where(goes_left, forest["left"][node], forest["right"][node])
    return forest["value"][node].mean(1)

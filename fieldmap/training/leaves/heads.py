"""Fitting each method's last step to real counts, on the outputs of the exported network."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from fieldmap.core.arrays import Array
from fieldmap.crops.maize.fisher import fisher_vectors, forest_mean
from fieldmap.crops.maize.side import count_tips, look, pooled
from fieldmap.models.model import Model
from fieldmap.training.leaves import leafnet
from fieldmap.training.leaves.photos import Photo, elsewhere

PENALTIES = (0.01, 0.03, 0.1, 0.3, 1, 3, 10)
COPIES, COPY_WEIGHT = 2, 0.15
STRANGEST = 1.6
"""A photo this many times further from the usual features than any in training is refused."""
BLOCK_SHARES = (1, 0.3, 0.2)
TIP_THRESHOLDS = (0.15, 0.2, 0.25, 0.3, 0.35, 0.4)
DESCRIPTORS = 10_000
Fitted = tuple[dict[str, Any], Array]
"""What goes in the card, and each photo's count when its plant was left out of the fit (NaN if it never was)."""


def ridge(
    features: Array, scale: Array, counts: Array, plants: Array, penalty: Array | float
) -> tuple[Array, float, Array]:
    """Weights, bias, and each row's prediction by the fit that leaves out all the rows of its plant."""
    middle = features.mean(0)
    rows, free_bias = (features - middle) * scale, 1e4
    inverse = np.linalg.inv(rows @ rows.T + free_bias + penalty * np.eye(len(rows)))
    dual, left_out = inverse @ counts, counts.astype(float)
    for plant in np.unique(plants):
        own = np.flatnonzero(plants == plant)
        left_out[own] -= np.linalg.solve(inverse[np.ix_(own, own)], dual[own])
    weights = dual @ rows * scale
    return weights, float(free_bias * dual.sum() - middle @ weights), left_out


def fit_regression(model: Model, photos: Sequence[Photo], uncropped: Sequence[Photo], start: Model | None) -> Fitted:
    """Altered copies and uncropped photos join the fit, which would otherwise lean on one camera and one framing.

    Given a model to start from, only its errors are fitted, so that a few photos correct it and do not replace it.
    """
    rng, own = np.random.default_rng(0), slice(len(photos))
    originals = [photo for photo in photos for _ in range(COPIES)]
    every = itertools.chain(photos, (elsewhere(photo, rng) for photo in originals), uncropped)
    counts, plants = _labels([*photos, *originals, *uncropped])
    blocks = [np.array(block) for block in zip(*(pooled(look(photo.image, model)) for photo in every), strict=True)]
    scale = np.concatenate([_scale(block[own], share) for block, share in zip(blocks, BLOCK_SHARES, strict=True)])
    head = start.arrays("head") if start else {"weights": np.zeros(len(scale)), "bias": np.zeros(())}
    known = np.hstack(blocks) @ head["weights"] + head["bias"]
    trust = np.where(np.arange(len(counts)) < len(photos), 1, COPY_WEIGHT)
    fits = (ridge(np.hstack(blocks), scale, counts - known, plants, penalty / trust) for penalty in PENALTIES)
    weights, bias, left_out = min(fits, key=lambda fit: np.square(known + fit[2] - counts)[own].sum())
    weights, bias, left_out = weights + head["weights"], bias + float(head["bias"]), left_out + known
    features = np.hstack(blocks)[own]
    middle = features.mean(0)
    scale /= STRANGEST * np.linalg.norm((features - middle) * scale, axis=1).max()
    np.savez(model.folder / "head.npz", weights=weights, bias=bias, middle=middle, scale=scale)
    altered_rmse = np.square(left_out - counts)[len(photos) : len(photos) + len(originals)].mean() ** 0.5
    return {"rmse_on_altered_copies": round(float(altered_rmse), 3)}, left_out[own]


def fit_tips(model: Model, photos: Sequence[Photo]) -> Fitted:
    counts, plants = _labels(photos)
    looks = [look(photo.image, model) for photo in photos]
    fits = {
        threshold: ridge(
            np.array([[count_tips(outputs, threshold)] for outputs in looks]), np.ones(1), counts, plants, 1e-3
        )
        for threshold in TIP_THRESHOLDS
    }
    threshold = min(fits, key=lambda threshold: np.square(fits[threshold][2] - counts).sum())
    weights, bias, left_out = fits[threshold]
    return {"tip_threshold": threshold, "tips_to_leaves": [round(float(weights[0]), 4), round(bias, 4)]}, left_out


def fit_leafnet(model: Model, photos: Sequence[Photo], held_out: Array) -> Fitted:
    """Leaf-net never saw the photos `held_out`. They score a forest grown without them, and then join the final one."""
    counts, rng = _labels(photos)[0], np.random.default_rng(0)
    descriptors = []
    for number in np.flatnonzero(~held_out).tolist():
        maps = [views[0].reshape(len(views[0]), -1).T for views in look(photos[number].image, model)[0]]
        descriptors.append([rng.permutation(points)[: DESCRIPTORS // (~held_out).sum() + 1].copy() for points in maps])
    mixtures = leafnet.fit_mixtures([np.vstack(depth) for depth in zip(*descriptors, strict=True)])
    vectors = np.array([fisher_vectors(look(photo.image, model)[0], mixtures) for photo in photos], np.float32)

    def forest_of(chosen: Array) -> dict[str, Array]:
        return leafnet.fit_forest(np.vstack(list(vectors[chosen])), counts[chosen].repeat(vectors.shape[1]))

    forest, left_out = forest_of(~held_out), np.full(len(photos), np.nan)
    left_out[held_out] = [forest_mean(views, forest).mean() for views in vectors[held_out]]
    for name, arrays in (("mixtures", mixtures), ("forest", forest_of(np.ones(len(photos), bool)))):
        np.savez_compressed(model.folder / f"{name}.npz", allow_pickle=False, **arrays)
    return {"fisher_length": vectors.shape[-1]}, left_out


def _scale(block: Array, share: float) -> Array:
    """Gives a block of features that total variance, without blowing up channels that seldom fire."""
    spread = block.std(0)
    scale = 1 / (spread + 0.3 * spread.mean() + 1e-9)
    return scale * np.sqrt(share / (np.square(spread * scale).sum() + 1e-9))


def _labels(photos: Sequence[Photo]) -> tuple[Array, Array]:
    return np.array([photo.leaves for photo in photos], float), np.array([photo.plant for photo in photos])

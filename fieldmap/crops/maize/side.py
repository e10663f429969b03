"""Counting one plant's leaves in a side view, by the method that the model's card names."""

from collections.abc import Callable

import numpy as np
from scipy.special import logit

from fieldmap.core.arrays import Array, Pixels
from fieldmap.core.errors import FieldmapError, UnusableImage
from fieldmap.crops.maize.fisher import fisher_vectors, forest_mean
from fieldmap.crops.maize.framing import frame_plant
from fieldmap.models.model import Model
from fieldmap.models.tiles import peaks

Outputs = list[list[Array]]
"""At each of the card's sizes, the network's outputs for the plant and its mirror image."""


def count_side_view(image: Pixels, model: Model) -> float:
    """Raises `UnusableImage` if the photo shows no plant that can be counted."""
    if model.card.get("method") not in METHODS:
        raise FieldmapError(f"{model.folder} names no method that fieldmap has. Train it again.")
    return max(METHODS[model.card["method"]](look(image, model), model), 1.0)


def half_width(leaves: float, model: Model) -> float:
    """Of the 95% interval. Leaves crowd on a larger plant, so it grows with the count."""
    return model.card["half_width_per_root_leaf"] * leaves**0.5


def look(image: Pixels, model: Model) -> Outputs:
    framing = frame_plant(image)
    cuts = (framing.cut(image, size_px) for size_px in model.card["sizes_px"])
    return [model.network()(np.stack([cut, cut[:, ::-1]])) for cut in cuts]


def pooled(outputs: Outputs) -> list[Array]:
    """What the count is regressed from: fine features of the whole plant, then fine and deep ones by height."""
    fine, deep = (np.mean([sized[index] for sized in outputs], (0, 1), float) for index in (1, 2))
    return [fine.mean(1), fine.ravel(), deep.ravel()]


def count_tips(outputs: Outputs, threshold: float) -> float:
    return float(np.mean([len(peaks(view, logit(threshold))[0]) for sized in outputs for view in sized[0]]))


def _regressed(outputs: Outputs, model: Model) -> float:
    head, features = model.arrays("head"), np.concatenate(pooled(outputs))
    if np.linalg.norm((features - head["middle"]) * head["scale"]) > 1:
        raise UnusableImage("The photo is unlike the model's. Photograph one plant from the side, before a plain wall.")
    return float(features @ head["weights"] + head["bias"])


def _from_tips(outputs: Outputs, model: Model) -> float:
    """Some tips are always hidden, so a line takes the tips seen to leaves."""
    return float(np.polyval(model.card["tips_to_leaves"], count_tips(outputs, model.card["tip_threshold"])))


def _from_forest(outputs: Outputs, model: Model) -> float:
    return float(forest_mean(fisher_vectors(outputs[0], model.arrays("mixtures")), model.arrays("forest")).mean())


METHODS: dict[str, Callable[[Outputs, Model], float]] = {
    "regression": _regressed,
    "tips": _from_tips,
    "leafnet": _from_forest,
}

"""Counting one plant's leaves in a side view, by the method that the model's card names."""

from collections.abc import Callable

import numpy as np
from scipy.special import logit

from fieldmap.core.arrays import Array, Pixels
from fieldmap.core.errors import FieldmapError
from fieldmap.crops.maize.fisher import fisher_vectors, forest_mean
from fieldmap.crops.maize.framing import frame_plant
from fieldmap.models.model import Model
from fieldmap.models.tiles import peaks


def count_side_view(image: Pixels, model: Model) -> float:
    """Raises `UnusableImage` if the photo shows no plant that can be counted."""
    if model.card.get("method") not in METHODS:
        raise FieldmapError(f"{model.folder} names no method that fieldmap has. Train it again.")
    return max(METHODS[model.card["method"]](look(image, model), model), 1.0)


def half_width(leaves: float, model: Model) -> float:
    """Of the 95% interval. Leaves crowd on a larger plant, so it grows with the count."""
    return model.card["half_width_per_root_leaf"] * leaves**0.5


def look(image: Pixels, model: Model) -> list[Array]:
    """The network's outputs for the plant and its mirror image."""
    cut = frame_plant(image).cut(image, model.card["size_px"])
    return model.network()(np.stack([cut, cut[:, ::-1]]))


def count_tips(logits: Array, threshold: float) -> float:
    return float(np.mean([len(peaks(view, logit(threshold))[0]) for view in logits]))


def _regressed(outputs: list[Array], model: Model) -> float:
    head = model.arrays("head")
    return float(outputs[0].mean(0) @ head["weights"] + head["bias"])


def _from_tips(outputs: list[Array], model: Model) -> float:
    """Some tips are always hidden, so a line takes the tips seen to leaves."""
    return float(np.polyval(model.card["tips_to_leaves"], count_tips(outputs[1], model.card["tip_threshold"])))


def _from_forest(outputs: list[Array], model: Model) -> float:
    return float(forest_mean(fisher_vectors(outputs, model.arrays("mixtures")), model.arrays("forest")).mean())


METHODS: dict[str, Callable[[list[Array], Model], float]] = {
    "regression": _regressed,
    "tips": _from_tips,
    "leafnet": _from_forest,
}

"""Whether a hill is qualified, floating or damaged."""

from collections.abc import Mapping

import cv2
import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit

from fieldmap.core.arrays import Array, Pixels, Points
from fieldmap.crops.rice.layers import FLOATING, QUALIFIED
from fieldmap.crops.rice.outlines import describe
from fieldmap.models.model import Model

CROP_M = 0.18
BATCH = 16
DRIFT_SD_M = 0.06
CLEAR_LOG_ODDS = 3.0
"""A hill less clearly qualified than this is looked at from all four sides."""
SOUND_LOG_ODDS, MOST_SUSPICION = 4.0, 2.5


def cut_crops(image: Pixels, gsd_mm: float, xy_m: Points, size_px: int) -> Array:
    """An 18 cm square around each place, whatever the height that it was taken from."""
    side = round(1000 * CROP_M / gsd_mm)
    crops = np.empty((len(xy_m), size_px, size_px, 3), np.uint8)
    # Whole pixels, so that no crop is blurred by where its hill happens to lie.
    centres = np.round(xy_m * 1000 / gsd_mm - side / 2) + (side - 1) / 2
    for crop, centre in zip(crops, centres.tolist(), strict=True):
        cut = cv2.getRectSubPix(image, (side, side), centre)
        crop[:] = cv2.resize(
            cut, (size_px, size_px), interpolation=cv2.INTER_AREA if side > size_px else cv2.INTER_LINEAR
        )
    return crops


def classify(image: Pixels, gsd_mm: float, xy_m: Points, offsets_m: Array, model: Model) -> Array:
    """The state of the hill at each place. `offsets_m` are from their rows."""

    def look(places: Points, turns: int) -> Array:
        votes = np.zeros((len(places), 3))
        for start in range(0, len(places), BATCH):
            crops = cut_crops(image, gsd_mm, places[start : start + BATCH], model.card["crop_px"])
            votes[start : start + BATCH] = look_at(np.rot90(crops, turns, axes=(1, 2)), model)
        return votes

    votes = look(xy_m, 0)
    if model.card["uses_context"] and len(xy_m):
        doubtful = votes[:, QUALIFIED] - votes[:, 1:].max(axis=1) < CLEAR_LOG_ODDS
        votes[doubtful] = (votes[doubtful] + sum(look(xy_m[doubtful], turns) for turns in (1, 2, 3))) / 4
        votes -= shared_suspicion(votes)
        votes[:, FLOATING] += drift_evidence(offsets_m)
    return votes.argmax(axis=1)


def shared_suspicion(votes: Array) -> Array:
    """How much even the soundest quarter of a picture's hills look faulty. That comes from the light or the wind."""
    if len(votes) < 20:
        return np.zeros(3)
    suspicion = (np.quantile(votes - votes[:, :1], 0.25, axis=0) + SOUND_LOG_ODDS).clip(0, MOST_SUSPICION)
    return suspicion * [0, 1, 1]


def look_at(crops: Array, model: Model) -> Array:
    """For each crop, a score for each of the three states. The highest wins."""
    if model.card["classifier"] == "network":
        # One batch size, so that the network is laid out once.
        padded = np.resize(crops, (BATCH, *crops.shape[1:]))
        return model.network("classifier")(padded)[0][: len(crops)] + np.array(model.card["log_prior"])
    arrays = model.arrays("classifier")
    features = np.array([describe(crop, 1000 * CROP_M / len(crop)) for crop in crops])
    features = (features - arrays["mean"]) / arrays["scale"]
    if model.card["classifier"] == "svm":
        return svm_votes(features, arrays)
    return expit(features @ arrays["hidden"] + arrays["hidden_bias"]) @ arrays["output"] + arrays["output_bias"]


def svm_votes(features: Array, arrays: Mapping[str, Array]) -> Array:
    """Each of three machines sets one state against another: 0 and 1, 0 and 2, 1 and 2."""
    kernel = np.exp(-arrays["gamma"] * cdist(features, arrays["support"], "sqeuclidean"))
    first_wins = kernel @ arrays["weights"] + arrays["intercepts"] > 0
    return first_wins @ np.eye(3)[[0, 0, 1]] + ~first_wins @ np.eye(3)[[1, 2, 2]]


def drift_evidence(offsets_m: Array) -> Array:
    """The log odds that an offset adds for floating. Some rooted hills stand off the row too, which bounds it."""
    rooted_sd = max(1.4826 * float(np.median(abs(offsets_m))), 0.015)
    offsets_m = offsets_m.clip(-0.2, 0.2)
    near, far = (np.exp(-0.5 * (offsets_m / sd) ** 2) / sd for sd in (rooted_sd, max(DRIFT_SD_M, rooted_sd)))
    return np.log((0.4 * near + 0.6 * far) / (0.93 * near + 0.07 * far))

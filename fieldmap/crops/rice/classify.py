"""Whether a hill is qualified, floating or damaged."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit

from fieldmap.core.arrays import Array, Pixels, Points
from fieldmap.crops.rice.layers import FLOATING, QUALIFIED
from fieldmap.crops.rice.outlines import describe
from fieldmap.imagery.decode import resample
from fieldmap.models.model import Model

CROP_M = 0.18
BATCH = 16
DRIFT_SD_M = 0.06
CLEAR_LOG_ODDS = 3.0
"""A hill less clearly qualified than this is looked at from all four sides."""
SOUND_LOG_ODDS, MOST_SUSPICION = 4.0, 2.5
_CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])


@dataclass(frozen=True)
class Detail:
    """The sharpest pixels that there are of a picture's ground."""

    image: Pixels
    to_pixels: Callable[[Points], Points]
    """From metres in the picture."""

    @classmethod
    def of(cls, image: Pixels, gsd_mm: float) -> "Detail":
        return cls(image, lambda xy_m: xy_m * 1000 / gsd_mm)

    def windows(self, xy_m: Points, size_px: int, turns: int = 0) -> Array:
        """For the square around each place, the matrix that takes its crop's pixels to the image's."""
        corners_m = np.roll(_CORNERS, turns, axis=0)[[0, 1, 3]] * CROP_M / 2
        first, right, down = (self.to_pixels(xy_m + corner_m) for corner_m in corners_m)
        right, down = (right - first) / size_px, (down - first) / size_px
        # Whole pixels, so that no crop is blurred by where its hill happens to lie.
        return np.stack([right, down, first.round() + (right + down - 1) / 2], axis=2)

    def cut(self, windows: Array, size_px: int) -> Array:
        crops, flags = np.empty((len(windows), size_px, size_px, 3), np.uint8), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        for crop, window in zip(crops, windows, strict=True):
            cv2.warpAffine(self.image, window, (size_px, size_px), crop, flags, cv2.BORDER_REPLICATE)
        return crops


def cut_crops(image: Pixels, gsd_mm: float, xy_m: Points, size_px: int) -> Array:
    """An 18 cm square around each place, whatever the height that it was taken from."""
    working_mm = max(gsd_mm, 1000 * CROP_M / size_px)
    working = resample(image, gsd_mm / working_mm)
    scale = np.divide(working.shape[1::-1], image.shape[1::-1]) * 1000 / gsd_mm
    detail = Detail(working, lambda places_m: places_m * scale)
    return detail.cut(detail.windows(xy_m, size_px), size_px)


def classify(detail: Detail, xy_m: Points, offsets_m: Array, model: Model) -> Array:
    """The state of the hill at each place. `offsets_m` are from their rows."""
    if not len(xy_m):
        return np.zeros(0, int)
    judge, size_px = _judge(model), model.card["crop_px"]

    def look(places_m: Points, *turns: int) -> Array:
        windows = np.concatenate([detail.windows(places_m, size_px, turn) for turn in turns])
        batches = np.split(windows, range(BATCH, len(windows), BATCH))
        return np.concatenate([judge(detail.cut(batch, size_px)) for batch in batches]).reshape(len(turns), -1, 3)

    (votes,) = look(xy_m, 0)
    if model.card["uses_context"]:
        doubtful = votes[:, QUALIFIED] - votes[:, 1:].max(axis=1) < CLEAR_LOG_ODDS
        if doubtful.any():
            votes[doubtful] = (votes[doubtful] + look(xy_m[doubtful], 1, 2, 3).sum(axis=0)) / 4
        votes -= shared_suspicion(votes)
        votes[:, FLOATING] += drift_evidence(offsets_m)
    return votes.argmax(axis=1)


def shared_suspicion(votes: Array) -> Array:
    """How much even the soundest quarter of a picture's hills look faulty. That comes from the light or the wind."""
    if len(votes) < 20:
        return np.zeros(3)
    suspicion = (np.quantile(votes - votes[:, :1], 0.25, axis=0) + SOUND_LOG_ODDS).clip(0, MOST_SUSPICION)
    return suspicion * [0, 1, 1]


def _judge(model: Model) -> Callable[[Array], Array]:
    """What gives each crop a score for each of the three states. The highest wins."""
    if model.card["classifier"] != "network":
        return lambda crops: _by_outline(crops, model)
    network, prior = model.network("classifier"), np.array(model.card["log_prior"])

    def by_network(crops: Array) -> Array:
        # One batch size, so that the network is laid out once.
        padded = crops if len(crops) == BATCH else np.resize(crops, (BATCH, *crops.shape[1:]))
        return network(padded)[0][: len(crops)] + prior

    return by_network


def _by_outline(crops: Array, model: Model) -> Array:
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

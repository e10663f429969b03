"""What an ear model's card says of it: its threshold, its limits and its errors."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fieldmap.core.arrays import Array
from fieldmap.models.model import Model
from fieldmap.training.augment import smear
from fieldmap.training.ears.scores import by_resolution, counted, score, site_errors, unbiased_threshold
from fieldmap.training.labels import LabelledPhoto

SMEARS_MM = (0, 2, 3, 4, 5, 6, 8, 10, 14)
FLOWN_GSD_MM = 1.2
MOST_BIAS_PCT, MOST_AP_LOSS = 5, 0.06
"""Imagery that costs more than either is refused. A count can stay right while misses and false ears cancel."""
UNMEASURED_SITE_SD = 0.15


def measured_card(model: Model, aside: Sequence[LabelledPhoto]) -> dict[str, Any]:
    """The model's card with all that can be measured on photos kept out of its training. It sets the threshold."""
    model.card["threshold"] = unbiased_threshold(model, aside)
    by_gsd = by_resolution(model, aside)
    by_smear = {length: score(model, smeared(aside, length)) for length in SMEARS_MM}
    _, per_ear = site_errors(aside, counted(model, aside))
    sides_mm = [np.sqrt((photo.boxes[:, 2:] - photo.boxes[:, :2]).prod(axis=1)) * photo.gsd_mm for photo in aside]
    return model.card | {
        "job": "ears",
        "coarsest_gsd_mm": max(model.card["working_gsd_mm"], _last_holding(by_gsd)),
        "most_blur_mm": _last_holding(by_smear),
        "usual_ear_mm": round(float(np.median(np.concatenate(sides_mm))), 1),
        "errors": {"new_site_sd": UNMEASURED_SITE_SD, "variance_per_ear": round(per_ear, 3)},
        "scores": {
            "photos": f"{len(aside)} kept out of training; they also set the threshold",
            "by_gsd_mm": by_gsd,
            "by_blur_mm": by_smear,
        },
    }


def site_card(left_out: Sequence[LabelledPhoto], counts: Array) -> dict[str, Any]:
    """The card's errors, from counts by models that had not seen those photos' sites."""
    new_site_sd, per_ear = site_errors(left_out, counts)
    sites, truth = np.array([photo.site for photo in left_out]), np.array([len(photo.boxes) for photo in left_out])
    return {
        "new_site_sd": round(new_site_sd, 3),
        "variance_per_ear": round(per_ear, 3),
        "sites_left_out": {
            str(site): {"photos": int(own.sum()), "labelled": int(truth[own].sum()), "counted": int(counts[own].sum())}
            for site in np.unique(sites)
            for own in [sites == site]
        },
        "method": "Counted before the last stage of training, when the network had not seen these sites.",
    }


def smeared(photos: Sequence[LabelledPhoto], length_mm: float) -> list[LabelledPhoto]:
    """As a drone sees them when it moves that far while its shutter is open."""
    moved = (replace(x, image=smear(x.image, max(length_mm / x.gsd_mm, 1), 37 * at)) for at, x in enumerate(photos))
    return [photo.resampled(max(FLOWN_GSD_MM, photo.gsd_mm)) for photo in moved]


def _last_holding(curve: Mapping[Any, dict[str, float]]) -> float:
    """The last step of a worsening series before counts or boxes fall off from those of its first."""
    first = next(iter(curve.values()))

    def holds(step: float) -> bool:
        drift = abs(curve[step]["count_bias_pct"] - first["count_bias_pct"])
        return drift <= MOST_BIAS_PCT and curve[step]["ap50"] >= first["ap50"] - MOST_AP_LOSS

    return max(itertools.takewhile(holds, curve))

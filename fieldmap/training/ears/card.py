"""What an ear model's card says of it: its threshold, its limits and its errors."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fieldmap.core.arrays import Array
from fieldmap.crops.wheat.doubt import near_misses, widening
from fieldmap.models.model import Model
from fieldmap.training.augment import smear
from fieldmap.training.ears.division import Division
from fieldmap.training.ears.scores import by_resolution, counts_at, detect, score, site_errors, unbiased_threshold
from fieldmap.training.labels import LabelledPhoto

SMEARS_MM = (0, 2, 3, 4, 5, 6, 8, 10, 14)
FLOWN_GSD_MM = 1.2
MOST_BIAS_PCT = 5
AP_LOSS_TO_BLUR, AP_LOSS_TO_GSD = 0.06, 0.04
"""A count can stay right while misses and false ears cancel. A shrunken close-up is sharper than a drone's photo."""
UNMEASURED_SITE_SD = 0.25
"""Assumed where no site was left out. It is above what the shipped models measure."""
EAR_SIZES = 1.15
"""How much larger or smaller than usual a site's ears are taken to be, at most."""


def measured_card(model: Model, aside: Sequence[LabelledPhoto]) -> dict[str, Any]:
    """The model's card with all that can be measured on photos kept out of its training. It sets the threshold."""
    model.card["threshold"] = unbiased_threshold(model, aside)
    by_gsd = by_resolution(model, aside)
    by_smear = {length: score(model, smeared(aside, length)) for length in SMEARS_MM}
    counts, missed = _ears_and_near_misses(model, aside).T
    _, per_ear = site_errors(aside, counts)
    return model.card | {
        "job": "ears",
        "coarsest_gsd_mm": max(model.card["working_gsd_mm"], _last_holding(by_gsd, AP_LOSS_TO_GSD)),
        "most_blur_mm": _last_holding(by_smear, AP_LOSS_TO_BLUR),
        "usual_ear_mm": round(_ear_mm(aside), 1),
        "near_misses_per_ear": round(float(missed.sum() / max(counts.sum(), 1)), 3),
        "errors": {"new_site_sd": UNMEASURED_SITE_SD, "variance_per_ear": round(per_ear, 3)},
        "scores": {
            "photos": f"{len(aside)} kept out of training; they also set the threshold",
            "by_gsd_mm": by_gsd,
            "by_blur_mm": by_smear,
        },
    }


def site_card(model: Model, parts: Division) -> dict[str, Any]:
    """The card's errors, from a model that has not seen the sites that were left out."""
    ears, missed = _ears_and_near_misses(model, parts.aside).sum(axis=0)
    card, usual_mm = {"near_misses_per_ear": missed / max(ears, 1)}, _ear_mm(parts.aside)
    photos: list[LabelledPhoto] = []
    counts: list[int] = []
    sites = {}
    for site in sorted({photo.site for photo in parts.left_out}):
        own = [photo for photo in parts.left_out if photo.site == site]
        # A flight's scale is measured, and has its own error. Here it is a guess, which odd ear sizes correct.
        size = _ear_mm(own) / usual_mm
        stretch = float(np.clip(size, 1 / EAR_SIZES, EAR_SIZES)) / size
        found = _ears_and_near_misses(model, [replace(photo, gsd_mm=photo.gsd_mm * stretch) for photo in own])
        photos, counts = photos + own, counts + found[:, 0].tolist()
        sites[site] = {
            "photos": len(own),
            "labelled": sum(len(photo.boxes) for photo in own),
            "counted": int(found[:, 0].sum()),
            "rescaled": round(stretch, 2),
            "widening": round(float(widening(card, *found.sum(axis=0))), 2),
        }
    new_site_sd, per_ear = site_errors(photos, np.array(counts), np.array([x["widening"] for x in sites.values()]))
    return {
        "new_site_sd": round(new_site_sd, 3),
        "variance_per_ear": round(per_ear, 3),
        "sites_left_out": sites,
        "as_given": score(model, parts.left_out),
        "method": "Counted before the last stage of training, when the network had not seen these sites.",
    }


def _ears_and_near_misses(model: Model, photos: Sequence[LabelledPhoto]) -> Array:
    threshold, found = model.card["threshold"], detect(model, photos)[1]
    return np.column_stack([counts_at(found, threshold), [near_misses(ears.scores, threshold) for ears in found]])


def _ear_mm(photos: Sequence[LabelledPhoto]) -> float:
    sides_mm = [np.sqrt((photo.boxes[:, 2:] - photo.boxes[:, :2]).prod(axis=1)) * photo.gsd_mm for photo in photos]
    return float(np.median(np.concatenate(sides_mm)))


def smeared(photos: Sequence[LabelledPhoto], length_mm: float) -> list[LabelledPhoto]:
    """As a drone sees them when it moves that far while its shutter is open."""
    moved = (replace(x, image=smear(x.image, max(length_mm / x.gsd_mm, 1), 37 * at)) for at, x in enumerate(photos))
    return [photo.resampled(max(FLOWN_GSD_MM, photo.gsd_mm)) for photo in moved]


def _last_holding(curve: Mapping[Any, dict[str, float]], most_ap_loss: float) -> float:
    """The last step of a worsening series before counts or boxes fall off from those of its first."""
    first = next(iter(curve.values()))

    def holds(step: float) -> bool:
        drift = abs(curve[step]["count_bias_pct"] - first["count_bias_pct"])
        return drift <= MOST_BIAS_PCT and curve[step]["ap50"] >= first["ap50"] - most_ap_loss

    return max(itertools.takewhile(holds, curve))

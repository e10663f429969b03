"""Scoring an ear detector against labelled photos."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from fieldmap.core.arrays import Array
from fieldmap.core.parallel import in_order
from fieldmap.crops.wheat.detect import Ears, find_ears
from fieldmap.models.model import Model, find_model
from fieldmap.stats.intervals import student_factor
from fieldmap.training.augment import recompress
from fieldmap.training.labels import LabelledPhoto, read_labelled
from fieldmap.training.labels.seen import unseen

RESOLUTIONS_MM = (0.6, 1.2, 1.8, 2.4, 3.0, 3.6, 4.5)


def evaluate_ears(
    data: Path, *, split: str = "val", gsd_mm: float = 0.6, classes: str = "", model: str | Path | None = None
) -> dict[float, dict[str, float]]:
    """Scores by resolution, on photos that the model did not learn from."""
    detector = find_model("ears", model)
    photos = read_labelled(data, split, gsd_mm, classes=classes, finest_mm=RESOLUTIONS_MM[0])
    return by_resolution(detector, unseen(photos, detector, split))


def by_resolution(model: Model, photos: Sequence[LabelledPhoto]) -> dict[float, dict[str, float]]:
    """Scores on the photos as they are, and as coarser cameras would see them."""
    own_mm = max(photo.gsd_mm for photo in photos)
    coarser = {at: score(model, [photo.resampled(at) for photo in photos]) for at in RESOLUTIONS_MM if at > own_mm}
    return {own_mm: score(model, photos)} | coarser


def detect(model: Model, photos: Sequence[LabelledPhoto]) -> tuple[list[LabelledPhoto], list[Ears]]:
    """The photos at the working resolution, and everything in them that might be an ear."""
    working = [photo.resampled(model.card["working_gsd_mm"]) for photo in photos]
    return working, in_order(lambda photo: find_ears(photo.image, model, least=0.02), working)


def score(model: Model, photos: Sequence[LabelledPhoto]) -> dict[str, float]:
    working, found = detect(model, photos)
    counts, truth = counts_at(found, model.card["threshold"]), np.array([len(photo.boxes) for photo in photos])
    group = _square_metres(photos)
    excess, labelled = np.bincount(group, counts - truth), np.bincount(group, truth)
    return {
        "ap50": round(average_precision(working, found), 3),
        "count_bias_pct": round(float(100 * excess.sum() / max(labelled.sum(), 1)), 1),
        "count_rmse_per_m2_pct": round(float(100 * np.sqrt(np.mean(excess**2)) / max(labelled.mean(), 1)), 1),
    }


def unbiased_threshold(model: Model, aside: Sequence[LabelledPhoto]) -> float:
    """The score at which the photos are counted without bias, as they are and as a drone would see them."""
    flown = [photo.resampled(max(1.3, photo.gsd_mm)) for photo in aside]
    flown = [replace(photo, image=recompress(cv2.GaussianBlur(photo.image, (0, 0), 0.45), 90)) for photo in flown]
    scores = np.concatenate([ears.scores for ears in detect(model, [*aside, *flown])[1]] + [[0.02]])
    labelled = 2 * sum(len(photo.boxes) for photo in aside)
    return round(float(np.sort(scores)[::-1][: labelled + 1][-1]), 4)


def counted(model: Model, photos: Sequence[LabelledPhoto]) -> Array:
    return counts_at(detect(model, photos)[1], model.card["threshold"])


def counts_at(found: Sequence[Ears], threshold: float) -> Array:
    return np.array([(ears.scores >= threshold).sum() for ears in found])


def site_errors(photos: Sequence[LabelledPhoto], counts: Array, widenings: Array | float = 1) -> tuple[float, float]:
    """The relative count error that a whole site shares, and the variance per ear that is left between photos.

    Each site's error is first divided by its widening. The sites are in the order of their names.
    """
    truth = np.array([len(photo.boxes) for photo in photos])
    site = np.unique([photo.site for photo in photos], return_inverse=True)[1]
    found, labelled, sizes = np.bincount(site, counts), np.bincount(site, truth), np.bincount(site)
    ratio = found.clip(1) / labelled.clip(1)
    spare_ears = (labelled * (sizes - 1) / sizes).sum()
    per_ear = float(np.square(counts - ratio[site] * truth).sum() / spare_ears) if spare_ears else 1.0
    # Chance explains part of a small site's error, and a few sites tell the error at the next one only roughly.
    squares = ((np.log(ratio) ** 2 - per_ear / labelled.clip(1)) / widenings**2)[labelled > 0]
    return float(np.sqrt(max(squares.mean(), 0)) * student_factor(max(len(squares), 2))), per_ear


def average_precision(photos: Sequence[LabelledPhoto], found: Sequence[Ears]) -> float:
    """The area under the precision envelope, where a hit overlaps an unclaimed label by half their union."""
    scores, hits = [], []
    for photo, ears in zip(photos, found, strict=True):
        order = np.argsort(-ears.scores)
        overlaps = _iou(ears.boxes[order].clip(0, np.tile(photo.image.shape[1::-1], 2)), photo.boxes)
        for row in overlaps:
            hit = bool(row.size and row.max() >= 0.5)
            hits.append(hit)
            if hit:
                overlaps[:, row.argmax()] = 0
        scores += list(ears.scores[order])
    ranked = np.array(hits, bool)[np.argsort(scores)[::-1]]
    precision = ranked.cumsum() / (np.arange(len(ranked)) + 1)
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    return float(envelope[ranked].sum() / max(sum(len(photo.boxes) for photo in photos), 1))


def _iou(first: Array, second: Array) -> Array:
    sides = np.minimum(first[:, None, 2:], second[:, 2:]) - np.maximum(first[:, None, :2], second[:, :2])
    shared = sides.clip(0).prod(axis=2)
    areas = [(boxes[:, 2:] - boxes[:, :2]).prod(axis=1) for boxes in (first, second)]
    return shared / (areas[0][:, None] + areas[1] - shared + 1e-9)


def _square_metres(photos: Sequence[LabelledPhoto]) -> Array:
    """Numbers the photos so that each group is of one site and about a square metre."""
    so_far_m2: dict[str, float] = defaultdict(float)
    keys = []
    for photo in photos:
        keys.append(f"{photo.site} {int(so_far_m2[photo.site])}")
        so_far_m2[photo.site] += photo.image[..., 0].size * (photo.gsd_mm / 1000) ** 2 / 0.94  # ten usual photos
    return np.unique(keys, return_inverse=True)[1]

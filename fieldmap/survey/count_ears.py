"""Counting wheat ears in loose photos."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from fieldmap.core.arrays import Pixels
from fieldmap.core.errors import UnusableImage
from fieldmap.core.parallel import Progress, silent
from fieldmap.crops.wheat.detect import Ears, find_ears
from fieldmap.imagery.decode import MOST_PIXELS, resample
from fieldmap.models.model import Model, find_model
from fieldmap.stats.intervals import interval
from fieldmap.survey.loose import Count, Counts, check_gsd, count_photos


def count_ears(
    paths: Iterable[str | Path],
    *,
    gsd_mm: float | None = None,
    model: str | Path | None = None,
    min_score: float | None = None,
    progress: Progress = silent,
) -> Counts:
    """Count the ears in each photo. Without `gsd_mm` the scale is taken from the ears' size, and no area is given.

    `min_score` changes which ears are listed, never the count.
    """
    detector = find_model("ears", model)
    if gsd_mm is not None:
        check_gsd(gsd_mm, detector.card["coarsest_gsd_mm"])
    return count_photos(paths, lambda image: _count(image, detector, gsd_mm, min_score), progress)


def _count(image: Pixels, model: Model, gsd_mm: float | None, min_score: float | None) -> Count:
    card = model.card
    factor = gsd_mm / card["working_gsd_mm"] if gsd_mm else _likely_factor(image, model)
    if image.size / 3 * factor**2 > MOST_PIXELS:
        raise UnusableImage("The photo covers too much ground to count in one piece. Cut it into smaller ones.")
    listed_from = card["threshold"] if min_score is None else min_score
    working = resample(image, factor)
    ears = find_ears(working, model, least=min(listed_from, card["threshold"]))
    count = int((ears.scores >= card["threshold"]).sum())
    low, high = interval(
        count, np.sqrt(card["errors"]["variance_per_ear"] * (count + 1)), card["errors"]["new_site_sd"]
    )

    size = np.array(image.shape[1::-1])
    area_m2 = float(size.prod() * (gsd_mm / 1000) ** 2) if gsd_mm else None
    figures = {"count": count, "count_low": int(low), "count_high": int(np.ceil(high))}
    per_m2 = {"area_m2": area_m2 and float(f"{area_m2:.6g}"), "per_m2": area_m2 and round(count / area_m2, 2)}
    scale, listed = size / working.shape[1::-1], ears.scores >= listed_from
    places = np.hstack([ears.centres * scale, (ears.boxes * np.tile(scale, 2)).clip(0, np.tile(size, 2))])[listed]
    objects = dict(zip(("x", "y", "x0", "y0", "x1", "y1"), places.round(1).T, strict=True))
    return Count(figures | per_m2, objects | {"score": ears.scores[listed].round(4)})


def _likely_factor(image: Pixels, model: Model) -> float:
    """The resampling at which the ears look as large as those that the model learned from."""

    def look(factor: float) -> Ears:
        reach = int(224 / factor)
        y, x = np.array(image.shape[:2]) // 2
        return find_ears(resample(image[max(0, y - reach) : y + reach, max(0, x - reach) : x + reach], factor), model)

    def confidence(ears: Ears) -> float:
        """Of the best few, so that a scale is not favoured for showing more ground."""
        return float(np.sort(ears.scores)[-8:].sum())

    tried = {factor: look(factor) for factor in 1.5 * 0.7 ** np.arange(11) if min(image.shape[:2]) * factor >= 48}
    if not tried:
        return 1
    factor = max(tried, key=lambda factor: confidence(tried[factor]))
    ears = tried[factor]
    if len(ears.scores) < 3:
        return min(factor, 1)
    usual_px = model.card["usual_ear_mm"] / model.card["working_gsd_mm"]
    return float(min(factor * np.clip(usual_px / np.median(np.sqrt(ears.sizes.prod(axis=1))), 0.7, 1.4), 1.6))

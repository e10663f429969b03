"""Counting wheat ears in loose photos, whole or inside a sampling frame."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely

from fieldmap.core.arrays import Array, Pixels, Points
from fieldmap.core.errors import FieldmapError, UnusableImage
from fieldmap.core.parallel import Progress, silent
from fieldmap.crops.wheat.crop import MARGIN_M
from fieldmap.crops.wheat.detect import find_ears
from fieldmap.crops.wheat.doubt import NEAR_MISS, near_misses, widening
from fieldmap.crops.wheat.frames.find import measure_frame
from fieldmap.crops.wheat.scale import likely_gsd_mm
from fieldmap.imagery.decode import MOST_PIXELS, resample
from fieldmap.models.model import Model, find_model
from fieldmap.stats.intervals import interval
from fieldmap.survey.loose import Count, Counts, check_gsd, count_photos
from fieldmap.survey.marked import mark_up
from fieldmap.survey.request import FRAME_LIMITS_M, check_metres


@dataclass(frozen=True)
class _Found:
    """Ears, in the photo's pixels, and the ground that they stand on."""

    centres: Points
    boxes: Array
    scores: Array
    area_m2: float | None
    scale_sd: float = 0
    corners: Points | None = None


def count_ears(
    paths: Iterable[str | Path],
    *,
    gsd_mm: float | None = None,
    frame_m: float | None = None,
    marked: str | Path | None = None,
    model: str | Path | None = None,
    min_score: float | None = None,
    progress: Progress = silent,
) -> Counts:
    """Count the ears in each photo, or with `frame_m` those inside a square sampling frame of that inner side.

    With neither that nor `gsd_mm`, the scale is taken from the ears' size, and no area is given. `marked` is a folder
    for marked-up pictures. `min_score` changes which ears are listed, never the count.
    """
    detector = find_model("ears", model)
    if gsd_mm is not None and frame_m is not None:
        raise FieldmapError("The frame gives the scale, so --gsd does not apply. Give --frame or --gsd, but not both.")
    if gsd_mm is not None:
        check_gsd(gsd_mm, detector.card["coarsest_gsd_mm"])
    check_metres("--frame", frame_m, *FRAME_LIMITS_M)
    finder, threshold = find_model("frames") if frame_m else None, detector.card["threshold"]
    listed_from = threshold if min_score is None else min_score

    def count(image: Pixels) -> Count:
        least = min(listed_from, NEAR_MISS * threshold)
        if frame_m and finder:
            found = _in_frame(image, detector, least, frame_m, finder)
        else:
            found = _in_photo(image, detector, least, gsd_mm)
        counted, listed = found.scores >= threshold, found.scores >= listed_from
        figures = _figures(int(counted.sum()), found, detector)
        places = np.hstack([found.centres, found.boxes.clip(0, np.tile(image.shape[1::-1], 2))])[listed]
        objects = dict(zip(("x", "y", "x0", "y0", "x1", "y1"), places.round(1).T, strict=True))
        caption = "{count} ears" + (" on {area_m2:g} m2: {per_m2:.0f} per m2" if found.area_m2 else "")
        picture = mark_up(image, found.boxes[counted], found.corners, caption.format(**figures)) if marked else None
        return Count(figures, objects | {"score": found.scores[listed].round(4)}, picture)

    return count_photos(paths, count, progress, Path(marked) if marked else None)


def _in_photo(image: Pixels, model: Model, least: float, gsd_mm: float | None) -> _Found:
    size = np.array(image.shape[1::-1])
    factor = (gsd_mm or likely_gsd_mm(image, model)) / model.card["working_gsd_mm"]
    if size.prod() * factor**2 > MOST_PIXELS:
        raise UnusableImage("The photo covers too much ground to count in one piece. Cut it into smaller ones.")
    working = resample(image, factor)
    ears, scale = find_ears(working, model, least=least), size / working.shape[1::-1]
    area_m2 = float(size.prod() * (gsd_mm / 1000) ** 2) if gsd_mm else None
    return _Found(ears.centres * scale, ears.boxes * np.tile(scale, 2), ears.scores, area_m2)


def _in_frame(image: Pixels, model: Model, least: float, frame_m: float, finder: Model) -> _Found:
    """An ear is inside if its middle is."""
    frame = measure_frame(image, frame_m, finder, model.card["coarsest_gsd_mm"])
    side_px, margin_px = 1000 * np.array([frame_m, MARGIN_M]) / model.card["working_gsd_mm"]
    margin_px = round(margin_px)
    square = shapely.box(margin_px, margin_px, margin_px + side_px, margin_px + side_px)
    ears = find_ears(frame.quad.with_margin(image, side_px, margin_px), model, square, least)
    inside = shapely.contains_xy(square, *ears.centres.T)
    centres, sizes = (ears.centres[inside] - margin_px) / side_px, ears.sizes[inside] / side_px
    # The box of an ellipse, since that of a turned box would be too loose.
    rim = np.eye(2) / 2
    middles = frame.quad.to_pixels(centres)
    halves = np.linalg.norm(frame.quad.to_pixels(centres[:, None] + rim * sizes[:, None]) - middles[:, None], axis=1)
    boxes = np.hstack([middles - halves, middles + halves])
    return _Found(middles, boxes, ears.scores[inside], frame_m**2, frame.scale_sd, frame.quad.corners)


def _figures(count: int, found: _Found, model: Model) -> dict[str, float | None]:
    errors = model.card["errors"]
    sd = math.sqrt(errors["variance_per_ear"] * (count + 1))
    site_sd = errors["new_site_sd"] * widening(model.card, count, near_misses(found.scores, model.card["threshold"]))
    low, high = interval(count, sd, site_sd)
    figures: dict[str, float | None] = {"count": count, "count_low": int(low), "count_high": math.ceil(high)}
    names = ("per_m2", "per_m2_low", "per_m2_high")
    if not found.area_m2:
        return figures | dict.fromkeys(("area_m2", *names))
    ears = (count, *interval(count, sd, math.hypot(site_sd, 2 * found.scale_sd)))
    densities = {name: round(float(value) / found.area_m2, 2) for name, value in zip(names, ears, strict=True)}
    return figures | {"area_m2": float(f"{found.area_m2:.6g}")} | densities

"""Counting rice hills and gaps in loose photos."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import shapely

from fieldmap.core.arrays import Array, Pixels
from fieldmap.core.errors import UnusableImage
from fieldmap.core.parallel import Progress, silent
from fieldmap.crops.rice.contrast import measure_contrast
from fieldmap.crops.rice.find import find_candidates
from fieldmap.crops.rice.layers import DAMAGED, FLOATING, MISSING, STATES
from fieldmap.crops.rice.patches import Planting, empty_patches
from fieldmap.crops.rice.picture import LIKELY, Reading, extent, read_picture
from fieldmap.crops.rice.rows.lattice import fit_lattice
from fieldmap.imagery.decode import resample
from fieldmap.models.model import Model, find_model
from fieldmap.survey.loose import Count, Counts, check_gsd, count_photos

USUAL_GROUND_M2 = 0.30 * 0.17
"""For one hill."""
TRIED_GSD_MM = 6.0 * 0.72 ** np.arange(11)


def count_hills(
    paths: Iterable[str | Path],
    *,
    gsd_mm: float | None = None,
    model: str | Path | None = None,
    min_score: float | None = None,
    progress: Progress = silent,
) -> Counts:
    """Count the hills in each photo, and list them with the missing ones.

    Without `gsd_mm` the scale is taken from the hills, and no area or spacing is given.
    `min_score` changes which hills are listed, never the count.
    """
    chosen = find_model("hills", model)
    if gsd_mm is not None:
        check_gsd(gsd_mm, chosen.card["coarsest_gsd_mm"])
    return count_photos(paths, lambda image: count_picture(image, chosen, gsd_mm, min_score or 0), progress)


def count_picture(image: Pixels, model: Model, gsd_mm: float | None, min_score: float = 0) -> Count:
    if min(image.shape[:2]) * (gsd_mm or TRIED_GSD_MM[0]) < 120:
        raise UnusableImage("The photo shows less than 12 cm of ground. Check --gsd, which is in millimetres.")
    source_mm = gsd_mm or _likely_gsd(image, model)
    working_mm = max(source_mm, model.card["working_gsd_mm"])
    working = resample(image, source_mm / working_mm)
    whole = extent(working, working_mm)
    sharp = source_mm <= model.card["coarsest_classified_mm"]
    reading = read_picture(working, working_mm, model, classified=whole if sharp else None)

    found, patches = reading.positions, _patches(reading, whole)
    xy = np.concatenate([found.xy, patches]) * 1000 / working_mm * image.shape[1::-1] / working.shape[1::-1]
    state = np.concatenate([found.state, np.full(len(patches), MISSING)])
    score = np.concatenate([found.score, np.full(len(patches), np.nan)])
    number = np.bincount(state, minlength=len(STATES)).tolist()
    count, rows = len(state) - number[MISSING], bool(np.isfinite(reading.row_spacing_m))
    area_m2 = image.shape[0] * image.shape[1] * (gsd_mm / 1000) ** 2 if gsd_mm else None
    figures = {
        "count": count,
        "area_m2": area_m2 and float(f"{area_m2:.6g}"),
        "per_m2": area_m2 and round(count / area_m2, 2),
        "missing": number[MISSING] if rows else None,
        "floating": number[FLOATING] if sharp else None,
        "damaged": number[DAMAGED] if sharp else None,
        "miss_pct": round(100 * number[MISSING] / len(state), 1) if rows else None,
        "row_spacing_m": round(reading.row_spacing_m, 3) if rows and gsd_mm else None,
        "hill_spacing_m": round(float(np.median(found.spacing_m)), 3) if rows and gsd_mm else None,
        "unverified": not model.card["scored_on_real_photos"],
    }
    listed = ~(score < min_score)
    objects = {
        "x": xy[:, 0].round(1),
        "y": xy[:, 1].round(1),
        "state": np.array(STATES)[state],
        "score": score.round(3),
    }
    return Count(figures, {name: column[listed] for name, column in objects.items()})


def _patches(reading: Reading, whole: shapely.Geometry) -> Array:
    """The hills missing from empty patches that lie wholly in the photo."""
    found, places = reading.positions, [np.zeros((0, 2))]
    if np.isfinite(reading.row_spacing_m):
        heading, long = np.sqrt((found.heading**2).sum()), found[found.run >= 3]
        planting = Planting(
            reading.row_spacing_m, float(np.median(found.spacing_m)), heading / abs(heading), long.xy, long.heading
        )
        judged = np.array([whole.difference(reading.unjudged)])
        places += [patch.xy for patch in empty_patches(reading.bare, judged, planting)]
    return np.concatenate(places)


def _likely_gsd(image: Pixels, model: Model) -> float:
    """The scale at which the middle of the photo looks most like a stand of hills, of the usual density."""

    def look(gsd_mm: float) -> tuple[float, float]:
        """How well the scale fits, and the scale that the hills found at it suggest."""
        reach, (y, x) = int(1500 / gsd_mm), np.array(image.shape[:2]) // 2
        middle = image[max(0, y - reach) : y + reach, max(0, x - reach) : x + reach]
        found = find_candidates(middle, gsd_mm, measure_contrast(middle, gsd_mm), model)
        hills = found[found.score >= LIKELY]
        if not len(hills.xy):
            return 0, gsd_mm
        lattice = fit_lattice(hills.xy)
        order = float(np.median(lattice.order)) if lattice else 0
        each_m2 = middle.size / 3 * (gsd_mm / 1000) ** 2 / len(hills.xy)
        if lattice and order > 0.4:
            each_m2 = lattice.row_spacing * lattice.hill_spacing
        factor = np.sqrt(USUAL_GROUND_M2 / each_m2)
        certainty = (hills.score**2).sum() / (found.score.sum() + 0.5)
        return certainty * max(order, 0.4) * np.exp(-(np.log(factor) ** 2) / 0.3), gsd_mm * factor

    fit, gsd_mm = max(look(gsd_mm) for gsd_mm in TRIED_GSD_MM if min(image.shape[:2]) * gsd_mm >= 120)
    return float(np.clip(gsd_mm, 120 / min(image.shape[:2]), 8)) if fit else TRIED_GSD_MM[0]

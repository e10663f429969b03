"""Wheat as the pipeline sees it."""

from collections.abc import Sequence

import numpy as np
import shapely

from fieldmap.crops.base import Crop, Observed, Plot
from fieldmap.crops.review import Figure, Review
from fieldmap.crops.wheat import mass
from fieldmap.crops.wheat.derive import derive
from fieldmap.crops.wheat.detect import find_ears
from fieldmap.crops.wheat.doubt import NEAR_MISS, near_misses
from fieldmap.imagery.patch import Needs, Patch
from fieldmap.models.model import Model

USUAL_HEIGHT_M, HEIGHT_SD_M = 0.8, 0.12
MARGIN_M = 0.07
"""Ground that the detector sees beyond what it counts."""
UNMEASURED_BLUR_MM = 8
REFUSED_SMEAR_PX = 3.6
"""Wheat smeared by this much falls to the least sharpness that is accepted."""


def needs(model: Model) -> Needs:
    card, sharp_at_mm = model.card, (model.card.get("most_blur_mm") or UNMEASURED_BLUR_MM) / REFUSED_SMEAR_PX
    return Needs(card["working_gsd_mm"], card["coarsest_gsd_mm"], sharp_at_mm, USUAL_HEIGHT_M, HEIGHT_SD_M, MARGIN_M)


def observe(patch: Patch, share: shapely.Geometry, plots: Sequence[Plot], model: Model) -> Observed:
    threshold = model.card["threshold"]
    ears = find_ears(patch.image, model, patch.in_pixels(share), NEAR_MISS * threshold)
    points = patch.to_ground(ears.centres)
    shapely.prepare(share)
    inside = shapely.contains_xy(share, points[:, 0], points[:, 1])
    counted, missed = inside & (ears.scores >= threshold), near_misses(ears.scores[inside], threshold)
    sizes_mm = (np.sqrt(ears.sizes[counted].prod(axis=1)) * patch.gsd_mm).round().clip(0, 255).astype(np.uint8)
    return Observed({"xy": points[counted], "size_mm": sizes_mm, "near_misses": np.array([missed], np.int32)})


REVIEW = Review(
    "points",
    "Click each ear that has no dot, and each dot that is not on an ear. "
    "Count an ear if its middle is inside the frame.",
    size_m=(0.32, 0.32),
    marks=lambda arrays: (arrays["xy"], np.zeros(len(arrays["xy"]), int)),
    amounts=lambda values: {"ears": np.ones(len(values))},
    figures={"ears_m2": Figure("ears")},
    least_marks=50,
    box_m=0.022,
)
CROP = Crop("wheat", "ears", mass.SETTINGS, needs, observe, derive, mass.check, REVIEW)

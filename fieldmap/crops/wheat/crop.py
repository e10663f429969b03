"""Wheat as the pipeline sees it."""

from collections.abc import Sequence

import numpy as np
import shapely

from fieldmap.crops.base import Crop, Observed, Plot
from fieldmap.crops.review import Figure, Review
from fieldmap.crops.wheat import mass
from fieldmap.crops.wheat.derive import derive
from fieldmap.crops.wheat.detect import find_ears
from fieldmap.imagery.patch import Needs, Patch
from fieldmap.models.model import Model

USUAL_HEIGHT_M, HEIGHT_SD_M = 0.8, 0.12
MARGIN_M = 0.07
"""Ground that the detector sees beyond what it counts."""


def needs(model: Model) -> Needs:
    working_mm = model.card["working_gsd_mm"]
    return Needs(working_mm, model.card["coarsest_gsd_mm"], 2.5, USUAL_HEIGHT_M, HEIGHT_SD_M, MARGIN_M)


def observe(patch: Patch, share: shapely.Geometry, plots: Sequence[Plot], model: Model) -> Observed:
    ears = find_ears(patch.image, model, patch.in_pixels(share))
    points = patch.to_ground(ears.centres)
    shapely.prepare(share)
    inside = shapely.contains_xy(share, points[:, 0], points[:, 1])
    sizes_mm = np.sqrt(ears.sizes[inside].prod(axis=1)) * patch.gsd_mm
    return Observed({"xy": points[inside], "size_mm": sizes_mm.round().clip(0, 255).astype(np.uint8)})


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

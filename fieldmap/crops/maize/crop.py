"""Maize as the pipeline sees it."""

from collections.abc import Sequence

import numpy as np
import shapely

from fieldmap.crops.base import Crop, Observed, Plot
from fieldmap.crops.maize import settings
from fieldmap.crops.maize.canopy import closed_blocks
from fieldmap.crops.maize.derive import derive
from fieldmap.crops.maize.detect import find_plants
from fieldmap.crops.review import Figure, Review
from fieldmap.fields.shapes import polygons_of
from fieldmap.imagery.frame import move_shape
from fieldmap.imagery.patch import Needs, Patch
from fieldmap.models.model import Model

USUAL_HEIGHT_M, HEIGHT_SD_M = 0.12, 0.08


def needs(model: Model) -> Needs:
    working_mm = model.card["working_gsd_mm"]
    return Needs(working_mm, model.card["coarsest_gsd_mm"], 5, USUAL_HEIGHT_M, HEIGHT_SD_M, margin_m=0.3)


def observe(patch: Patch, share: shapely.Geometry, plots: Sequence[Plot], model: Model) -> Observed:
    """Ground under a closed canopy is not judged, and "closed_xy" says where it is."""
    blocks = move_shape(closed_blocks(patch.image, patch.gsd_mm, model.card["closed_cover"]), patch.transform)
    blocks = blocks[shapely.intersects(blocks, share)]
    judged = polygons_of(share.difference(shapely.union_all(blocks))) if len(blocks) else share
    plants = find_plants(patch.image, model, patch.in_pixels(judged))
    points = patch.to_ground(plants.hearts)
    shapely.prepare(judged)
    inside = shapely.contains_xy(judged, points[:, 0], points[:, 1])
    arrays = {
        "xy": points[inside],
        "leaves": plants.leaves[inside].astype(np.float16),
        "closed_xy": shapely.get_coordinates(shapely.centroid(blocks)),
    }
    return Observed(arrays, judged if len(blocks) else None)


REVIEW = Review(
    "counts",
    "Mark each maize plant whose middle is inside the frame, and correct its number to the leaves that you can see.",
    size_m=(1.2, 0.7),
    marks=lambda arrays: (arrays["xy"], arrays["leaves"].round().astype(int)),
    amounts=lambda leaves: {"plants": np.ones(len(leaves)), "leaves": leaves},
    figures={"leaves": Figure("leaves", "plants", proportional=False), "plants_m2": Figure("plants")},
)
CROP = Crop("maize", "plants", settings.SETTINGS, needs, observe, derive, settings.check, REVIEW)

"""Rice as the pipeline sees it."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
import shapely
from affine import Affine

from fieldmap.crops.base import Crop, Observed, Plot
from fieldmap.crops.rice.checking import REVIEW
from fieldmap.crops.rice.classify import Detail
from fieldmap.crops.rice.contrast import GSD_MM
from fieldmap.crops.rice.derive import derive
from fieldmap.crops.rice.picture import extent, read_picture
from fieldmap.crops.rice.rows.clearance import within
from fieldmap.crops.rice.rows.lattice import as_complex, as_points
from fieldmap.crops.rice.rows.layout import Spacing
from fieldmap.crops.rice.seams import MOST_SHIFT_M, RIM_M
from fieldmap.crops.rice.settings import SETTINGS
from fieldmap.crops.rice.stored import pack
from fieldmap.fields.shapes import polygons_of
from fieldmap.imagery.frame import move, move_shape
from fieldmap.imagery.patch import Needs, Patch
from fieldmap.models.model import Model

USUAL_HEIGHT_M, HEIGHT_SD_M = 0.05, 0.04
MARGIN_M = 0.9
"""Enough to see a run of six gaps from its far end."""
SOFTENING = np.array([0.08, 0.84, 0.08])


def needs(model: Model) -> Needs:
    card = model.card
    return Needs(
        card["working_gsd_mm"],
        card["coarsest_gsd_mm"],
        sharp_at_mm=6.0,
        surface_m=USUAL_HEIGHT_M,
        surface_sd_m=HEIGHT_SD_M,
        margin_m=MARGIN_M,
        upsample=False,
        overview_mm=GSD_MM,
    )


def observe(patch: Patch, share: shapely.Geometry, plots: Sequence[Plot], model: Model) -> Observed:
    to_ground = patch.transform @ Affine.scale(1000 / patch.gsd_mm)
    sharp = patch.source_gsd_mm <= model.card["coarsest_classified_mm"]
    settings = max(plots, key=lambda plot: plot.area.area).settings if plots else {}
    # An overview skips some of the photo's pixels, which leaves more noise than the finder is used to.
    image = patch.image if patch.original is None else cv2.sepFilter2D(patch.image, -1, SOFTENING, SOFTENING)
    reading = read_picture(
        image,
        patch.gsd_mm,
        model,
        view=polygons_of(move_shape(patch.seen, ~to_ground).intersection(extent(image, patch.gsd_mm))),
        classified=move_shape(share.buffer(MOST_SHIFT_M), ~to_ground) if sharp else None,
        detail=_detail(patch, to_ground),
        given=Spacing(settings.get("hill_spacing"), settings.get("row_spacing")),
    )
    found = reading.positions
    xy = move(found.xy, to_ground)
    heading = as_complex(move(found.xy + as_points(found.heading), to_ground) - xy)
    positions = replace(found, xy=xy, heading=heading)[within(share.buffer(RIM_M), as_complex(xy))]
    bare = polygons_of(move_shape(reading.bare, to_ground).intersection(share.buffer(0.1)))
    unjudged = shapely.make_valid(move_shape(reading.unjudged, to_ground))
    judged = polygons_of(share.difference(unjudged)) if unjudged.intersects(share) else None
    return Observed(pack(positions, reading.row_spacing_m, bare, sharp), judged)


def _detail(patch: Patch, to_ground: Affine) -> Detail | None:
    if patch.original is None:
        return None
    image, to_pixels = patch.original
    return Detail(image, lambda xy_m: to_pixels(move(xy_m, to_ground)))


CROP = Crop("rice", "hills", SETTINGS, needs, observe, derive, review=REVIEW)

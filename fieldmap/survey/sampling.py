"""Drawing patches of observed ground at random, and cutting their pictures."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np
import shapely
from affine import Affine

from fieldmap.core.arrays import Array, Pixels, Points
from fieldmap.crops.base import FieldSurvey, Sighting
from fieldmap.crops.review import Review
from fieldmap.fields.shapes import polygons_of
from fieldmap.imagery.frame import move, move_shape, warp_matrix
from fieldmap.imagery.patch import Needs, Source

AROUND_RARE = 0.5
"""The share of patches that are drawn around a rare object, where there are any."""
CONTEXT = 0.12
"""Ground shown on each side of a patch, as a fraction of its width."""
PICTURE_PX = 900


@dataclass(frozen=True)
class Drawn:
    sighting: Sighting
    area: shapely.Geometry
    """The patch, cut to the image's share."""
    axes: Affine
    """From metres along and across the patch, counted from its middle, to the field's frame."""
    size_m: Array
    chance: float


def draw(survey: FieldSurvey, review: Review, rng: np.random.Generator) -> Iterator[Drawn]:
    """Patches without end. Each one's chance is recorded, so that favouring rare objects biases nothing."""
    areas_m2 = np.array([sighting.share.area for sighting in survey.sightings])
    marks, rare = np.array([(len(found), np.isin(found, review.rare).sum()) for *_, found in survey.marks(review)]).T
    favoured = AROUND_RARE if rare.any() else 0
    usual_marks = max(marks.sum(), 1) / areas_m2.sum() * np.prod(review.size_m)
    half = np.array(review.size_m) / 2 * np.clip(np.sqrt(review.least_marks / usual_marks), 1, 1.7)
    while True:
        around_rare = rng.random() < favoured
        weights = rare if around_rare else areas_m2
        sighting = survey.sightings[rng.choice(len(weights), p=weights / weights.sum())]
        arrays = sighting.load()
        points, values = review.marks(arrays)
        rare_points = points[sighting.holds(points) & np.isin(values, review.rare)]
        place = rng.choice(rare_points) if around_rare else _point_in(sighting.share, rng)
        axes = Affine.translation(*place) @ Affine.rotation(90 - review.bearing_deg(arrays, place))
        if around_rare:
            axes @= Affine.translation(*rng.uniform(-half, half))
        area = polygons_of(move_shape(shapely.box(*-half, *half), axes).intersection(sighting.share))
        if sighting.holds(np.array([[axes.c, axes.f]]))[0] and area.area > 0.2 * half.prod():
            held = shapely.contains_xy(area, rare_points[:, 0], rare_points[:, 1]).sum()
            crowding = held / (4 * half.prod()) * areas_m2.sum() / max(rare.sum(), 1)
            yield Drawn(sighting, area, axes, 2 * half, 1 - favoured + favoured * crowding)


def cut_picture(drawn: Drawn, source: Source, to_flight: Affine) -> tuple[Pixels, Affine]:
    """The patch lying lengthwise with some ground around it, and the transform from the field's frame to its pixels."""
    size_m = drawn.size_m + 2 * CONTEXT * drawn.size_m[1]
    step_m = size_m[0] / PICTURE_PX
    to_field = drawn.axes @ Affine(step_m, 0, -size_m[0] / 2, 0, -step_m, size_m[1] / 2)
    size = np.round(size_m / step_m).astype(int)
    shown = move_shape(shapely.box(0, 0, *size), to_flight @ to_field).buffer(0.02)
    # The run has judged the photo's sharpness already, at the resolution that counts.
    needs = replace(Needs.of_bare_ground(), working_gsd_mm=1000 * step_m, sharp_at_mm=None)
    patch = source.read(shown, needs)
    lookup = warp_matrix(~patch.transform @ to_flight @ to_field)
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(patch.image, lookup, tuple(size), flags=flags), ~to_field


def marks_in(drawn: Drawn, review: Review, to_picture: Affine) -> Array:
    """The model's x, y and number for each object in the patch."""
    points, values = review.marks(drawn.sighting.load())
    inside = shapely.contains_xy(drawn.area, points[:, 0], points[:, 1])
    return np.column_stack([move(points[inside], to_picture).round(2), values[inside]])


def _point_in(area: shapely.Geometry, rng: np.random.Generator) -> Points:
    triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(area))
    chosen = rng.choice(triangles, p=shapely.area(triangles) / shapely.area(triangles).sum())
    return rng.dirichlet(np.ones(3)) @ shapely.get_coordinates(chosen)[:3]

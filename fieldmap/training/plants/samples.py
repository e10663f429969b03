"""The pictures that the plant finder learns from: simulated fields and labelled photos, cut and varied."""

import functools

import cv2
import numpy as np

from fieldmap.core.arrays import Array, Pixels, Points
from fieldmap.imagery.decode import resample
from fieldmap.simulate.maize.conditions import draw_conditions
from fieldmap.simulate.maize.top import scene
from fieldmap.training.augment import recolour, rephotograph
from fieldmap.training.labels import LabelledPhoto

DRAWN_MM, KEPT_MM, WORKING_MM = 2.5, 3.0, 4.0
STAGES = (2.5, 10.5)
SCENE_M, CROP_PX = 1.5, 256
Marked = tuple[Pixels, Points, Array]
"""A picture, its plants' hearts, and their leaves, which are NaN where nobody counted them."""


def leaves_of(photo: LabelledPhoto) -> Array:
    return np.array([np.nan if meaning == "plant" else float(meaning) for meaning in photo.classes])


def labelled(photo: LabelledPhoto) -> Marked:
    """A photo that is smaller than a simulated field lies in the middle of a black one."""
    photo = photo.resampled(KEPT_MM)
    spare = np.maximum(round(1000 * SCENE_M / KEPT_MM) - np.array(photo.image.shape[:2]), 0)
    (top, left), (bottom, right) = (spare // 2).tolist(), (spare - spare // 2).tolist()
    image = cv2.copyMakeBorder(photo.image, top, bottom, left, right, cv2.BORDER_CONSTANT)
    return image, photo.centres + np.array([left, top]), leaves_of(photo)


def simulated(seed: int) -> Marked:
    encoded, plants, leaves = _encoded_scene(seed)
    return cv2.imdecode(encoded, cv2.IMREAD_COLOR), plants, leaves


@functools.cache
def _encoded_scene(seed: int) -> tuple[Array, Points, Array]:
    """Kept as a JPEG, since thousands are."""
    rng = np.random.default_rng([1, seed])
    view = scene(draw_conditions(rng, STAGES), SCENE_M, DRAWN_MM, rng)
    image = resample(view.image, DRAWN_MM / KEPT_MM)
    options = [cv2.IMWRITE_JPEG_QUALITY, 93, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
    return cv2.imencode(".jpg", image, options)[1], view.plants * DRAWN_MM / KEPT_MM, view.leaves


def varied_crop(marked: Marked, rng: np.random.Generator) -> Marked:
    image, plants, leaves = marked
    cut_px = round(CROP_PX * WORKING_MM / KEPT_MM * np.exp(rng.uniform(-0.18, 0.18)))
    corner = rng.integers(np.array(image.shape[1::-1]) - cut_px + 1)
    image = image[corner[1] : corner[1] + cut_px, corner[0] : corner[0] + cut_px]
    plants = (plants - corner) * CROP_PX / cut_px
    inside = ((plants > 0) & (plants < CROP_PX)).all(1)
    image, plants = rephotograph(recolour(image, rng, rng.uniform(0, 0.8)), CROP_PX, rng, 1.35), plants[inside]
    leaves = leaves[inside]
    if rng.random() < 0.1:  # the black beyond a photo's edge
        edge = rng.integers(CROP_PX // 2)
        image[:edge], leaves, plants = 0, leaves[plants[:, 1] > edge], plants[plants[:, 1] > edge]
    if rng.random() < 0.5:
        image, plants = cv2.transpose(image), plants[:, ::-1]
    for axis in np.flatnonzero(rng.random(2) < 0.5):
        image, plants[:, axis] = cv2.flip(image, int(1 - axis)), CROP_PX - plants[:, axis]
    return image, plants, leaves

"""Finding the one sampling frame in a photo, and the scale that it gives."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fieldmap.core.arrays import Pixels
from fieldmap.core.errors import UnusableImage
from fieldmap.crops.wheat.frames.maps import VIEW_PX, look
from fieldmap.crops.wheat.frames.propose import propose
from fieldmap.crops.wheat.frames.settle import Settled, runs_on, settle
from fieldmap.crops.wheat.frames.sharpen import sharpen
from fieldmap.imagery.decode import resample
from fieldmap.imagery.quad import Quad
from fieldmap.models.model import Model

SEARCH_PX = (1408, 704, VIEW_PX)
"""The photo's length in each search. The longest finds a frame that a drone sees from high up."""
MOST_TRIES = 3
CORNER_SD = 0.003
"""Of the side, as found and as built."""
LEVEL_SD_M = 0.03
"""How far the frame lies above or below the ears."""
FOCAL_PER_DIAGONAL = 0.6
"""Of a phone's or a drone's main camera: 26 mm equivalent."""
NO_FRAME = (
    "No whole sampling frame was found. Photograph it from above, with all four sides and corners in the picture."
)
SEVERAL = "It shows more than one sampling frame. Photograph one at a time."


@dataclass(frozen=True)
class Measured:
    quad: Quad
    gsd_mm: float
    scale_sd: float
    """The relative error of lengths among the ears."""


def measure_frame(image: Pixels, side_m: float, model: Model, coarsest_gsd_mm: float) -> Measured:
    """Raises `UnusableImage` unless the photo shows one frame, finely enough to count in."""
    quad = find_frame(image, model)
    gsd_mm = 1000 * side_m / quad.side_px
    if gsd_mm > coarsest_gsd_mm:
        raise UnusableImage(
            f"At {gsd_mm:.1f} mm/px it is too coarse to count; the limit is {coarsest_gsd_mm:g} mm/px. "
            f"Photograph from closer, so that the frame is at least {1000 * side_m / coarsest_gsd_mm:.0f} pixels wide."
        )
    # Ears above the frame are nearer the camera, so the frame holds fewer of them than its area does.
    distance_m = FOCAL_PER_DIAGONAL * math.hypot(*image.shape[:2]) * gsd_mm / 1000
    return Measured(quad, gsd_mm, math.hypot(CORNER_SD, LEVEL_SD_M / distance_m))


def find_frame(image: Pixels, model: Model) -> Quad:
    """The frame's inner corners. Raises `UnusableImage` if there is none, or more than one."""
    frames = [found for found in candidates(image, model) if found.is_frame]
    if not frames:
        raise UnusableImage(NO_FRAME)
    # A frame strung into cells holds smaller squares.
    largest_px = max(found.quad.side_px for found in frames)
    best = max(
        (found for found in frames if found.quad.side_px > 0.8 * largest_px), key=lambda found: found.edges.sum()
    )
    if runs_on(image, best.quad, model):
        raise UnusableImage(NO_FRAME)
    if any(not best.quad.outline.contains(found.quad.outline.centroid) for found in frames):
        raise UnusableImage(SEVERAL)
    quad = sharpen(image, best.quad)
    if quad.corners.min() < 0 or (quad.corners > image.shape[1::-1]).any():
        raise UnusableImage(NO_FRAME)
    return quad


def candidates(image: Pixels, model: Model) -> Iterator[Settled]:
    """Whatever looks like a frame at any of the scales, after a closer look."""
    views = [image]
    for length_px in SEARCH_PX:
        if length_px < 1.5 * max(image.shape) or length_px == VIEW_PX:
            views.append(resample(views[-1], length_px / max(views[-1].shape)))
    frames: list[Quad] = []
    for view in views[:0:-1]:
        tried: list[Quad] = []
        for proposed in propose(look(view, model)):
            rough = Quad(proposed.corners * np.divide(image.shape[1::-1], view.shape[1::-1]))
            if len(tried) < MOST_TRIES and not any(_alike(rough, other) for other in frames + tried):
                tried.append(rough)
                if found := settle(image, rough, model):
                    frames += [found.quad] if found.is_frame else []
                    yield found


def _alike(first: Quad, second: Quad) -> bool:
    return bool(first.outline.intersection(second.outline).area > 0.7 * first.outline.union(second.outline).area)

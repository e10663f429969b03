"""Drawing hills on the ground as a camera above sees them, with their shadows and reflections."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np
import shapely
from affine import Affine

from fieldmap.core.arrays import Array, Pixels, Points
from fieldmap.crops.rice.layers import MISSING
from fieldmap.imagery.frame import move
from fieldmap.simulate.rice.conditions import Conditions
from fieldmap.simulate.rice.ground import litter, paint_bund, paint_ground
from fieldmap.simulate.rice.seedlings import Blades, grow
from fieldmap.simulate.rice.stand import Stand

GROUND_GSD_MM = 3.0


@dataclass(frozen=True)
class Canvas:
    """A north-up picture of the ground, which is drawn on in place."""

    image: Pixels
    transform: Affine
    shade: Array
    """255 where something keeps the sun or sky off the ground."""

    @classmethod
    def of(cls, image: Pixels, west: float, north: float, gsd_mm: float) -> "Canvas":
        transform = Affine(gsd_mm / 1000, 0, west, 0, -gsd_mm / 1000, north)
        return cls(image, transform, np.zeros(image.shape[:2], np.uint8))

    @property
    def gsd_mm(self) -> float:
        return 1000 * self.transform.a

    def draw(self, blades: Blades, at: Points, lean: Points, conditions: Conditions) -> Points:
        """Draw a hill whose top is displaced by `lean` for each metre of height. Gives the middle of what shows."""
        flat, up = blades.spines[..., :2] + at, blades.spines[..., 2:].clip(0)
        sun = np.radians(conditions.sun_azimuth_deg)
        cast = -np.array([np.sin(sun), np.cos(sun)]) / np.tan(np.radians(conditions.sun_elevation_deg))
        widths_px = blades.widths * 1000 / self.gsd_mm
        seen = move(flat + up * lean, ~self.transform)
        # The reflection in water leans towards the camera as far as the hill leans away.
        for shift, depth in [(-lean, 70)] * conditions.flooded + [(cast, 255)]:
            for _, outline in _outlines(move(flat + up * shift, ~self.transform), widths_px):
                cv2.fillPoly(self.shade, [outline], depth, cv2.LINE_8, 4)
        colours = blades.colours.clip(0, 255)
        for tint, share in ((0.85, 1), (1.12, 0.4)):
            tinted = (colours * tint).tolist()
            for blade, outline in _outlines(seen, widths_px * share, least_px=0 if share == 1 else 1.1):
                cv2.fillPoly(self.image, [outline], tinted[blade], cv2.LINE_8, 4)
        green = blades.widths * (colours[:, 1] > 1.02 * colours[:, 2])[:, None] + 1e-9
        return np.average(seen.reshape(-1, 2), axis=0, weights=green.ravel())


def grass_over(canvas: Canvas, bund: shapely.Geometry, conditions: Conditions, rng: np.random.Generator) -> None:
    """Make a polygon into a bund: dry earth under patchy grass."""
    shown = np.zeros_like(canvas.shade)
    cv2.fillPoly(shown, [move(shapely.get_coordinates(bund), ~canvas.transform).astype(np.int32)], 255)
    left, top, width, height = cv2.boundingRect(shown)
    if width * height:
        window = np.s_[top : top + height, left : left + width]
        cv2.copyTo(paint_bund((height, width), canvas.gsd_mm, conditions, rng), shown[window], canvas.image[window])


Painter = Callable[[Canvas, int, Points, Points, Conditions, np.random.Generator], Points]
"""Draws one hill of a state at a place with a lean, and gives its middle in pixels."""


def drawn_hill(
    canvas: Canvas, state: int, at: Points, lean: Points, conditions: Conditions, rng: np.random.Generator
) -> Points:
    return canvas.draw(grow(state, conditions, rng), at, lean, conditions)


def bare_canvas(
    area: shapely.Geometry, gsd_mm: float, conditions: Conditions, rng: np.random.Generator, bearing_deg: float = 0
) -> Canvas:
    """Ground and litter over the area's bounds."""
    west, south, east, north = area.bounds
    size = np.round(np.array([east - west, north - south]) * 1000 / gsd_mm).astype(int)
    coarse_mm = max(gsd_mm, GROUND_GSD_MM)
    width, height = np.ceil(size * gsd_mm / coarse_mm).astype(int)
    image = cv2.resize(paint_ground((height, width), coarse_mm, conditions, rng, bearing_deg), size.tolist())
    litter(image, gsd_mm, conditions, rng)
    return Canvas.of(image, west, north, gsd_mm)


def plant(
    ground: Canvas,
    stand: Stand,
    conditions: Conditions,
    camera: tuple[float, float, float],
    paint: Painter = drawn_hill,
) -> tuple[Pixels, Points]:
    """The picture from a camera at that east, north and height, and where each position appears in it."""
    canvas = replace(ground, image=ground.image.copy(), shade=np.zeros_like(ground.shade))
    places = move(stand.xy, ~canvas.transform)
    near = ((places > -150 / canvas.gsd_mm) & (places < np.add(canvas.shade.shape[::-1], 150 / canvas.gsd_mm))).all(1)
    for index in np.flatnonzero(near & (stand.state != MISSING)):
        at, rng = stand.xy[index], np.random.default_rng(stand.seed[index])
        middle = paint(canvas, stand.state[index], at, (at - camera[:2]) / camera[2], conditions, rng)
        places[index] += 0.7 * (middle - places[index])
    hills = cv2.cvtColor(cv2.absdiff(canvas.image, ground.image), cv2.COLOR_BGR2GRAY)
    soft = cv2.GaussianBlur(canvas.shade, (0, 0), (1.3 if conditions.shadow > 0.15 else 4) / canvas.gsd_mm)
    light = cv2.cvtColor(cv2.convertScaleAbs(soft, alpha=-conditions.shadow, beta=255), cv2.COLOR_GRAY2BGR)
    shaded = cv2.multiply(ground.image, light, scale=1 / 255)
    planted = cv2.addWeighted(canvas.image, conditions.opacity, shaded, 1 - conditions.opacity, 0)
    return cv2.copyTo(planted, hills, shaded), places


def _outlines(spines: Array, widths_px: Array, least_px: float = 0) -> list[tuple[int, Array]]:
    """Each blade's number and its polygon in sixteenths of a pixel. Where a blade has no width it is in two parts."""
    tangent = np.gradient(spines, axis=1)
    normal = tangent[..., ::-1] * [1, -1] / (np.linalg.norm(tangent, axis=2, keepdims=True) + 1e-9)
    # OpenCV fills the pixels that an edge touches, which adds about one to the width.
    half = normal * (widths_px[..., None] - 0.9).clip(0) / 2
    left, right = (((spines + side * half - 0.5) * 16).astype(np.int32) for side in (1, -1))
    whole = np.concatenate([left, right[:, ::-1]], axis=1)
    parted = (widths_px[:, 1:-1] == 0).any(axis=1)
    outlines = []
    for blade in np.flatnonzero(widths_px.max(axis=1) > least_px).tolist():
        if not parted[blade]:
            outlines.append((blade, whole[blade]))
            continue
        wide = np.flatnonzero(widths_px[blade])
        for part in np.split(wide, np.flatnonzero(np.diff(wide) > 1) + 1):
            outlines.append((blade, np.concatenate([left[blade, part], right[blade, part[::-1]]])))
    return outlines

"""Real hills and real ground, cut from close-ups, to mix with drawn ones.

The close-ups show only rooted hills. So that looking real never means qualified, the same cut-outs are also
folded into floating and broken hills, and drawn hills stand on real ground.
"""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from fieldmap.core.arrays import Array, Pixels, Points
from fieldmap.core.errors import FieldmapError
from fieldmap.crops.rice.layers import DAMAGED, FLOATING
from fieldmap.imagery.decode import decode, resample
from fieldmap.imagery.frame import move
from fieldmap.simulate.rice.conditions import Conditions
from fieldmap.simulate.rice.scene import Canvas
from fieldmap.simulate.rice.seedlings import WITHERED, plug
from fieldmap.training.labels.sets import read_set

GSD_MM = 0.8
"""The close-ups are about 0.4 mm/px, and are kept at half size."""
SMALLEST_HILL_PX = 80
"""Smaller outlines are loose leaves."""


@dataclass(frozen=True)
class Cutout:
    image: Array
    """Blue, green, red, the outline, and the leaves within the outline."""
    foot: Points
    middle: Points
    size_px: float
    corner: Points
    """Where it lay in its photo."""


@dataclass(frozen=True)
class Closeup:
    image: Pixels
    ground: Pixels
    """The same with its hills painted out."""
    hills: list[Cutout]
    """Those that lie wholly in the picture."""


def read_closeups(folder: Path) -> list[Closeup]:
    """Photos with boxes, and with their outlines in `masks/`, in the order of their names."""
    closeups = []
    for entry in sorted(read_set(folder), key=lambda entry: entry.photo):
        if not (outlines := folder / "masks" / f"{entry.photo.stem}.png").is_file():
            raise FieldmapError(f"{outlines} is missing. Give each close-up a mask of its hills.")
        image, mask = resample(decode(entry.photo), 0.5), resample(decode(outlines), 0.5)[..., 0]
        corners = (np.reshape(entry.boxes, (-1, 4)) / 2).astype(int)
        whole = (corners[:, :2] > 1).all(1) & (corners[:, 2:] < np.array(mask.shape[::-1]) - 1).all(1)
        large = (corners[:, 2:] - corners[:, :2]).min(1) >= SMALLEST_HILL_PX
        hills = [_cut(image, mask, box) for box in corners[whole & large]]
        closeups.append(Closeup(image, _paint_out(image, mask), hills))
    return closeups


def paste_hill(
    canvas: Canvas, hill: Cutout, state: int, at: Points, conditions: Conditions, rng: np.random.Generator
) -> Points:
    """Draw a real hill in that state. Gives its middle in pixels."""
    radius = int(130 / canvas.gsd_mm)
    zoom = conditions.length_m * rng.uniform(550, 1150) / canvas.gsd_mm / hill.size_px
    x, y = np.meshgrid(*[np.arange(-radius, radius, dtype=np.float32)] * 2)
    place, shadow_px, foot = move(at, ~canvas.transform), rng.normal(0, 3 / canvas.gsd_mm, 2), np.zeros(2)

    def part(start: Points, heading: float, opening: float, squeeze: float, stretch: float, reach: float = 9) -> Array:
        """The leaves around the foot, gathered `squeeze` times closer into a fan that starts at `start`."""
        distance, angle = cv2.cartToPolar(x - np.float32(start[0]), y - np.float32(start[1]))
        angle = (angle - np.float32(heading - np.pi)) % np.float32(2 * np.pi) - np.float32(np.pi)
        towards = np.arctan2(*(hill.middle - hill.foot)[::-1]) + rng.normal(0, 0.5)
        across, down = cv2.polarToCart(
            distance / np.float32(zoom * stretch), angle * np.float32(squeeze * mirror) + np.float32(towards)
        )
        fan = cv2.remap(source, across + np.float32(hill.foot[0]), down + np.float32(hill.foot[1]), cv2.INTER_LINEAR)
        fan[..., 3] *= (abs(angle) <= opening) & (distance < reach * zoom * hill.size_px)
        return fan

    source, mirror = hill.image[..., [0, 1, 2, rng.choice([3, 4])]], rng.choice([-1, 1])
    source = cv2.GaussianBlur(source, (0, 0), max(0.3, 0.35 / zoom))
    heading = rng.uniform(0, 2 * np.pi)
    if state == FLOATING:
        squeeze, stretch = rng.uniform(2, 4), rng.uniform(1.3, 1.8)
        foot = -0.25 * zoom * hill.size_px * stretch * np.array([np.cos(heading), np.sin(heading)])
        parts = [part(foot, heading, 1.7 / squeeze, squeeze, stretch)]
    elif state == DAMAGED:
        parts = [part(foot, heading, np.pi, 1, 1, reach=0.1)]
        for _ in range(rng.integers(2, 5)):
            fan = part(rng.normal(0, 17 / canvas.gsd_mm, 2), rng.uniform(0, 7), 0.22, 2.5, 1.1)
            parts.append(fan if rng.random() < 0.3 else _withered(fan))
    else:
        parts = [part(foot, heading, np.pi, 1, 1)]
        sun = np.radians(conditions.sun_azimuth_deg)
        shadow_px += rng.choice([0, rng.uniform(10, 40)]) / canvas.gsd_mm * np.array([-np.sin(sun), np.cos(sun)])
    cover = np.max([fan[..., 3] for fan in parts], axis=0)
    moments = cv2.moments(cover)
    middle = np.array([moments["m10"], moments["m01"]]) / max(moments["m00"], 1) - radius
    for fan in parts:
        _blend(canvas.image, place - radius, fan[..., :3], fan[..., 3:])
    _blend(canvas.shade[..., None], place - radius + shadow_px, np.full_like(cover, 255)[..., None], cover[..., None])
    if state == FLOATING:
        roots = plug(np.zeros(2), rng.uniform(0.012, 0.026), conditions, rng, int(rng.integers(5, 16)))
        canvas.draw(roots, move(place + foot, canvas.transform), np.zeros(2), conditions)
    return place + middle


def _withered(fan: Array) -> Array:
    return cv2.transform(fan, np.column_stack([np.diag([0.7, 0.7, 0.7, 1]), [*(0.3 * WITHERED), 0]]))


def _blend(picture: Array, corner: Points, colours: Array, cover: Array) -> None:
    left, top = np.round(corner).astype(int)
    window = picture[max(top, 0) : max(top + len(cover), 0), max(left, 0) : max(left + len(cover), 0)]
    part = np.s_[max(-top, 0) : max(-top, 0) + window.shape[0], max(-left, 0) : max(-left, 0) + window.shape[1]]
    shown = np.nonzero(cover[part][..., 0])
    window[shown] = window[shown] + (colours[part][shown] - window[shown].astype(float)) * (cover[part][shown] / 255)


def _cut(image: Pixels, mask: Array, box: Array) -> Cutout:
    window = np.s_[box[1] : box[3], box[0] : box[2]]
    blue, green, red = cv2.split(image[window].astype(np.float32))
    excess, outline = (2 * green - red - blue) / (green + 20), mask[window]
    soil = np.median(excess[outline == 0]) if (outline == 0).any() else 0
    leaves = outline * np.maximum((excess - soil) / 0.12, (70 - green) / 20).clip(0, 1)
    depth = cv2.distanceTransform(np.pad(outline, 1), cv2.DIST_L2, 3)
    foot = np.array(np.unravel_index(depth.argmax(), depth.shape)[::-1]) - 1.0
    middle = np.argwhere(outline).mean(axis=0)[::-1]
    layers = np.dstack([image[window], outline, leaves.astype(np.uint8)])
    return Cutout(layers, foot, middle, max(outline.shape), box[:2])


def _paint_out(image: Pixels, mask: Array) -> Pixels:
    """Fills each hill with ground from elsewhere in the picture, in the colour of its own surroundings."""
    # Not every hill has an outline, so every thick clump of leaves goes too.
    hue, saturation, _ = cv2.split(cv2.cvtColor(image, cv2.COLOR_BGR2HSV))
    leaves = cv2.blur(((hue > 27) & (hue < 85) & (saturation > 35)).astype(np.float32), (31, 31))
    hole = cv2.dilate(mask | (leaves > 0.15).astype(np.uint8), np.ones((19, 19), np.uint8)) > 0
    free = (~hole)[..., None].astype(np.float32)
    usual = 0.02 * image[~hole].mean(axis=0)
    tone = (cv2.blur(image * free, (251, 251)) + usual) / (cv2.blur(free, (251, 251))[..., None] + 0.02)
    grain, left = (image - tone) * free, hole.copy()
    for shift in ((0, 170), (0, -170), (110, 90), (-110, -260), (230, 400)):
        usable = left & ~np.roll(hole, shift, (0, 1))
        grain[usable] = np.roll(grain, shift, (0, 1))[usable]
        left &= ~usable
    return (tone + grain).clip(0, 255).astype(np.uint8)

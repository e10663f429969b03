"""Ears: two ranks of spikelets with awns, foreshortened by their lean and by the angle of view."""

import functools

import cv2
import numpy as np

from fieldmap.core.arrays import Array, Pixels
from fieldmap.simulate.wheat.cameras import Camera
from fieldmap.simulate.wheat.stand import CANOPY_M, Tillers

GREEN, GOLD = np.array([[140, 196, 172], [128, 196, 216]])
LENGTH_M, WIDTH_M = 0.046, 0.009
"""As ears measure in the training photos at their nominal scale, which is smaller than life."""
VARIANTS = 8
DRAWN_WIDTH_PX = 32


def ear_axes(tillers: Tillers) -> Array:
    """From the base of each ear to its tip, in metres."""
    bearing, lean, length = tillers.traits[:, :3].T
    bearing, lean = 2 * np.pi * bearing, np.radians(12 + 38 * lean)
    east, north = np.sin(lean) * [np.cos(bearing), np.sin(bearing)]
    wind = 0.15
    return np.column_stack([east + wind, north, np.cos(lean)]) * (LENGTH_M * (0.8 + 0.4 * length))[:, None]


def draw_ears(picture: Pixels, camera: Camera, tillers: Tillers, light: Array, ripeness: Array) -> Pixels:
    girth, variant, sun, tint = tillers.traits[:, 3:7].T
    centres, axes = camera.pixels(tillers.ears), ear_axes(tillers)
    along = camera.pixels(tillers.ears + axes / 2) - camera.pixels(tillers.ears - axes / 2)
    beside = camera.pixels(tillers.ears + np.array([WIDTH_M, 0, 0]))
    widths_px = np.hypot(*(beside - centres).T) * (0.85 + 0.3 * girth)
    lengths_px = np.hypot(np.hypot(*along.T), 1.3 * widths_px)  # even seen end on, an ear has a size
    angles = np.arctan2(along[:, 1], along[:, 0])
    brightness = light**0.7 * (0.85 + 0.25 * sun) * np.exp((tillers.ears[:, 2] - CANOPY_M) / 0.5)
    colours = (GREEN + (ripeness + 0.3 * (tint - 0.5)).clip(0, 1)[:, None] * (GOLD - GREEN)) * brightness[:, None]

    halves = np.ceil(lengths_px / 2 + 1.5 * widths_px).astype(int)[:, None]
    starts = (np.floor(centres).astype(int) - halves).clip(0, camera.size)
    stops = (np.ceil(centres).astype(int) + halves).clip(0, camera.size)
    shown = np.flatnonzero((stops > starts).all(axis=1))
    shown = shown[tillers.ears[shown, 2].argsort()]

    # Sprites come in whole numbers of spikelets and pixels, and are stretched the rest of the way.
    pairs, sprite_px = (lengths_px / widths_px * 2).round().astype(int), np.ceil(1.2 * widths_px).astype(int)
    turned = np.stack([[np.cos(angles), -np.sin(angles)], [np.sin(angles), np.cos(angles)]]).transpose(2, 0, 1)
    linear = turned * (np.column_stack([lengths_px / pairs * 2, widths_px]) / sprite_px[:, None])[:, None]
    sprite_centres = _sprite_size(pairs).T * sprite_px[:, None] / 2 - 0.5
    shifts = centres - 0.5 - starts - np.einsum("nij,nj->ni", linear, sprite_centres)
    moves = np.concatenate([linear, shifts[..., None]], axis=2)

    for n in shown:
        (left, top), (right, bottom) = starts[n].tolist(), stops[n].tolist()
        sprite = _sprite(int(pairs[n]), int(variant[n] * VARIANTS), int(sprite_px[n]))
        shade, cover = (cv2.warpAffine(plane, moves[n], (right - left, bottom - top)) for plane in sprite)
        behind = picture[top:bottom, left:right]
        behind[:] = cv2.convertScaleAbs(behind * (1 - cover)[..., None] + shade[..., None] * colours[n])
    return picture


def _sprite_size(pairs: Array) -> Array:
    """Length and breadth in ear widths, with room for the awns."""
    return np.array([pairs // 2 + 4, np.full_like(pairs, 3)])


@functools.lru_cache(maxsize=1024)
def _sprite(pairs: int, variant: int, width_px: int) -> tuple[Array, Array]:
    """The brightness and the opacity of an ear that points right. Each pair of spikelets is half a width long."""
    rng = np.random.default_rng([pairs, variant])
    size = _sprite_size(np.array(pairs))
    layers = np.zeros((size[1] * DRAWN_WIDTH_PX, size[0] * DRAWN_WIDTH_PX, 2), np.float32)
    stagger = rng.uniform(0.1, 0.5)
    for step in range(pairs):
        for side in (-1, 1, 0):
            share = (step + 0.5 + side * stagger / 2 + 0.2 * (side == 0)) / pairs - 0.5
            taper = 1 - 1.7 * (share + 0.08) ** 2
            offset = np.array([share * (pairs - 0.5) / 2, 0.3 * side * taper]) + rng.normal(0, 0.025, 2)
            centre = (size / 2 + offset) * DRAWN_WIDTH_PX
            angle = side * 32 + rng.normal(0, 9)
            awn = np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))]) * rng.uniform(0.4, 1.4)
            cv2.line(layers, centre.astype(int), (centre + awn * DRAWN_WIDTH_PX).astype(int), (0.85, 1), 1)
            glint = rng.uniform(0.85, 1.15) + 0.1 * side * (-1) ** variant
            for scale, shade in ((1, 0.45), (0.75, 0.95), (0.45, 1.3)):
                axes = np.array([0.78, 0.46 if side else 0.34]) * scale * taper * DRAWN_WIDTH_PX
                cv2.ellipse(layers, (centre.tolist(), axes.tolist(), angle), (shade * glint, 1), cv2.FILLED)
    shade, cover = cv2.split(cv2.resize(layers, (size * width_px).tolist(), interpolation=cv2.INTER_AREA))
    shadow = 0.6 * cv2.GaussianBlur(cover, (0, 0), 0.35 * width_px)
    return shade, cover + (1 - cover) * shadow

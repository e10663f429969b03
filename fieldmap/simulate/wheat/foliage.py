"""Stems and arching leaves, painted from the soil upwards and darker with depth."""

import cv2
import numpy as np

from fieldmap.core.arrays import Array, Pixels
from fieldmap.simulate.wheat.cameras import Camera
from fieldmap.simulate.wheat.ears import ear_axes
from fieldmap.simulate.wheat.stand import CANOPY_M, Tillers

GREEN, YELLOW, STEM = np.array([[80, 130, 94], [78, 160, 172], [128, 160, 138]])
LEAF_DEPTHS_M = (0.1, 0.22, 0.36)
"""How far below its ear each of a tiller's leaves grows."""
BLADE = np.array([[0, 0.6], [0.35, 1], [0.7, 0.8], [1, 0.05]])
"""A leaf's width along its length, both as shares."""
DETAIL = 2  # polygons are filled this much finer than the picture, for smooth edges
SUBPIXEL_BITS = 4

Faces = tuple[Array, Array]
"""N x 4 x 3 corners in metres, and N x 3 colours in full light."""


def draw_foliage(soil: Pixels, camera: Camera, tillers: Tillers, light: Array, ripeness: Array) -> Pixels:
    canvas = cv2.resize(soil, None, fx=DETAIL, fy=DETAIL, interpolation=cv2.INTER_NEAREST)
    parts = [_leaves(tillers, number, ripeness) for number in range(len(LEAF_DEPTHS_M))] + [_stems(tillers)]
    corners = np.concatenate([corners.reshape(-1, 4, 3) for corners, _ in parts])
    colours = np.concatenate([(colours * light[:, None, None]).reshape(-1, 3) for _, colours in parts])
    heights = corners[..., 2].mean(axis=1)
    colours *= np.exp((heights[:, None] - CANOPY_M) / 0.42)

    outlines = camera.pixels(corners)
    shown = np.flatnonzero(((outlines.max(axis=1) > -1) & (outlines.min(axis=1) - 1 < camera.size)).all(axis=1))
    shown = shown[heights[shown].argsort()]
    outlines = ((outlines[shown] * DETAIL - 0.5) * 2**SUBPIXEL_BITS).round().astype(np.int32)
    for outline, colour in zip(outlines, colours[shown].tolist(), strict=True):
        cv2.fillConvexPoly(canvas, outline, colour, cv2.LINE_8, SUBPIXEL_BITS)
    return cv2.resize(canvas, camera.size, interpolation=cv2.INTER_AREA)


def _leaves(tillers: Tillers, number: int, ripeness: Array) -> Faces:
    traits = tillers.traits[:, 10 + 9 * number : 19 + 9 * number]
    bearing, curl, length, width, rise, depth, tint, sun, twist = traits.T[..., None]
    along, breadth = BLADE.T
    angle = 2 * np.pi * bearing + (curl - 0.5) * along
    reach = (0.05 + 0.07 * length) * along
    node = _on_stem(tillers, LEAF_DEPTHS_M[number] + 0.1 * (depth - 0.5))
    lift = reach * (0.2 + rise - 0.9 * along)
    midrib = node[:, None] + np.stack([reach * np.cos(angle), reach * np.sin(angle), lift], axis=-1)
    across = np.stack([-np.sin(angle), np.cos(angle), np.zeros_like(angle)], axis=-1)

    yellowing = (ripeness[:, None] - 0.35 + 0.12 * number + 0.7 * tint**5).clip(0, 1)
    facing = 0.68 + 0.36 * sun + 0.14 * np.cos(2 * np.pi * twist + 3 * along[1:])
    colours = (GREEN + yellowing * (YELLOW - GREEN))[:, None] * facing[..., None]
    return _ribbon(midrib, across * ((0.0022 + 0.0024 * width) * breadth)[..., None]), colours


def _stems(tillers: Tillers) -> Faces:
    neck = tillers.ears - ear_axes(tillers) / 2
    line = np.stack([_on_stem(tillers, np.array(0.4)), _on_stem(tillers, np.array(0.15)), neck], axis=1)
    return _ribbon(line, np.array([0.0005, 0.0005, 0])), np.tile(STEM, (len(line), 2, 1))


def _on_stem(tillers: Tillers, depth_m: Array) -> Array:
    """Points on the stems, which rise from the drill row and bend over towards their ears."""
    roots = np.column_stack([tillers.roots, np.zeros(len(tillers.roots))])
    top = tillers.ears - ear_axes(tillers) * [1.5, 1.5, 0]
    return top + (roots - top) * depth_m / top[:, 2:]


def _ribbon(line: Array, half_width: Array) -> Array:
    left, right = line - half_width, line + half_width
    return np.stack([left[:, :-1], left[:, 1:], right[:, 1:], right[:, :-1]], axis=2)

"""A stand as a camera above it sees it, with the leaves that each plant shows."""

from dataclasses import dataclass

import cv2
import numpy as np
from affine import Affine

from fieldmap.core.arrays import Array, Pixels, Points
from fieldmap.imagery.frame import move
from fieldmap.simulate.maize.blades import SHIFT, fixed
from fieldmap.simulate.maize.conditions import Conditions
from fieldmap.simulate.maize.soil import soil
from fieldmap.simulate.maize.stand import POINTS, Stand, sow

PIECES = 4  # each half of a blade is shaded in this many
VISIBLE_CM2, VISIBLE_SHARE = 0.8, 0.12
"""A leaf is visible if this much of it shows, and this share of what would show with nothing above it."""


@dataclass(frozen=True)
class TopView:
    image: Pixels
    plants: Points
    """The hearts of the plants in the picture, in its pixels."""
    leaves: Array
    """How many each shows."""
    stages: Array


def ground(transform: Affine, shape: tuple[int, int], conditions: Conditions, rng: np.random.Generator) -> Pixels:
    """The soil in a north-up picture. `transform` takes its pixels to metres."""
    to_rows = Affine.rotation(conditions.heading_deg) @ transform
    down, right = (np.arange(side, dtype=np.float32) for side in shape)
    return soil(to_rows.a * right + to_rows.b * down[:, None] + to_rows.c, 1000 * transform.a, conditions, rng)


def scene(conditions: Conditions, side_m: float, gsd_mm: float, rng: np.random.Generator) -> TopView:
    """A square of a field, somewhere in a photo taken from 10 m."""
    west, south = rng.uniform(0, 1, 2).tolist()
    stand = sow((west - 0.6, south - 0.6, west + side_m + 0.6, south + side_m + 0.6), conditions, rng)
    transform = Affine(gsd_mm / 1000, 0, west, 0, -gsd_mm / 1000, south + side_m)
    size = round(1000 * side_m / gsd_mm)
    camera = np.array([*(rng.normal(0, 2.5, 2).clip(-5.5, 5.5) + side_m / 2), 10])
    return look_down(stand, ground(transform, (size, size), conditions, rng), transform, camera)


def look_down(stand: Stand, earth: Pixels, transform: Affine, camera: Array) -> TopView:
    """Draw the stand over its soil, each point where the ray from the camera through it meets the ground."""
    conditions, size = stand.conditions, np.array(earth.shape[1::-1])
    azimuth, elevation = np.radians([conditions.sun_azimuth_deg, conditions.sun_height_deg])
    sun = np.array([np.sin(azimuth) * np.cos(elevation), np.cos(azimuth) * np.cos(elevation), np.sin(elevation)])

    def in_pixels(points: Array, slope: Array) -> Array:
        return move(points[..., :2] + slope * points[..., 2:], ~transform)

    def seen(points: Array) -> Array:
        return in_pixels(points, (points[..., :2] - camera[:2]) / (camera[2] - points[..., 2:]))

    near = (abs(seen(stand.leaves.ribbons[:, 1, 0]) - size / 2) < size / 2 + 0.8 / transform.a).all(1)
    pieces = _pieces(stand.leaves.ribbons[near])
    heights = np.append(pieces[..., 2].mean(1), 0).astype(np.float32)  # the last entry stands for the soil
    outlines = seen(pieces)
    piece = _topmost(outlines, heights, earth.shape)

    normals = _vector_areas(pieces)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
    light = 1 - (0.2 + 0.55 * conditions.sunshine) * (0.7 - abs(normals @ sun))
    along = np.tile(np.linspace(0, 1, PIECES) ** 0.6, 2)[:, None]
    base, tip = stand.leaves.colours[near].transpose(1, 0, 2)[:, :, None]
    colours = (base + (tip - base) * along).reshape(-1, 3) * light[:, None]
    halfway = (sun + np.array([0, 0, 1])) / np.linalg.norm(sun + np.array([0, 0, 1]))
    colours += 70 * conditions.sunshine * (normals @ halfway)[:, None] ** 24  # the waxy sheen
    image, (row, column) = earth.copy(), np.nonzero(piece >= 0)
    shown = piece[row, column]
    image[row, column] = colours.clip(0, 255).astype(np.uint8)[shown]

    hearts = seen(stand.whorls)
    inside = ((hearts >= 0) & (hearts < size)).all(1)
    throat = (np.array(conditions.foliage) * [0.3, 0.6, 0.6]).tolist()
    owner = np.append(stand.leaves.plant[near].repeat(2 * PIECES), -1)
    for plant in np.flatnonzero(inside & (stand.throats_m > 0)):
        if owner[piece[int(hearts[plant, 1]), int(hearts[plant, 0])]] == plant:
            radius = round(stand.throats_m[plant] / transform.a * 2**SHIFT)
            cv2.circle(image, fixed(hearts[plant]).tolist(), radius, throat, -1, cv2.LINE_8, SHIFT)

    # A point is in shadow if the sun sees something higher along the same ray.
    shadows = in_pixels(pieces, -sun[:2] / sun[2])
    lit_height = heights[_topmost(shadows, heights, earth.shape)]
    shaded = lit_height > 0
    x, y = (np.column_stack([column, row]) + (shadows - outlines).mean(1)[shown]).clip(0, size - 1).astype(int).T
    shaded[row, column] = lit_height[y, x] > heights[shown] * 1.15 + 0.035
    dimming = cv2.GaussianBlur(shaded * np.float32(conditions.sunshine), (0, 0), 0.002 / transform.a)
    dimming[row, column] *= 0.65  # light comes through leaves
    image = cv2.multiply(image, cv2.merge([1 - 0.9 * dimming, 1 - dimming, 1 - dimming]), dtype=cv2.CV_8U)

    shown_px = np.bincount(shown // (2 * PIECES), minlength=near.sum())
    flat = np.concatenate([outlines, np.zeros_like(outlines[..., :1])], -1)
    whole_px = abs(_vector_areas(flat)[:, 2]).reshape(-1, 2 * PIECES).sum(1)
    visible = shown_px >= np.maximum(VISIBLE_CM2 / (100 * transform.a) ** 2, VISIBLE_SHARE * whole_px)
    owners = stand.leaves.plant[near][visible]
    counts = np.bincount(owners[owners >= 0], minlength=len(stand.whorls))
    return TopView(image, hearts[inside], counts[inside], stand.stages[inside])


def _pieces(ribbons: Array) -> Array:
    """The outline of each piece of each half blade, leaf by leaf."""
    step = (POINTS - 1) // PIECES
    spans = np.arange(PIECES)[:, None] * step + np.arange(step + 1)
    halves = [np.concatenate([ribbons[:, edge, spans], ribbons[:, 1, spans[:, ::-1]]], 2) for edge in (0, 2)]
    return np.concatenate(halves, 1).reshape(-1, 2 * step + 2, 3)


def _vector_areas(outlines: Array) -> Array:
    spokes = outlines - outlines[:, :1]
    return np.cross(spokes[:, :-1], spokes[:, 1:]).sum(1) / 2


def _topmost(outlines: Array, heights: Array, shape: tuple[int, ...]) -> Array:
    """The number of the highest piece over each pixel, or -1."""
    numbers, corners = np.full(shape[:2], -1, np.int32), fixed(outlines)
    within = ((outlines.max(1) > 0) & (outlines.min(1) < shape[1::-1])).all(1)
    order = np.argsort(heights[:-1])
    for number in order[within[order]].tolist():
        cv2.fillPoly(numbers, [corners[number]], number, cv2.LINE_8, SHIFT)
    return numbers

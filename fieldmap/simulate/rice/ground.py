"""Mud and water, and the clutter on them that is not rice."""

import cv2
import numpy as np

from fieldmap.core.arrays import Array, Pixels
from fieldmap.simulate.noise import mottle
from fieldmap.simulate.rice.conditions import Colour, Conditions


def paint_ground(
    shape: tuple[int, int], gsd_mm: float, conditions: Conditions, rng: np.random.Generator, bearing_deg: float = 0
) -> Pixels:
    """Bare ground, north up, with furrows along the bearing."""

    def noise(size_mm: float) -> Array:
        return mottle(shape, size_mm / gsd_mm, rng)

    rough = conditions.roughness
    relief = (
        rough
        * (1.5 * noise(60) + 0.5 * noise(18) + rng.uniform(0.1, 0.4) * noise(6))
        * (0.6 + 0.4 * noise(500)).clip(0.1)
    )
    hollows = _hollows(shape, gsd_mm, conditions, bearing_deg, rng)
    relief -= 4 * hollows
    sun = np.radians(conditions.sun_azimuth_deg)
    slope = np.sin(sun) * cv2.Sobel(relief, -1, 1, 0) - np.cos(sun) * cv2.Sobel(relief, -1, 0, 1)
    light = 1 + 0.05 * noise(700) + 0.025 * noise(130) + 0.01 * relief - 0.06 * hollows
    light -= slope * np.float32((0.05 + 0.25 * conditions.shadow) / gsd_mm)
    light += rng.uniform(0.003, 0.04) * (0.3 + rough) * (noise(3) + noise(11))
    warmth = rng.uniform(0.005, 0.03) * (noise(350) + 0.5 * noise(50) + 0.3 * noise(12))
    image = cv2.merge([light * (1 - warmth), light, light * (1 + 0.6 * warmth)]) * np.array(conditions.soil, np.float32)

    if conditions.algae:
        film = noise(rng.uniform(150, 600)) + 0.5 * noise(70) + 0.35 * noise(20) + 2.2 * conditions.algae - 1.8
        green = np.multiply(conditions.soil[1], [rng.uniform(0.4, 0.75), rng.uniform(0.8, 1.1), rng.uniform(0.7, 0.95)])
        _cover(image, green, (film * rng.uniform(0.3, 1.2)).clip(0, 1) * rng.uniform(0.2, 0.7) * (1 + 0.2 * noise(9)))
    if conditions.glint:
        sheen = (noise(600) + 0.3 * noise(60) + conditions.glint - 1).clip(0, 1)
        sparks = (noise(rng.uniform(4, 12)) + 1.3 * sheen - 3).clip(0, 0.3) * 3
        _cover(image, (245, 238, 235), np.maximum(sheen * rng.uniform(0.1, 0.5), sparks))
    return cv2.convertScaleAbs(image.clip(0))


def paint_bund(shape: tuple[int, int], gsd_mm: float, conditions: Conditions, rng: np.random.Generator) -> Pixels:
    fine, tufts, swards = (mottle(shape, size_mm / gsd_mm, rng) for size_mm in (7, rng.uniform(25, 70), 400))
    image = np.tile(np.array(conditions.soil, np.float32) * rng.uniform(0.9, 1.35), (*shape, 1))
    grass = (0.5 * swards + 0.4 * tufts + 0.4 * fine + rng.uniform(0, 1.2)).clip(0, 1)
    _cover(image, np.multiply(conditions.leaf, rng.uniform(0.55, 0.9)), grass)
    return cv2.convertScaleAbs(image * (1 + 0.13 * fine + 0.07 * tufts).clip(0)[..., None])


def litter(image: Pixels, gsd_mm: float, conditions: Conditions, rng: np.random.Generator) -> None:
    """Scatter straw, weed seedlings, duckweed and stray leaves over the picture."""
    area_m2 = image.shape[0] * image.shape[1] * gsd_mm**2 / 1e6
    size = np.array(image.shape[1::-1])

    def scatter(per_m2: float, length_mm: float, width_mm: float, colour: Colour | Array, clumped: bool) -> None:
        count = rng.poisson(per_m2 * area_m2)
        starts = rng.random((count, 2)) * size
        if clumped and count:
            starts = starts[rng.integers(count // 60 + 1, size=count) % count] + rng.normal(0, 110 / gsd_mm, (count, 2))
        heading = rng.uniform(0, 7, (count, 1)) + rng.normal(0, 0.15, (count, 3)).cumsum(axis=1)
        steps = np.dstack([np.cos(heading), np.sin(heading)]) * rng.uniform(0.3, 1.5, (count, 1, 1)) * length_mm
        lines = ((starts[:, None] + steps.cumsum(axis=1) / 2 / gsd_mm) * 8).astype(np.int32)
        for batch in np.array_split(lines, 4):
            tint = np.multiply(colour, rng.uniform(0.7, 1.2)).tolist()
            cv2.polylines(image, list(batch), False, tint, max(1, round(width_mm / gsd_mm)), cv2.LINE_8, 3)

    scatter(70 * conditions.straw, 80, 3, (125, 168, 190), clumped=rng.random() < 0.5)
    scatter(50 * conditions.straw, 40, 3.5, np.multiply(conditions.soil, 0.5), clumped=False)
    scatter(900 * conditions.weeds, rng.uniform(8, 28), 1.2, conditions.leaf, clumped=rng.random() < 0.7)
    scatter(400 * conditions.weeds * rng.random(), 2, 3.5, conditions.leaf, clumped=True)
    scatter(4 * conditions.weeds + 0.5, 45, 2, conditions.leaf, clumped=False)


def _cover(image: Array, colour: Colour | Array, share: Array) -> None:
    image += (np.asarray(colour, np.float32) - image) * share[..., None]


def _hollows(
    shape: tuple[int, int], gsd_mm: float, conditions: Conditions, bearing_deg: float, rng: np.random.Generator
) -> Array:
    """Footprints, and the furrows that wheels and floats leave."""
    depth = np.zeros(shape, np.float32)
    size, area_m2 = np.array(shape[::-1]), shape[0] * shape[1] * gsd_mm**2 / 1e6
    heading = np.array([np.sin(np.radians(bearing_deg)), -np.cos(np.radians(bearing_deg))])
    for _ in range(rng.poisson(2 * conditions.roughness * area_m2)):
        ends = rng.random(2) * size + np.outer([-1, 1], heading) * rng.uniform(400, 1500) / gsd_mm
        cv2.line(depth, *ends.astype(int).tolist(), rng.uniform(0.2, 0.8), max(1, int(rng.uniform(15, 70) / gsd_mm)))
    for _ in range(rng.poisson(4 * conditions.footprints * area_m2)):
        sole = (
            (rng.random(2) * size).tolist(),
            (90 / gsd_mm, rng.uniform(150, 260) / gsd_mm),
            rng.normal(bearing_deg, 25),
        )
        cv2.ellipse(depth, sole, rng.uniform(0.5, 1.3), -1)
    return cv2.GaussianBlur(depth, (0, 0), (12 if conditions.flooded else 6) / gsd_mm)

"""Tilled soil with clods, furrows, stones and straw."""

import cv2
import numpy as np

from fieldmap.core.arrays import Array, Pixels
from fieldmap.simulate.maize.blades import fixed, stroke
from fieldmap.simulate.maize.conditions import Conditions
from fieldmap.simulate.noise import mottle


def soil(across_m: Array, gsd_mm: float, conditions: Conditions, rng: np.random.Generator) -> Pixels:
    """A north-up picture. `across_m` is each pixel's distance from the first row."""
    shape = across_m.shape

    def noise(size_mm: float) -> Array:
        return mottle(shape, size_mm / gsd_mm, rng)

    broad, within_row = noise(350), (across_m / conditions.row_m + 0.5) % 1
    profile = np.cumsum(rng.normal(0, rng.uniform(0, 2.5), 65))
    profile -= np.linspace(0, profile[-1] - profile[0], 65)
    furrows = cv2.resize(profile.astype(np.float32)[None], (1024, 1), interpolation=cv2.INTER_CUBIC)[0]
    clods = (noise(rng.uniform(15, 45)) + 0.5 * broad - rng.uniform(0.3, 1.5)).clip(0, 1.2) * 7
    height_mm = conditions.roughness * (clods + noise(7) * 0.7) + furrows[(within_row * 1023).astype(np.int16)]

    azimuth = np.radians(conditions.sun_azimuth_deg)
    south, east = np.gradient(height_mm, gsd_mm)
    facing = (south * float(np.cos(azimuth)) - east * float(np.sin(azimuth))) / float(
        np.tan(np.radians(conditions.sun_height_deg))
    )
    shade = 1 + (0.1 + conditions.sunshine) * facing.clip(-1, 0.35) + 0.035 * broad + 0.03 * noise(5)
    image = cv2.merge([cv2.convertScaleAbs(shade, alpha=level) for level in conditions.soil])

    if conditions.film:
        sheen = (190 + 22 * noise(40)).clip(0, 255).astype(np.uint8)[..., None]
        covered = abs(within_row - 0.5) * conditions.row_m < 0.17
        image = np.where(covered[..., None], image // 3 + (sheen * np.array([0.72, 0.7, 0.66])).astype(np.uint8), image)
    _litter(image, gsd_mm, conditions, rng)
    return image


def _litter(image: Pixels, gsd_mm: float, conditions: Conditions, rng: np.random.Generator) -> None:
    size = np.array(image.shape[1::-1])
    area_m2 = size.prod() * (gsd_mm / 1000) ** 2
    count = rng.poisson(conditions.straws_m2 * area_m2)
    middles, reaches = rng.random((count, 1, 2)) * size, rng.normal(0, 35 / gsd_mm, (count, 1, 2))
    straws = fixed(middles + reaches * [[-1], [0], [1]] + rng.normal(0, 3 / gsd_mm, (count, 3, 2)))
    colour = np.array([rng.uniform(0.5, 0.85), 0.9, 1]) * rng.uniform(170, 235)
    for straw in straws:
        stroke(image, straw + 7, (np.array(conditions.soil) * 0.6).tolist())
        stroke(image, straw, (colour * rng.uniform(0.75, 1.1)).tolist(), rng.uniform(2, 5) / gsd_mm)
    for x, y in (rng.random((rng.poisson(rng.uniform(0, 6) * area_m2), 2)) * size).astype(int).tolist():
        axes = np.ceil(rng.uniform(3, 16, 2) / gsd_mm).astype(int).tolist()
        cv2.ellipse(image, (x, y), axes, rng.uniform(0, 180), 0, 360, [rng.uniform(40, 235)] * 3, -1)

"""Cloddy soil, in the shade of whatever grows on it."""

import functools

import cv2
import numpy as np

from fieldmap.core.arrays import Array, Pixels
from fieldmap.simulate.wheat.cameras import Camera
from fieldmap.simulate.wheat.stand import CANOPY_M, Stand

COLOUR = (104, 134, 160)
TEXTURE_PX = 1024
TEXTURE_GSD_M = 0.004
STEP_PX = 16


def draw_soil(stand: Stand, camera: Camera) -> Pixels:
    width, height = camera.size
    # Rays are traced on a coarse lattice that starts outside the picture, and interpolated between.
    x, y = np.meshgrid(*((np.arange(side // STEP_PX + 3) - 0.5) * STEP_PX for side in camera.size))
    lattice = np.column_stack([x.ravel(), y.ravel()])

    def at_every_pixel(values: Array) -> Array:
        enlarged = cv2.resize(values.astype(np.float32).reshape(*x.shape, -1), None, fx=STEP_PX, fy=STEP_PX)
        return enlarged[STEP_PX : STEP_PX + height, STEP_PX : STEP_PX + width]

    texels = camera.ground(lattice, 0) / TEXTURE_GSD_M
    texels -= texels[0] // TEXTURE_PX * TEXTURE_PX  # OpenCV holds coordinates in 16 bits
    relief = cv2.remap(_relief(stand.seed), at_every_pixel(texels), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    cover = np.mean([stand.density(camera.ground(lattice, z)) for z in np.linspace(0, CANOPY_M, 4)], axis=0)
    brightness = relief * at_every_pixel(0.12 + 0.88 * np.exp(-cover / 150))
    return cv2.merge([cv2.convertScaleAbs(brightness, alpha=channel) for channel in COLOUR])


@functools.lru_cache(maxsize=2)
def _relief(seed: int) -> Array:
    """The brightness of rough ground lit from one side. It repeats without a seam."""
    noise = np.random.default_rng(seed).standard_normal((TEXTURE_PX, TEXTURE_PX))
    frequency = np.hypot(np.fft.fftfreq(TEXTURE_PX)[:, None], np.fft.rfftfreq(TEXTURE_PX))
    height = np.fft.irfft2(np.fft.rfft2(noise) / (frequency + 0.01) ** 1.6)
    height /= height.std()
    return (1 + 0.05 * height + 0.2 * (height - np.roll(height, 1, axis=0))).astype(np.float32)

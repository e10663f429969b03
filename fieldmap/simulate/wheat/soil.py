"""Cloddy soil, in the shade of whatever grows on it."""

import functools

import cv2
import numpy as np

from fieldmap.core.arrays import Array, Pixels
from fieldmap.imagery.lattice import Lattice
from fieldmap.simulate.wheat.cameras import Camera
from fieldmap.simulate.wheat.stand import CANOPY_M, Stand

COLOUR = (104, 134, 160)
TEXTURE_PX = 1024
TEXTURE_GSD_M = 0.004


def draw_soil(stand: Stand, camera: Camera) -> Pixels:
    lattice = Lattice(*camera.size, step_px=16)
    pixels = lattice.points()
    texels = camera.ground(pixels, 0) / TEXTURE_GSD_M
    texels -= texels[0] // TEXTURE_PX * TEXTURE_PX  # OpenCV holds coordinates in 16 bits
    relief = cv2.remap(_relief(stand.seed), lattice.fill(texels), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    cover = np.mean([stand.density(camera.ground(pixels, z)) for z in np.linspace(0, CANOPY_M, 4)], axis=0)
    brightness = relief * lattice.fill(0.15 + 0.75 * np.exp(-cover / 170))
    return cv2.merge([cv2.convertScaleAbs(brightness, alpha=channel) for channel in COLOUR])


@functools.lru_cache(maxsize=2)
def _relief(seed: int) -> Array:
    """The brightness of rough ground lit from one side. It repeats without a seam."""
    noise = np.random.default_rng(seed).standard_normal((TEXTURE_PX, TEXTURE_PX))
    frequency = np.hypot(np.fft.fftfreq(TEXTURE_PX)[:, None], np.fft.rfftfreq(TEXTURE_PX))
    height = np.fft.irfft2(np.fft.rfft2(noise) / (frequency + 0.01) ** 1.6)
    height /= height.std()
    return (1 + 0.05 * height + 0.3 * (height - np.roll(height, 1, axis=0))).astype(np.float32)

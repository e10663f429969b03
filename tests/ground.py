"""Quick flat ground to photograph, for tests of geometry that need no plants."""

import functools

import cv2
import numpy as np
import rasterio
from affine import Affine

from fieldmap.imagery.lens import Lens
from fieldmap.imagery.patch import Needs
from fieldmap.imagery.view import Attitude, View
from fieldmap.simulate.drone import FARM, photograph

LENS = Lens(640, 480, 520, 520, 322, 238, (-0.1, 0.02, 0, 0, 0))
TO_GROUND = Affine(0.008, 0, -4, 0, -0.008, 22)
NEEDS = Needs(8, 30, 8, surface_m=0.8, surface_sd_m=0.12, margin_m=0.05)


@functools.cache
def soil():
    rng = np.random.default_rng(0)
    layers = [cv2.resize(rng.normal(0, 22, (n * 2, n)).astype("f"), (1600, 3200)) for n in (50, 200, 700)]
    return (sum(layers)[..., None] + np.float32([100, 120, 140])).clip(1, 254).astype("u1")


def shoot(view):
    return photograph(view, soil(), TO_GROUND)


def strip(distances_m, step_m=1.2, east=0, yaw=0):
    return [View(LENS, Attitude(yaw), east, step_m * number, distance) for number, distance in enumerate(distances_m)]


def write_raster(path, bands, transform, crs=FARM.crs, descriptions=(), **options):
    count, height, width = bands.shape
    with rasterio.open(path, "w", "GTiff", width, height, count, crs, transform, bands.dtype, **options) as raster:
        raster.write(bands)
        for band, text in enumerate(descriptions, 1):
            raster.set_band_description(band, text)
    return path

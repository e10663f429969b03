"""Labelled pictures of paddies: drawn and real hills, on drawn and real ground, through some camera."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import shapely

from fieldmap.core.arrays import Array, Pixels, Points
from fieldmap.crops.rice.layers import MISSING, STATES
from fieldmap.imagery.decode import resample
from fieldmap.simulate.rice.conditions import Conditions, draw_conditions
from fieldmap.simulate.rice.scene import Canvas, bare_canvas, drawn_hill, grass_over, plant
from fieldmap.simulate.rice.stand import Transplanter
from fieldmap.training.augment import recolour, recompress, smear
from fieldmap.training.hills.closeups import GSD_MM, Closeup, paste_hill
from fieldmap.training.labels import LabelledPhoto


@dataclass(frozen=True)
class Scene:
    image: Pixels
    gsd_mm: float
    xy: Points
    """Each planting position in pixels, some of them just outside the picture."""
    state: Array

    @staticmethod
    def of(photo: LabelledPhoto) -> "Scene":
        return Scene(photo.image, photo.gsd_mm, photo.centres, np.array([*map(STATES.index, photo.classes)], int))

    @property
    def hills(self) -> Points:
        return self.xy[self.state != MISSING]

    def inside(self, margin_px: float = 0) -> "Scene":
        kept = ((self.xy >= margin_px) & (self.xy < np.array(self.image.shape[1::-1]) - margin_px)).all(axis=1)
        return replace(self, xy=self.xy[kept], state=self.state[kept])

    def resampled(self, gsd_mm: float) -> "Scene":
        image = resample(self.image, self.gsd_mm / gsd_mm)
        return Scene(image, gsd_mm, self.xy * np.divide(image.shape[1::-1], self.image.shape[1::-1]), self.state)

    def photographed(self, gsd_mm: float, rng: np.random.Generator, softest_px: float = 0.8) -> "Scene":
        """As a camera of that resolution records it: tinted, blurred, noisy and compressed."""
        scene = self.resampled(gsd_mm)
        image = cv2.GaussianBlur(recolour(scene.image, rng, 0.35), (0, 0), rng.uniform(0.3, softest_px))
        if rng.random() < 0.2:
            image = smear(image, rng.uniform(1, 3), rng.uniform(0, 180))
        noise = rng.standard_normal(image.shape, np.float32) * rng.uniform(0.5, 4)
        return replace(scene, image=recompress(cv2.add(image, noise, dtype=cv2.CV_8U), int(rng.uniform(78, 99))))


def draw_machine(rng: np.random.Generator, floating: float, damaged: float) -> Transplanter:
    return Transplanter(
        row_spacing_m=rng.uniform(0.24, 0.33),
        hill_spacing_m=rng.uniform(0.12, 0.22),
        bearing_deg=rng.uniform(0, 180),
        jitter_m=rng.uniform(0.005, 0.018),
        missing=rng.uniform(0.01, 0.08),
        floating=floating,
        damaged=damaged,
    )


def draw_scene(
    side_m: float,
    gsd_mm: float,
    machine: Transplanter,
    rng: np.random.Generator,
    closeups: Sequence[Closeup] = (),
    conditions: Conditions | None = None,
    bund: bool = False,
) -> Scene:
    """A square of paddy. Given close-ups, some scenes have real hills and some, independently, real ground."""
    conditions = conditions or draw_conditions(rng)
    area = shapely.box(0, 0, side_m, side_m)
    real_hills, real_ground = (rng.random(2) < [0.3, 0.25]) & bool(closeups)
    if real_ground:
        ground = resample(closeups[int(rng.integers(len(closeups)))].ground, GSD_MM / gsd_mm * rng.uniform(0.7, 1.1))
        side_px = round(1000 * side_m / gsd_mm)
        tiled = cv2.copyMakeBorder(np.rot90(ground, int(rng.integers(4))), 0, side_px, 0, side_px, cv2.BORDER_REFLECT)
        canvas = Canvas.of(tiled[:side_px, :side_px].copy(), 0, side_m, gsd_mm)
        conditions = replace(conditions, soil=cv2.mean(ground)[:3])
    else:
        canvas = bare_canvas(area, gsd_mm, conditions, rng, machine.bearing_deg)
    cutouts = [hill for closeup in closeups for hill in closeup.hills]

    def real_hill(
        canvas: Canvas, state: int, at: Points, lean: Points, conditions: Conditions, rng: np.random.Generator
    ) -> Points:
        return paste_hill(canvas, cutouts[rng.integers(len(cutouts))], state, at, conditions, rng)

    stand = machine.plant(area.buffer(0.1), rng)
    if bund:
        strip = shapely.LineString(rng.uniform(-2, 2, (1, 2)) * [[1], [-1]] * 9 + rng.random(2) * side_m)
        strip = strip.buffer(rng.uniform(0.15, 0.5))
        grass_over(canvas, strip, conditions, rng)
        stand = stand.within(area.buffer(0.1).difference(strip.buffer(0.12)))
    height_m = rng.uniform(3, 12)
    east, north = side_m / 2 + rng.uniform(-0.55, 0.55, 2) * height_m
    image, xy = plant(canvas, stand, conditions, (east, north, height_m), real_hill if real_hills else drawn_hill)
    return Scene(image, gsd_mm, xy, stand.state)

"""What a classifier learns from besides drawn hills."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fieldmap.core.errors import FieldmapError, UnusableImage
from fieldmap.core.tables import read_table
from fieldmap.crops.rice.classify import cut_crops
from fieldmap.crops.rice.layers import DAMAGED, STATES
from fieldmap.imagery.decode import decode
from fieldmap.training.hills.closeups import Closeup
from fieldmap.training.hills.crops import Crops, draw_crops
from fieldmap.training.hills.scenes import Scene

LABELLED_SHARE, MOST_REPEATS = 0.1, 20
"""Labelled hills are few, so those of each class are repeated, up to this share of the drawn ones."""


@dataclass(frozen=True)
class Material:
    closeups: Sequence[Closeup] = ()
    labelled: Sequence[Scene] = ()

    def crops(self, count: int, size_px: int, seed: int) -> Crops:
        parts = [draw_crops(count, size_px, self.closeups, seed)]
        if self.labelled:
            real = Crops.join(
                [Crops(cut_crops(s.image, s.gsd_mm, s.xy * s.gsd_mm / 1000, size_px), s.state) for s in self.labelled]
            )
            repeats = (LABELLED_SHARE * count / np.bincount(real.states)[real.states]).clip(1, MOST_REPEATS)
            parts.append(real[np.repeat(np.arange(len(repeats)), repeats.astype(int))])
        return Crops.join(parts)


def read_labels(folder: Path) -> list[Scene]:
    """The qualified, floating and damaged hills in a folder written by `fieldmap labels`."""
    for name in ("images", "images.csv", "points.csv"):
        if not (folder / name).exists():
            raise FieldmapError(f"{folder} has no {name}. Give the rice folder that fieldmap labels wrote.")
    points = read_table(folder / "points.csv", dict.fromkeys(("image", "x", "y", "label"), ()))
    xy, labels = np.column_stack([points.numbers("x"), points.numbers("y")]), [*map(str.lower, points.text("label"))]
    for row, label in enumerate(labels):
        if label not in STATES or not np.isfinite(xy[row]).all():
            raise points.error(row, f"a point needs x, y and one of these labels: {', '.join(STATES)}.")
    states, owners = np.array([*map(STATES.index, labels)], int), np.array(points.text("image"))
    images, scenes = read_table(folder / "images.csv", {"image": (), "gsd_mm": ()}), []
    for row, (name, gsd_mm) in enumerate(zip(images.text("image"), images.numbers("gsd_mm"), strict=True)):
        if not 0.05 <= gsd_mm <= 20:
            raise images.error(row, "gsd_mm is not the size of a pixel in millimetres. Correct it.")
        if (own := (owners == name) & (states <= DAMAGED)).any():
            try:
                scenes.append(Scene(decode(folder / "images" / name), float(gsd_mm), xy[own], states[own]))
            except (OSError, UnusableImage) as error:
                raise FieldmapError(f"{folder / 'images' / name} cannot be read. Write the labels again.") from error
    if not scenes:
        raise FieldmapError(f"{folder} has no qualified, floating or damaged hill. Check some in sharp photos first.")
    return scenes

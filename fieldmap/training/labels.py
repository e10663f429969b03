"""Photos with boxes around what is to be found."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from fieldmap.core.arrays import Array, Pixels
from fieldmap.core.errors import FieldmapError, UnusableImage
from fieldmap.imagery.decode import decode, resample


@dataclass(frozen=True)
class LabelledPhoto:
    name: str
    site: str
    image: Pixels
    boxes: Array
    gsd_mm: float

    def resampled(self, gsd_mm: float) -> "LabelledPhoto":
        size = np.array(self.image.shape[1::-1])
        image = resample(self.image, self.gsd_mm / gsd_mm)
        return replace(self, image=image, boxes=self.boxes * np.tile(image.shape[1::-1] / size, 2), gsd_mm=gsd_mm)

    def square(self, size_px: int, rng: np.random.Generator) -> "LabelledPhoto":
        """A random square of the photo, padded with black, and the boxes centred in it."""
        corner = rng.integers(np.maximum(np.array(self.image.shape[1::-1]) - size_px, 0) + 1)
        cut = self.image[corner[1] : corner[1] + size_px, corner[0] : corner[0] + size_px]
        image = cv2.copyMakeBorder(cut, 0, size_px - cut.shape[0], 0, size_px - cut.shape[1], cv2.BORDER_CONSTANT)
        boxes = self.boxes - np.tile(corner, 2)
        centres = (boxes[:, :2] + boxes[:, 2:]) / 2
        return replace(self, image=image, boxes=boxes[((centres >= 0) & (centres < size_px)).all(1)].clip(0, size_px))


def read_labelled(folder: Path, split: str, gsd_mm: float) -> list[LabelledPhoto]:
    """One split of a folder that holds `images/`, `images.csv` and `boxes.csv`."""
    for name in ("images", "images.csv", "boxes.csv"):
        if not (folder / name).exists():
            raise FieldmapError(f"{folder} has no {name}. Give a folder with images/, images.csv and boxes.csv.")
    table = pd.read_csv(folder / "images.csv")
    boxes = {
        name: rows[["x0", "y0", "x1", "y1"]].to_numpy(float)
        for name, rows in pd.read_csv(folder / "boxes.csv").groupby("image")
    }
    photos = []
    for name, site in table.loc[table.split == split, ["image", "site"]].itertuples(index=False):
        try:
            image = decode(folder / "images" / name)
        except UnusableImage as error:
            raise FieldmapError(f"{folder / 'images' / name}: {error}") from error
        photos.append(LabelledPhoto(name, site, image, boxes.get(name, np.zeros((0, 4))), gsd_mm))
    if not photos:
        raise FieldmapError(f"{folder / 'images.csv'} lists no photo whose split is '{split}'. Add some.")
    return photos

"""Photos with boxes around what is to be found."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from fieldmap.core.arrays import Array, Pixels
from fieldmap.core.errors import FieldmapError, UnusableImage
from fieldmap.core.tables import read_table
from fieldmap.imagery.decode import decode, resample

CORNERS = ("x0", "y0", "x1", "y1")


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
    """One split of a folder that holds `images/`, `images.csv` and `boxes.csv`.

    `gsd_mm` is for photos that `images.csv` gives no resolution for. Those with no split are for training.
    """
    for name in ("images", "images.csv", "boxes.csv"):
        if not (folder / name).exists():
            raise FieldmapError(f"{folder} has no {name}. Give a folder with images/, images.csv and boxes.csv.")
    labels = read_table(folder / "boxes.csv", dict.fromkeys(("image", *CORNERS), ()))
    corners = np.column_stack([labels.numbers(corner) for corner in CORNERS])
    boxes = defaultdict(list)
    for row, (name, box) in enumerate(zip(labels.text("image"), corners, strict=True)):
        if not (box[2:] >= box[:2]).all():
            raise labels.error(row, "the box is not left, top, right, bottom. Correct it.")
        boxes[name].append(box)

    table = read_table(folder / "images.csv", {"image": ()}, {"site": (), "split": (), "gsd_mm": ()})
    photos = []
    columns = (table.text("image"), table.text("site"), table.text("split"), table.numbers("gsd_mm"))
    for name, site, own_split, own_gsd_mm in zip(*columns, strict=True):
        if (own_split.lower() or "train") == split:
            try:
                image = decode(folder / "images" / name)
            except UnusableImage as error:
                raise FieldmapError(f"{folder / 'images' / name}: {error}") from error
            resolution = float(own_gsd_mm) if own_gsd_mm > 0 else gsd_mm
            photos.append(LabelledPhoto(name, site, image, np.reshape(boxes[name], (-1, 4)), resolution))
    if not photos:
        raise FieldmapError(f"{folder / 'images.csv'} lists no photo whose split is '{split}'. Add some.")
    return photos

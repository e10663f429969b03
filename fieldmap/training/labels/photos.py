"""Photos in memory, with boxes around what is to be found."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from fieldmap.core.arrays import Array, Pixels, Points
from fieldmap.core.errors import FieldmapError, UnusableImage
from fieldmap.core.parallel import in_order
from fieldmap.imagery.decode import decode, decode_upright, open_image, resample
from fieldmap.training.labels.classes import EARS, NONE, Kind
from fieldmap.training.labels.entries import NOWHERE, Entry
from fieldmap.training.labels.sets import read_set
from fieldmap.training.labels.splits import choose, for_scoring, settle_splits
from fieldmap.training.labels.tables import GSD_RANGE_MM

log = logging.getLogger(__name__)
MOST_GB = 3
"""Of pixels, for one split."""
LEAST_PART_PX = 320
MOST_OUTSIDE = 0.25
"""Of a photo's marks. More than this shows that they were made on another picture."""


@dataclass(frozen=True)
class LabelledPhoto:
    name: str
    site: str
    image: Pixels
    boxes: Array
    gsd_mm: float
    classes: Array = field(default_factory=lambda: np.array([], str))
    """Each box's meaning. It may be left empty where there is only one."""
    digest: str = ""
    """Of the photo's file."""

    @property
    def centres(self) -> Points:
        return (self.boxes[:, :2] + self.boxes[:, 2:]) / 2

    @property
    def fingerprint(self) -> bytes:
        return f"{self.digest} {self.gsd_mm}".encode() + self.boxes.tobytes() + self.classes.tobytes()

    def resampled(self, gsd_mm: float) -> "LabelledPhoto":
        size = np.array(self.image.shape[1::-1])
        image = resample(self.image, self.gsd_mm / gsd_mm)
        return replace(self, image=image, boxes=self.boxes * np.tile(image.shape[1::-1] / size, 2), gsd_mm=gsd_mm)

    def part(self, corner: Array, size: Array) -> "LabelledPhoto":
        """That much of the photo from that corner, and the boxes centred in it."""
        kept = ((self.centres >= corner) & (self.centres < corner + size)).all(1)
        return replace(
            self,
            image=self.image[corner[1] : corner[1] + size[1], corner[0] : corner[0] + size[0]].copy(),
            boxes=(self.boxes[kept] - np.tile(corner, 2)).clip(0, np.tile(size, 2)),
            classes=self.classes[kept] if len(self.classes) else self.classes,
        )


def read_labelled(
    folder: Path, split: str, gsd_mm: float | None, *, kind: Kind = EARS, classes: str = "", finest_mm: float = 0
) -> list[LabelledPhoto]:
    """One split, or `all`, of a folder or one label file in any format that fieldmap reads.

    `gsd_mm` is for photos that no table gives a resolution for. Those finer than `finest_mm` are shrunk to it.
    `classes` gives the meaning of class names, such as "spike=ear,awn=none".
    """
    return load_photos(choose(read_entries(folder, kind, classes), split, folder), gsd_mm, finest_mm)


def read_train_and_val(
    data: Path, gsd_mm: float | None, *, kind: Kind = EARS, classes: str = "", finest_mm: float = 0
) -> tuple[list[LabelledPhoto], list[LabelledPhoto]]:
    """As `read_labelled`, for a fine-tuning that is scored before and after. There may be no val."""
    entries = read_entries(data, kind, classes)
    train, val = choose(entries, "train", data), for_scoring(entries)
    if not any(entry.boxes for entry in train):
        raise FieldmapError(f"{data} marks nothing in its train split. Label some photos that show the crop.")
    return load_photos(train, gsd_mm, finest_mm), load_photos(val, gsd_mm, finest_mm) if val else []


def read_entries(data: Path, kind: Kind, classes: str = "") -> list[Entry]:
    """Every split, with each class name turned into its meaning, and without the marks that mean nothing."""
    entries = read_set(data)
    settle_splits(entries, data)
    meanings = kind.meanings((name for entry in entries for name in entry.classes), classes, data)
    for entry in entries:
        marks = [(box, meanings[name]) for box, name in zip(entry.boxes, entry.classes, strict=True)]
        entry.boxes = [box for box, meaning in marks if meaning != NONE]
        entry.classes = [meaning for _, meaning in marks if meaning != NONE]
        if kind.needs != "counts" and entry.boxes == [NOWHERE]:
            raise FieldmapError(f"{entry.source} gives counts, and this model learns places. Give labels with marks.")
        if kind.needs == "boxes" and entry.boxes and all(box[:2] == box[2:] for box in entry.boxes):
            raise FieldmapError(f"{entry.source} marks points, and this model learns boxes. Give labels with boxes.")
    return entries


def load_photos(entries: Sequence[Entry], gsd_mm: float | None, finest_mm: float = 0) -> list[LabelledPhoto]:
    """If together they are over `MOST_GB`, only the middle of the larger ones is kept."""
    if gsd_mm is not None and not GSD_RANGE_MM[0] <= gsd_mm <= GSD_RANGE_MM[1]:
        raise FieldmapError(f"--gsd {gsd_mm:g} is not the size of a pixel in millimetres. Correct it.")
    if gsd_mm is None and (entry := next((entry for entry in entries if not entry.gsd_mm), None)):
        raise FieldmapError(f"The resolution of {entry.photo} is not known. Give --gsd, a pixel's millimetres.")
    own_mm = {entry.photo: entry.gsd_mm or gsd_mm or math.nan for entry in entries}
    sizes = np.array([np.multiply(_stored_size(photo), min(1, mm / (finest_mm or mm))) for photo, mm in own_mm.items()])
    side_px = _side_that_fits(sizes)

    def load(entry: Entry) -> LabelledPhoto:
        photo = load_photo(entry, own_mm[entry.photo])
        photo = photo.resampled(finest_mm) if photo.gsd_mm < finest_mm else photo
        size = np.array(photo.image.shape[1::-1])
        spare = np.maximum(size - (side_px or size), 0)
        return photo.part(spare // 2, size - spare) if spare.any() else photo

    return in_order(load, entries)


def load_photo(entry: Entry, gsd_mm: float = math.nan) -> LabelledPhoto:
    """Turned as a viewer shows it, unless only the pixels as stored fit the labels."""
    boxes, stored = np.reshape(entry.boxes, (-1, 4)).astype(float), _stored_size(entry.photo)
    try:
        image = decode_upright(entry.photo)
        if image.shape[1::-1] != stored and _fits(entry, stored) and not _fits(entry, image.shape[1::-1]):
            image = decode(entry.photo)
    except UnusableImage as error:
        raise FieldmapError(f"{entry.photo}: {error}") from error
    size = np.array(image.shape[1::-1])
    if entry.size and not _fits(entry, size):
        raise FieldmapError(
            f"{entry.photo} is {size[0]} x {size[1]} pixels, but {entry.source} labels one of {entry.size[0]:g} x "
            f"{entry.size[1]:g}. Give the photo as it was labelled, not turned or cut."
        )
    boxes *= np.tile(size / ((1, 1) if entry.in_fractions else entry.size or size), 2)
    inside = ((boxes[:, :2] <= size) & (boxes[:, 2:] >= 0)).all(1)
    if (~inside).sum() > MOST_OUTSIDE * len(boxes):
        raise FieldmapError(f"{entry.source} has marks outside {entry.photo}. Give the photo as it was labelled.")
    boxes, classes = boxes[inside].clip(0, np.tile(size, 2)), np.array(entry.classes, str)[inside]
    return LabelledPhoto(entry.photo.name, entry.site, image, boxes, gsd_mm, classes, entry.digest)


def refuse_coarse(photos: Sequence[LabelledPhoto], coarsest_mm: float) -> None:
    if photo := next((photo for photo in photos if photo.gsd_mm > coarsest_mm), None):
        raise FieldmapError(
            f"{photo.name} has {photo.gsd_mm:g} mm a pixel, and the model needs {coarsest_mm:g} or finer. "
            "Check --gsd, or label sharper photos."
        )


def _fits(entry: Entry, size: Sequence[int] | Array) -> bool:
    """Whether the labels could be those of a picture of that size, or of a smaller or larger copy."""
    if entry.size:
        return abs(math.log(entry.size[0] / entry.size[1] * size[1] / size[0])) < 0.02
    return all(box[0] <= size[0] and box[1] <= size[1] for box in entry.boxes)


def _stored_size(photo: Path) -> tuple[int, int]:
    try:
        with open_image(photo) as header:
            return header.size
    except UnusableImage as error:
        raise FieldmapError(f"{photo}: {error}") from error


def _side_that_fits(sizes: Array) -> int | None:
    """None if the photos fit whole."""
    sides = np.arange(LEAST_PART_PX, max(sizes.max(), LEAST_PART_PX) + 32, 32).astype(int)[::-1].tolist()
    side = next((side for side in sides if 3 * np.minimum(sizes, side).prod(1).sum() <= MOST_GB * 1e9), None)
    if side is None:
        raise FieldmapError(f"{len(sizes):,} photos are over the limit of {MOST_GB} GB of pixels. Give fewer.")
    if side == sides[0]:
        return None
    log.warning(f"To keep within {MOST_GB} GB, only the middle {side} x {side} pixels of each photo are used.")
    return side

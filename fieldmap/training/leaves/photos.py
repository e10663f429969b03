"""Labelled side views, and the training pictures made from them and from simulated plants."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from fieldmap.core.arrays import Array, Pixels, Points
from fieldmap.core.errors import FieldmapError, UnusableImage
from fieldmap.core.parallel import in_order
from fieldmap.crops.maize.framing import frame_plant
from fieldmap.imagery.decode import resample
from fieldmap.simulate.maize.side import side_view
from fieldmap.training.augment import recolour, recompress, rephotograph
from fieldmap.training.labels.classes import LEAVES
from fieldmap.training.labels.entries import Entry
from fieldmap.training.labels.photos import MOST_GB, load_photo, read_entries

log = logging.getLogger(__name__)
LONGEST_PX = 1280
MOST_PHOTOS = 1500
"""The regression's time grows with the cube of this."""


@dataclass(frozen=True)
class Photo:
    image: Pixels
    plant: str
    leaves: float
    tips: Points | None = None
    roots: Points | None = None
    digest: str = ""

    @property
    def fingerprint(self) -> bytes:
        return f"{self.digest} {self.plant} {self.leaves} {self.tips}".encode(errors="replace")


def read_side_views(data: Path, classes: str = "") -> list[Entry]:
    """The photos that have a count: as a number, or as a mark on each leaf or tip."""
    entries = [entry for entry in read_entries(data, LEAVES, classes) if leaves_of(entry)]
    if not entries:
        raise FieldmapError(f"{data} gives no photo a count of leaves. Mark each leaf, or give a column named leaves.")
    return entries


def leaves_of(entry: Entry) -> float:
    numbers = [float(meaning) for meaning in entry.classes if meaning not in LEAVES.words]
    if len(numbers) > 1:
        raise FieldmapError(f"{entry.source} gives {entry.photo.name} several counts. Show one plant in a photo.")
    return numbers[0] if numbers else max(entry.classes.count("leaf"), entry.classes.count("tip"))


def load_side_views(entries: Sequence[Entry]) -> list[Photo]:
    """Those in which the plant can be found, no larger than lets them all fit in memory."""
    if len(entries) > MOST_PHOTOS:
        log.warning(f"{MOST_PHOTOS:,} of the {len(entries):,} photos are used, which is the limit.")
        entries = [entries[number] for number in np.linspace(0, len(entries) - 1, MOST_PHOTOS).astype(int)]
    longest_px = min(LONGEST_PX, (MOST_GB * 1e9 / 3 / len(entries)) ** 0.5)

    def load(entry: Entry) -> Photo | None:
        photo = load_photo(entry, 1)
        photo = photo.resampled(max(1, max(photo.image.shape) / longest_px))
        try:
            frame_plant(photo.image)
        except UnusableImage as error:
            log.warning(f"{entry.photo} is left out. {error}")
            return None
        tips = photo.centres[photo.classes == "tip"]
        plant = entry.plant or photo.name
        return Photo(photo.image, plant, leaves_of(entry), tips if len(tips) else None, digest=photo.digest)

    return [photo for photo in in_order(load, entries) if photo]


def folds_of(photos: Sequence[Photo], folds: int) -> Array:
    """Each photo's fold. A plant lies in one fold, and every fold has small and large plants."""
    plants = pd.Series([photo.leaves for photo in photos], [photo.plant for photo in photos])
    ranked = plants.groupby(level=0).mean().sort_values(kind="stable").index
    if len(ranked) < 2 * folds:
        raise FieldmapError(f"The labels name only {len(ranked)} plants. Give at least {2 * folds}.")
    return ranked.get_indexer(plants.index) % folds


def simulated(size_px: int, rng: np.random.Generator) -> Photo:
    while True:
        view = side_view(int(rng.integers(2, 19)), rng)
        try:
            return _cut(Photo(view.image, "", len(view.tips), view.tips, view.roots), size_px, rng)
        except UnusableImage:  # a plant seen edge-on, or withered all over
            continue


def varied(photo: Photo, size_px: int, rng: np.random.Generator) -> Photo:
    """The plant leaning, perhaps mirrored, and in other light."""
    size = np.array(photo.image.shape[1::-1])
    turn = np.array([[rng.choice([-1, 1]), rng.normal(0, 0.07)], [rng.normal(0, 0.07), 1]])
    new_size = np.ceil(abs(turn) @ size).astype(int)
    shift = (new_size - turn @ size) / 2
    wall = np.median(photo.image[::8, ::8], (0, 1)).tolist()
    image = cv2.warpAffine(photo.image, np.column_stack([turn, shift]), new_size.tolist(), borderValue=wall)
    tips = None if photo.tips is None else photo.tips @ turn.T + shift
    try:
        return _cut(replace(photo, image=image, tips=tips), size_px, rng)
    except UnusableImage:  # a faint seedling that the warp blurred away
        return _cut(photo, size_px, rng)


def elsewhere(photo: Photo, rng: np.random.Generator) -> Photo:
    """The photo at another size, with more wall around it, in other colours; or as it is, if that loses the plant."""
    image = resample(photo.image, rng.uniform(250, 700) / max(photo.image.shape[:2]))
    borders = (rng.uniform(0, [0.15, 0.03, 0.15, 0.15]) * max(image.shape)).astype(int).tolist()
    image = cv2.copyMakeBorder(image, *borders, cv2.BORDER_CONSTANT, value=np.median(image, (0, 1)).tolist())
    image = recompress(recolour(image, rng, 0.6), 85)
    try:
        frame_plant(image)
    except UnusableImage:
        return photo
    return Photo(image, photo.plant, photo.leaves)


def _cut(photo: Photo, size_px: int, rng: np.random.Generator) -> Photo:
    framing = frame_plant(photo.image)
    image = recolour(framing.cut(photo.image, size_px), rng, rng.uniform(0, 0.7))
    tips, roots = (None if points is None else framing.place(points, size_px) for points in (photo.tips, photo.roots))
    return replace(photo, image=rephotograph(image, size_px, rng, coarsest=1.5), tips=tips, roots=roots)

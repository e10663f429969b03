"""Labelled side views, and the training pictures made from them and from simulated plants."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from fieldmap.core.arrays import Array, Pixels, Points
from fieldmap.core.errors import FieldmapError, UnusableImage
from fieldmap.crops.maize.framing import frame_plant
from fieldmap.imagery.decode import decode_upright, resample
from fieldmap.simulate.maize.side import side_view
from fieldmap.training.augment import recolour, recompress, rephotograph


@dataclass(frozen=True)
class Photo:
    image: Pixels
    plant: str
    leaves: float
    tips: Points | None = None
    roots: Points | None = None


def read_counted(folder: Path, split: str) -> list[Photo]:
    """One split of `side/counts.csv`, with its photos from `side/images`."""
    table = _read(folder / "side" / "counts.csv", ("image", "leaves", "plant_id", "split"))
    rows = table[table.split == split]
    if rows.empty:
        raise FieldmapError(f"{folder / 'side' / 'counts.csv'} lists no photo whose split is '{split}'. Add some.")
    return [Photo(_image(folder / "side", row.image), str(row.plant_id), row.leaves) for row in rows.itertuples()]


def read_tips(folder: Path) -> list[Photo]:
    """The photos of `tips/points.csv`, if there is one."""
    if not (folder / "tips").exists():
        return []
    table = _read(folder / "tips" / "points.csv", ("image", "x", "y", "plant_id"))
    return [
        Photo(_image(folder / "tips", name), str(rows.plant_id.iloc[0]), len(rows), rows[["x", "y"]].to_numpy(float))
        for name, rows in table.groupby("image")
    ]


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


def _read(path: Path, columns: Sequence[str]) -> pd.DataFrame:
    table = pd.read_csv(path) if path.is_file() else pd.DataFrame()
    if not set(columns) <= set(table.columns):
        raise FieldmapError(f"{path} is missing or incomplete. Give a table with the columns {', '.join(columns)}.")
    return table


def _image(folder: Path, name: str) -> Pixels:
    path = folder / "images" / name
    try:
        image = decode_upright(path)
        frame_plant(image)
    except UnusableImage as error:
        raise FieldmapError(f"{path}: {error}") from error
    return image

"""Counting in photos that are not placed on a map."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fieldmap.core.arrays import Array, Pixels
from fieldmap.core.errors import FieldmapError, UnusableImage
from fieldmap.core.files import write_csv
from fieldmap.core.parallel import Progress, in_order, silent
from fieldmap.imagery.decode import decode_upright, find_images


@dataclass(frozen=True)
class Count:
    """One photo's result."""

    figures: dict[str, Any]
    """`count` first, then any others. None where unknown."""
    objects: dict[str, Array] = field(default_factory=dict)
    """Columns with an entry for each object, `x` and `y` first, in the photo's pixels."""


@dataclass(frozen=True)
class Counts:
    photos: dict[str, Count]
    """By file name, or by path where two files share a name."""
    skipped: dict[str, str]
    """The reason for each photo that could not be counted."""

    def table(self) -> tuple[list[str], list[list[Any]]]:
        """Column names and a row for each photo."""
        columns = list(dict.fromkeys(name for count in self.photos.values() for name in count.figures))
        rows = [[name, *map(count.figures.get, columns), None] for name, count in self.photos.items()]
        rows += [[name, *[None] * len(columns), reason] for name, reason in self.skipped.items()]
        return ["image", *columns, "reason"], rows

    def write_counts(self, path: Path) -> None:
        write_csv(path, *self.table())

    def write_objects(self, path: Path) -> None:
        columns = list(next(iter(self.photos.values())).objects)
        rows = (
            (name, *row)
            for name, count in self.photos.items()
            for row in zip(*(count.objects[column].tolist() for column in columns), strict=True)
        )
        write_csv(path, ["image", *columns], rows)


def count_photos(paths: Iterable[str | Path], count: Callable[[Pixels], Count], progress: Progress = silent) -> Counts:
    """Apply `count` to every photo in the files and folders. It may raise `UnusableImage` to skip one."""
    given = [Path(path) for path in paths]
    files = list(dict.fromkeys(file for path in given for file in find_images(path)))
    if not files:
        raise FieldmapError(f"No photos were found in {', '.join(map(str, given))}. Give JPEG, PNG or TIFF files.")

    def attempt(file: Path) -> Count | str:
        try:
            return count(decode_upright(file))
        except UnusableImage as error:
            return str(error)

    results = dict(zip(_names(files), in_order(attempt, files, "Counting", progress), strict=True))
    skipped = {name: result for name, result in results.items() if isinstance(result, str)}
    if len(skipped) == len(files):
        raise FieldmapError(f"No photo could be counted. {files[0]}: {next(iter(skipped.values()))}")
    return Counts({name: result for name, result in results.items() if isinstance(result, Count)}, skipped)


def check_gsd(gsd_mm: float, coarsest_mm: float) -> None:
    """Refuse a resolution that the model was not measured at."""
    if not (math.isfinite(gsd_mm) and gsd_mm >= 0.02):
        raise FieldmapError(f"--gsd {gsd_mm:g} is too small. Give the size of a pixel in millimetres, such as 1.2.")
    if gsd_mm > coarsest_mm:
        raise FieldmapError(
            f"{gsd_mm:g} mm/px is too coarse to count; the limit is {coarsest_mm:g} mm/px. Photograph from closer."
        )


def _names(files: Sequence[Path]) -> list[str]:
    unique = len({file.name for file in files}) == len(files)
    return [file.name if unique else file.as_posix() for file in files]

"""Counting in photos that are not placed on a map."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import simplejpeg

from fieldmap.core.arrays import Array, Pixels
from fieldmap.core.errors import FieldmapError, UnusableImage
from fieldmap.core.files import replacing, write_csv
from fieldmap.core.parallel import Progress, in_order, silent
from fieldmap.imagery.decode import decode_upright, find_images

MARKED = ".marked.jpg"
"""Ends the name of a marked-up picture. Such a file is never counted, wherever it lies."""


@dataclass(frozen=True)
class Count:
    """One photo's result."""

    figures: dict[str, Any]
    """`count` first, then any others. None where unknown."""
    objects: dict[str, Array] = field(default_factory=dict)
    """Columns with an entry for each object, `x` and `y` first, in the photo's pixels."""
    picture: Pixels | None = None
    """The photo marked up, until it is written."""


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


def count_photos(
    paths: Iterable[str | Path],
    count: Callable[[Pixels], Count],
    progress: Progress = silent,
    marked: Path | None = None,
) -> Counts:
    """Apply `count` to every photo in the files and folders. It may raise `UnusableImage` to skip one.

    The pictures that it gives are written in the folder `marked`.
    """
    given = [Path(path) for path in paths]
    files = list(dict.fromkeys(file for path in given for file in find_images(path) if not file.name.endswith(MARKED)))
    if not files:
        raise FieldmapError(f"No photos were found in {', '.join(map(str, given))}. Give JPEG, PNG or TIFF files.")

    # Without regard to case, as Windows and macOS name files.
    unique = len({file.name.casefold() for file in files}) == len(files)

    def attempt(number: int) -> Count | str:
        try:
            result = count(decode_upright(files[number]))
        except UnusableImage as error:
            return str(error)
        if marked and result.picture is not None:
            with replacing(marked / f"{'' if unique else f'{number + 1} '}{files[number].name}{MARKED}") as partial:
                partial.write_bytes(simplejpeg.encode_jpeg(result.picture, 88, "BGR"))
        return replace(result, picture=None)

    names = [file.name if unique else file.as_posix() for file in files]
    results = dict(zip(names, in_order(attempt, range(len(files)), "Counting", progress), strict=True))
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

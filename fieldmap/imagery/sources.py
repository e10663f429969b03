"""Opening whatever imagery the user gave."""

import datetime
from pathlib import Path
from typing import Any, Protocol

import shapely

from fieldmap.core.arrays import Points
from fieldmap.core.errors import UnusableImage
from fieldmap.core.parallel import Progress, silent
from fieldmap.imagery.aids import Aids
from fieldmap.imagery.decode import digest_of
from fieldmap.imagery.flight import PhotoFlight
from fieldmap.imagery.frame import Frame
from fieldmap.imagery.framed import FramedPhoto
from fieldmap.imagery.listing import Placement
from fieldmap.imagery.patch import Needs, Source
from fieldmap.imagery.placed import PlacedPhoto
from fieldmap.imagery.tags import read_tags


class Imagery(Protocol):
    """A folder of photos or an orthomosaic."""

    @property
    def path(self) -> Path: ...
    @property
    def lonlat(self) -> Points: ...
    @property
    def frame(self) -> Frame: ...
    @property
    def date(self) -> datetime.date | None: ...

    def place(
        self,
        needs: Needs,
        canopy_m: float | None = None,
        area: shapely.Geometry | None = None,
        progress: Progress = silent,
        most_pairs: int | None = None,
    ) -> Placement: ...


def open_imagery(path: Path, aids: Aids | None = None, progress: Progress = silent) -> Imagery:
    path, aids = path.resolve(), aids or Aids()
    if path.is_file() and path.suffix.lower() in (".tif", ".tiff") and not _is_photo(path):
        from fieldmap.imagery.geotiff.ortho import Orthomosaic  # rasterio takes a tenth of a second to import

        return Orthomosaic.open(path, aids.bands)
    return PhotoFlight.open(path, aids, progress)


def restore(described: dict[str, Any]) -> Source:
    """The source that `Source.describe` recorded."""
    if described["kind"] == "photo":
        return PlacedPhoto.restore(described)
    if described["kind"] == "frame":
        return FramedPhoto.restore(described)
    from fieldmap.imagery.geotiff.ortho import OrthoBlock

    return OrthoBlock.restore(described)


def check_unchanged(source: Source) -> None:
    """Raises `UnusableImage` or `OSError` unless its file is still there. The next card has the same file names."""
    if digest_of(source.path) != source.digest:
        raise UnusableImage


def _is_photo(path: Path) -> bool:
    try:
        tags = read_tags(path)
    except UnusableImage:
        return False
    return not tags.georeferenced and ("gpslatitude" in tags.exif or "gpslatitude" in tags.xmp)

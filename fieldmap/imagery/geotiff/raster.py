"""Opening a georeferenced raster."""

import functools
import math
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import numpy as np
import rasterio
from pyproj import Transformer
from pyproj.exceptions import ProjError

from fieldmap.core.arrays import Points
from fieldmap.core.errors import FieldmapError

CACHE_BYTES = 400 * 2**20

warnings.filterwarnings("ignore", category=rasterio.errors.NotGeoreferencedWarning)  # refused below instead


@contextmanager
def open_raster(path: Path) -> Iterator[rasterio.DatasetReader]:
    with _reading(path), _open(path) as raster:
        yield raster


class SharedRaster:
    """Stays open for as long as it is held, so that GDAL keeps what it has decoded. Threads take turns."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        self._raster: rasterio.DatasetReader | None = None

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return SharedRaster, (self._path,)  # a cluster's worker opens its own

    @contextmanager
    def opened(self) -> Iterator[rasterio.DatasetReader]:
        with self._lock, _reading(self._path):
            self._raster = self._raster or _open(self._path)
            yield self._raster


def pixel_bytes(raster: rasterio.DatasetReader) -> int:
    return raster.count * np.dtype(raster.dtypes[0]).itemsize


def to_raster(crs: str, lonlat: Points) -> Points:
    return np.column_stack(_transformer(crs).transform(lonlat[:, 0], lonlat[:, 1], direction="INVERSE"))


def to_lonlat(crs: str, points: Points) -> Points:
    return np.column_stack(_transformer(crs).transform(*points.T))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    if not path.is_file():
        raise FieldmapError(f"{path} does not exist. Check the path.")
    try:
        with rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES):
            yield
    except rasterio.errors.RasterioError as error:
        raise FieldmapError(f"{path} is damaged or is not a GeoTIFF. Export or copy it again.") from error


def _open(path: Path) -> rasterio.DatasetReader:
    """Only as a GeoTIFF: other GDAL formats can point at further files or at the network."""
    with ExitStack() as refused:
        raster = refused.enter_context(closing(rasterio.open(path.resolve(), driver="GTiff")))
        if not raster.crs or raster.transform.is_identity or not _on_earth(raster.crs.to_wkt()):
            raise FieldmapError(
                f"{path} has no coordinate system, so it cannot be placed. "
                "Export it again with one, or assign it in QGIS (Raster > Projections)."
            )
        if math.prod(raster.block_shapes[0]) * pixel_bytes(raster) > CACHE_BYTES:
            raise FieldmapError(f"{path} is stored in pieces too large to read. Export it again as a tiled GeoTIFF.")
        refused.pop_all()
    return raster


def _on_earth(crs: str) -> bool:
    try:
        _transformer(crs)
    except ProjError:
        return False
    return True


@functools.lru_cache(maxsize=16)
def _transformer(crs: str) -> Transformer:
    return Transformer.from_crs(crs, "EPSG:4326", always_xy=True)

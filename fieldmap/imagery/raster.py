"""Opening a georeferenced raster."""

import functools
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import rasterio
from pyproj import Transformer
from pyproj.exceptions import ProjError

from fieldmap.core.arrays import Points
from fieldmap.core.errors import FieldmapError

CACHE_BYTES = 256 * 2**20

warnings.filterwarnings("ignore", category=rasterio.errors.NotGeoreferencedWarning)  # refused below instead


@contextmanager
def open_raster(path: Path) -> Iterator[rasterio.DatasetReader]:
    """Only as a GeoTIFF: other GDAL formats can point at further files or at the network."""
    if not path.is_file():
        raise FieldmapError(f"{path} does not exist. Check the path.")
    try:
        with rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES), rasterio.open(path.resolve(), driver="GTiff") as raster:
            if not raster.crs or raster.transform.is_identity or not _on_earth(raster.crs.to_wkt()):
                raise FieldmapError(
                    f"{path} has no coordinate system, so it cannot be placed. "
                    "Export it again with one, or assign it in QGIS (Raster > Projections)."
                )
            yield raster
    except rasterio.errors.RasterioError as error:
        raise FieldmapError(f"{path} is damaged or is not a GeoTIFF. Export or copy it again.") from error


def to_raster(crs: str, lonlat: Points) -> Points:
    return np.column_stack(_transformer(crs).transform(lonlat[:, 0], lonlat[:, 1], direction="INVERSE"))


def to_lonlat(crs: str, points: Points) -> Points:
    return np.column_stack(_transformer(crs).transform(*points.T))


def _on_earth(crs: str) -> bool:
    try:
        _transformer(crs)
    except ProjError:
        return False
    return True


@functools.lru_cache(maxsize=16)
def _transformer(crs: str) -> Transformer:
    return Transformer.from_crs(crs, "EPSG:4326", always_xy=True)

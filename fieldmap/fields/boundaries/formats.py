"""Choosing the reader for a file, and unpacking archives."""

import tempfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from fieldmap.core.errors import FieldmapError
from fieldmap.core.text import check_file, open_archive
from fieldmap.fields.boundaries.corners import read_corners
from fieldmap.fields.boundaries.gdal import SHAPEFILE_PARTS, read_geopackage, read_shapefile
from fieldmap.fields.boundaries.geojson import read_geojson
from fieldmap.fields.boundaries.kml import read_kml
from fieldmap.fields.boundaries.outline import MOST_MB, Outline

MOST_FILES_IN_ARCHIVE = 1000
GIS_READERS: dict[str, Callable[[Path], list[Outline]]] = {
    ".gpkg": read_geopackage,
    ".geojson": read_geojson,
    ".shp": read_shapefile,
    ".kml": read_kml,
    ".ovkml": read_kml,
}


def read_outlines(path: Path) -> list[Outline]:
    readers = {
        **GIS_READERS,
        ".json": read_geojson,
        **dict.fromkeys(SHAPEFILE_PARTS, read_shapefile),
        **dict.fromkeys((".zip", ".kmz", ".ovkmz"), _read_archive),
        **dict.fromkeys((".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls"), read_corners),
    }
    suffix = path.suffix.lower()
    # A farm's own GeoPackage is large, but only its fields are read.
    check_file(path, float("inf") if suffix == ".gpkg" else MOST_MB)
    if suffix not in readers:
        raise FieldmapError(
            f"{path} is not a kind of boundary file that fieldmap reads. "
            "Give a GeoPackage, GeoJSON, Shapefile (.shp or .zip), KML, KMZ, or a CSV or XLSX table of corners."
        )
    return readers[suffix](path)


def _read_archive(path: Path) -> list[Outline]:
    """Every boundary file in the archive. Members are unpacked under numbers, so their names cannot lead elsewhere."""
    outlines = []
    with open_archive(path, MOST_MB) as archive, tempfile.TemporaryDirectory() as folder:
        stems: dict[str, int] = {}
        unpacked = {}
        for member in archive.infolist():
            name = PurePosixPath(member.filename.replace("\\", "/"))
            suffix = name.suffix.lower()
            if suffix in (*GIS_READERS, *SHAPEFILE_PARTS) and not name.name.startswith("._"):
                target = Path(folder, f"{stems.setdefault(str(name.with_suffix('')).lower(), len(stems))}{suffix}")
                if len(stems) > MOST_FILES_IN_ARCHIVE:
                    raise FieldmapError(f"{path} holds over {MOST_FILES_IN_ARCHIVE} boundary files. Merge them.")
                target.write_bytes(archive.read(member))
                if suffix in GIS_READERS:
                    unpacked[target] = name
        if not unpacked:
            raise FieldmapError(
                f"{path} holds no Shapefile, KML, GeoJSON or GeoPackage. Check that it is the right file."
            )
        for target, name in unpacked.items():
            try:
                outlines += GIS_READERS[target.suffix](target)
            except FieldmapError as error:
                raise FieldmapError(str(error).replace(str(target), f"{name} in {path}")) from error
    return outlines

"""GeoPackage, Shapefile and GeoJSON, which GDAL writes from a stream of typed batches."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow
import pyogrio
from pyarrow import compute

from fieldmap.core.errors import FieldmapError
from fieldmap.core.files import write_csv
from fieldmap.core.layers import Rows
from fieldmap.export.arrow import GEOMETRY, Stream
from fieldmap.export.job import Job
from fieldmap.export.key import key_table, short_names
from fieldmap.export.spreadsheets import write_table
from fieldmap.export.table import Table
from fieldmap.store.descriptions import describe_columns
from fieldmap.store.styles import add_styles

LONGEST_SHAPEFILE_TEXT_BYTES = 254


def write_gpkg(job: Job, tables: Sequence[Table]) -> None:
    path = job.path("layers", suffix="gpkg")
    with _scratch(job) as folder:
        for table in tables:
            options = {"DESCRIPTION": table.layer.description}
            _write(job, table, folder / path.name, "GPKG", dataset_options={"VERSION": "1.3"}, layer_options=options)
    with closing(sqlite3.connect(path)) as connection, connection:
        for table in tables:
            describe_columns(connection, table.layer.name, table.layer.columns)
            add_styles(connection, table.layer)


def write_geojson(job: Job, tables: Sequence[Table]) -> None:
    projection = job.projection
    if projection.transformer and not projection.crs.to_authority(min_confidence=100):
        raise FieldmapError("GeoJSON can name only a CRS that has a code, such as EPSG:4548. Give one, or use gpkg.")
    options = {
        "RFC7946": "NO" if projection.transformer else "YES",
        "AUTODETECT_JSON_STRINGS": "NO",  # or a field named "[1]" would become a list
        "COORDINATE_PRECISION": "9" if projection.crs.is_geographic else "4",
    }
    for table in tables:
        with _scratch(job) as folder:
            path = folder / job.path(table.layer.name, suffix="geojson").name
            _write(job, table, path, "GeoJSON", layer_options=options)


def write_shapefiles(job: Job, tables: Sequence[Table]) -> None:
    long_texts: list[tuple[str, int, str, str]] = []
    for table in tables:
        with _scratch(job) as folder:
            path = folder / job.path(table.layer.name, suffix="shp").name
            short = _for_shapefile(table.cut_texts(LONGEST_SHAPEFILE_TEXT_BYTES, long_texts))
            _write(job, short, path, "ESRI Shapefile", encoding="UTF-8")
    write_table(key_table(tables, job.language), job.path("shapefile_key", suffix="csv"))
    if long_texts:
        write_csv(job.path("shapefile_long_text", suffix="csv"), ["layer", "fid", "column", "text"], long_texts)


@contextmanager
def _scratch(job: Job) -> Iterator[Path]:
    """A folder whose files end up in the job's. pyogrio reads a path as a URL, and would cut the user's at a "!"."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        yield Path(folder)
        for path in Path(folder).iterdir():
            shutil.copyfile(path, job.folder / path.name)


def _for_shapefile(table: Table) -> Table:
    """With short names, and 0 and 1 for booleans, which many programs misread."""
    names = dict(zip(table.names, short_names(table.names), strict=True))
    columns = tuple(
        replace(column, name=names[column.name], kind="INTEGER" if column.kind == "BOOLEAN" else column.kind)
        for column in table.layer.columns
    )

    def read(part: slice) -> Rows:
        rows = table.read(part)
        return {short: rows[name] for name, short in names.items()} | {"geometry": rows["geometry"]}

    return Table(replace(table.layer, columns=columns), table.count, read)


def _write(job: Job, table: Table, path: Path, driver: str, **options: Any) -> None:
    layer = table.layer
    stream = Stream(table, job.projection)
    if layer.geometry:
        options |= {"geometry_name": GEOMETRY, "geometry_type": layer.geometry, "crs": job.projection.crs.to_wkt()}
    try:
        with stream.reading(_narrow(stream.first) if path.suffix == ".shp" else None) as reader:
            pyogrio.write_arrow(reader, path, layer=layer.name, driver=driver, **options)
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise FieldmapError(f"{path.name} cannot be written: {error}. Check the disk's free space.") from error


def _narrow(first: Any) -> Any:
    """A schema whose texts and integers are as wide as the first batch's. GDAL widens a column when it must.

    Its own way to narrow them, afterwards, takes longer than all the rest of the writing.
    """
    fields = []
    for field, values in zip(first.schema, first.columns, strict=True):
        if field.type in ("string", "int64"):
            width = compute.max(compute.binary_length(values.cast("string"))).as_py()
            field = field.with_metadata({"GDAL:OGR:width": str(width or 1)})
        fields.append(field)
    return pyarrow.schema(fields)

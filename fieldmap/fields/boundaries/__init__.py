"""Fields from a boundary file: GeoPackage, GeoJSON, Shapefile, KML, KMZ, a zip of those, or a table of corners."""

from pathlib import Path

from fieldmap.core.errors import FieldmapError
from fieldmap.fields.boundaries.assemble import assemble_fields
from fieldmap.fields.boundaries.formats import read_outlines
from fieldmap.fields.field import Field


def read_fields(path: Path) -> list[Field]:
    """The file's fields, in its order: at least one, each with a unique name and a valid boundary in EPSG:4326."""
    fields = assemble_fields(read_outlines(path), path)
    if not fields:
        raise FieldmapError(
            f"{path} holds no field outline: only points, a route or nothing. "
            "Draw each field as a polygon, or export a mapping mission rather than a waypoint one."
        )
    return fields

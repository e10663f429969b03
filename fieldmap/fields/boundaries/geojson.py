"""GeoJSON, read without GDAL, which would take longer to load than most runs take to start."""

import json
import re
from pathlib import Path
from typing import Any

import shapely

from fieldmap.core.errors import FieldmapError
from fieldmap.core.text import read_text
from fieldmap.fields.boundaries.outline import MOST_MB, Outline, refuse_unparsed


def read_geojson(path: Path) -> list[Outline]:
    text = read_text(path, MOST_MB)
    refuse_unparsed(path, text, "[{", per_vertex=1)
    try:
        document = json.loads(text)
        if isinstance(document, list):
            document = {"type": "FeatureCollection", "features": document}
        crs = _crs(document.get("crs"))
        features = document["features"] if document["type"] == "FeatureCollection" else [document]
        return [
            Outline(_geometry(feature.get("geometry", feature)), dict(feature.get("properties") or {}), crs)
            for feature in features
        ]
    except json.JSONDecodeError as error:
        raise FieldmapError(f"{path}, line {error.lineno}: this is not valid JSON. Export the file again.") from error
    except (
        *(AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError),
        shapely.errors.ShapelyError,
    ) as error:
        raise FieldmapError(f"{path} is JSON, but not valid GeoJSON. Export it again as GeoJSON.") from error


def _crs(member: Any) -> str | None:
    """The 2008 specification's `crs` member, which QGIS still writes. A link to a definition is never followed."""
    if not member:
        return None
    properties = member["properties"] if isinstance(member, dict) else {"name": member}
    name = str(properties.get("name") or f"EPSG:{properties['code']}")
    return "EPSG:4326" if re.search(r"CRS:?84$|EPSG:+4326$", name) else name


def _geometry(member: Any) -> shapely.Geometry | None:
    if member is None:
        return None
    if member["type"] == "GeometryCollection":
        return shapely.GeometryCollection([_geometry(part) for part in member["geometries"]])
    if member["type"] in ("Point", "MultiPoint"):
        return None
    return shapely.geometry.shape({"type": member["type"], "coordinates": _flat(member["coordinates"])})


def _flat(coordinates: Any) -> Any:
    """Without heights, which some files give for only some of their points."""
    if coordinates and not isinstance(coordinates[0], list):
        return [float(coordinates[0]), float(coordinates[1])]
    return [_flat(part) for part in coordinates]

"""From outlines as files have them to valid, uniquely named fields."""

import json
import logging
import math
import re
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np
import shapely

from fieldmap.core.coordinates import to_lonlat
from fieldmap.core.errors import FieldmapError
from fieldmap.core.values import column_key, shorten
from fieldmap.fields import gcj02
from fieldmap.fields.boundaries import outline as limits
from fieldmap.fields.boundaries.mend import enclosed_by_lines, mended_polygons
from fieldmap.fields.boundaries.outline import NAME_COLUMNS, Outline
from fieldmap.fields.field import Attribute, Field

KM_PER_DEGREE = 111.2
NAME_KEYS = [column_key(name) for name in NAME_COLUMNS]
log = logging.getLogger(__name__)


def assemble_fields(outlines: list[Outline], path: Path) -> list[Field]:
    _check_size(outlines, path)
    attributes = [{str(key): _plain(value) for key, value in outline.attributes.items()} for outline in outlines]
    names = [_take_name(values) for values in attributes]
    shapes = _in_lonlat(outlines, [_take_crs(*pair) for pair in zip(outlines, attributes, strict=True)], path)
    try:
        boundaries = [mended_polygons(shape) for shape in shapes]
        # Beside polygons, an open line is a road or a ditch.
        close_open = all(boundary.is_empty for boundary in boundaries)
        boundaries = [
            enclosed_by_lines(shape, close_open) if boundary.is_empty else boundary
            for shape, boundary in zip(shapes, boundaries, strict=True)
        ]
    except FieldmapError as error:
        raise FieldmapError(f"{path}: {error}") from error
    kept = [index for index, boundary in enumerate(boundaries) if not boundary.is_empty]
    if 0 < len(kept) < len(outlines):
        log.warning("%s: left out %d features that enclose no ground.", path, len(outlines) - len(kept))
    fields = [
        Field(name, boundaries[index], attributes[index], named=bool(names[index]))
        for index, name in zip(kept, _unique([names[index] for index in kept]), strict=True)
    ]
    for field in fields:
        west, south, east, north = field.boundary.bounds
        across_km = KM_PER_DEGREE * math.hypot((east - west) * math.cos(math.radians(south)), north - south)
        if across_km > limits.WIDEST_FIELD_KM:
            raise FieldmapError(
                f"{path}: '{shorten(field.name)}' is {across_km:,.0f} km across, over the limit of "
                f"{limits.WIDEST_FIELD_KM} km. Look for a mistyped corner, or a missing coordinate system (CRS)."
            )
    return fields


def _check_size(outlines: list[Outline], path: Path) -> None:
    vertices = shapely.get_num_coordinates(np.array([outline.geometry for outline in outlines], object))
    if len(outlines) > limits.MOST_FIELDS:
        raise FieldmapError(
            f"{path} has over {limits.MOST_FIELDS:,} features, the limit. Export only the farm's fields."
        )
    if vertices.sum() > limits.MOST_VERTICES or vertices.max(initial=0) > limits.MOST_VERTICES_PER_FIELD:
        raise limits.too_many_vertices(path)


def _in_lonlat(outlines: list[Outline], systems: list[str | None], path: Path) -> list[shapely.Geometry]:
    shapes = np.array([outline.geometry or shapely.Polygon() for outline in outlines], object)
    for crs in set(systems):
        chosen = [index for index, system in enumerate(systems) if system == crs]
        points = to_lonlat(shapely.get_coordinates(shapes[chosen]), None if crs == "GCJ-02" else crs, path)
        shapes[chosen] = shapely.set_coordinates(shapes[chosen], gcj02.to_wgs84(points) if crs == "GCJ-02" else points)
    return list(shapes)


def _take_crs(outline: Outline, attributes: dict[str, Attribute]) -> str | None:
    """The file's CRS, unless an attribute says GCJ-02, which no format has a code for."""
    for key, value in attributes.items():
        if column_key(key) in ("crs", "坐标系") and column_key(value) == "gcj02":
            del attributes[key]
            return "GCJ-02"
    return outline.crs


def _take_name(attributes: dict[str, Attribute]) -> str:
    """The feature's name, or "". The column that gave it is removed."""
    keys = {key: column_key(key) for key in attributes}
    for key in sorted((key for key in keys if keys[key] in NAME_KEYS), key=lambda key: NAME_KEYS.index(keys[key])):
        value = attributes.pop(key)
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        if value is not None:
            return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", unicodedata.normalize("NFC", str(value))).split())
    return ""


def _unique(names: list[str]) -> list[str]:
    """A repeated name gets (2), (3) and so on; a missing one is "Field" and its place. Case does not tell apart."""
    given = {name.casefold() for name in names}
    used: set[str] = set()
    repeats: Counter[str] = Counter()
    result = []
    for place, name in enumerate(names, 1):
        unique = base = name or f"Field {place}"
        while unique.casefold() in used or (unique != name and unique.casefold() in given):
            repeats[base.casefold()] += 1
            unique = f"{base} ({repeats[base.casefold()] + 1})"
        used.add(unique.casefold())
        result.append(unique)
    return result


def _plain(value: object) -> Attribute:
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, str):
        # JSON can spell half of a surrogate pair, which no file can be written with.
        return value.encode(errors="replace").decode().replace("\0", "").strip() or None
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, int):
        return value if abs(value) < 2**63 else str(value)
    return None if value is None or isinstance(value, bytes) else str(value)

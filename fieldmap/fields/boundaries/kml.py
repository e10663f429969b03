"""KML from Google Earth, Ovital, QGIS and DJI missions. GDAL's own KML reader drops a placemark's attributes."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

import shapely
from defusedxml import ElementTree

from fieldmap.core.errors import FieldmapError
from fieldmap.core.text import read_text
from fieldmap.fields.boundaries.outline import MOST_MB, Outline, refuse_unparsed


def read_kml(path: Path) -> list[Outline]:
    """Links to other files and servers are not followed."""
    text = read_text(path, MOST_MB).strip()
    refuse_unparsed(path, text, ",<", per_vertex=2)
    try:
        root = ElementTree.fromstring(text)
        return [_outline(placemark) for placemark in root.iterfind(".//{*}Placemark")]
    except ParseError as error:
        raise FieldmapError(f"{path}, line {error.position[0]}: this is not valid KML. Export it again.") from error
    except (ValueError, shapely.errors.ShapelyError) as error:
        raise FieldmapError(
            f"{path} has coordinates or XML entities that cannot be read. Export it again as plain KML."
        ) from error


def _outline(placemark: Element) -> Outline:
    if placemark.find(".//{*}Placemark") is not None:
        raise ValueError("a placemark within a placemark")
    attributes: dict[str, object] = {"name": placemark.findtext("{*}name")}
    for data in placemark.iterfind(".//{*}Data"):
        attributes[data.get("name", "")] = data.findtext("{*}value")
    for data in placemark.iterfind(".//{*}SimpleData"):
        attributes[data.get("name", "")] = data.text
    parts = []
    for polygon in placemark.iterfind(".//{*}Polygon"):
        holes = [_points(ring) for ring in polygon.iterfind("{*}innerBoundaryIs/{*}LinearRing")]
        parts += [
            shapely.Polygon(_points(ring), holes) for ring in polygon.iterfind("{*}outerBoundaryIs/{*}LinearRing")
        ]
    if not parts:
        lines = [*placemark.iterfind(".//{*}LineString"), *placemark.iterfind(".//{*}LinearRing")]
        parts = [shapely.LineString(points) for points in map(_points, lines) if len(points) > 1]
    shifted = "GCJ" in placemark.findtext("{*}OvCoordType", "").upper()
    return Outline(shapely.GeometryCollection(parts), attributes, "GCJ-02" if shifted else "EPSG:4326")


def _points(element: Element) -> list[tuple[float, float]]:
    text = re.sub(r" ?, ?", ",", " ".join(element.findtext("{*}coordinates", "").split()))
    return [(float(lon), float(lat)) for lon, lat, *_ in (point.split(",") for point in text.split())]

"""What the planners' pages and map files share: templates, and shapes as SVG or KML."""

import functools
import re

import jinja2
import shapely
from markupsafe import Markup

from fieldmap.core.arrays import Points
from fieldmap.core.language import Language, translate

_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def render(package: str, template: str, language: Language = "en", /, **values: object) -> str:
    """One of the package's templates, with users' text escaped. In it, `say` translates."""

    def say(text: str, **more: object) -> str:
        return translate(text, language, **more)

    return _NOT_XML.sub(" ", _templates(package).get_template(template).render(values, language=language, say=say))


def svg_line(points: Points) -> str:
    """A path's data, from metres east and north. Its y runs south."""
    return "M" + " ".join(f"{x:.2f},{-y:.2f}" for x, y in points)


def svg_area(area: shapely.Geometry) -> str:
    return "".join(svg_line(shapely.get_coordinates(ring)) + "Z" for ring in shapely.get_rings(shapely.get_parts(area)))


def kml_area(area: shapely.Geometry) -> Markup:
    """KML's polygons, to go inside a MultiGeometry."""

    def boundary(kind: str, ring: shapely.LinearRing) -> str:
        places = " ".join(f"{lon:.8f},{lat:.8f}" for lon, lat in shapely.get_coordinates(ring))
        return f"<{kind}BoundaryIs><LinearRing><coordinates>{places}</coordinates></LinearRing></{kind}BoundaryIs>"

    def polygon(part: shapely.Polygon) -> str:
        holes = "".join(boundary("inner", hole) for hole in part.interiors)
        return f"<Polygon>{boundary('outer', part.exterior)}{holes}</Polygon>"

    return Markup("".join(map(polygon, shapely.get_parts(area))))


@functools.cache
def _templates(package: str) -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["kml_area"] = kml_area
    return templates

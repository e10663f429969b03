"""What pages and map files share: templates, and shapes as SVG or KML."""

import functools
import html
import itertools
import math
import re
from typing import Any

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


def xml_text(text: str) -> str:
    return html.escape(_NOT_XML.sub(" ", text))


def scale_bar_m(longest_m: float) -> float:
    """The longest round length that fits."""
    power = 10.0 ** math.floor(math.log10(longest_m))
    return max(step * power for step in (1, 2, 5) if step * power <= longest_m * (1 + 1e-9))


def svg_line(points: Points) -> str:
    """A path's data, from places east and north. Its y runs south."""
    return "M" + " ".join(f"{x:.2f},{-y:.2f}" for x, y in points.tolist())


def svg_area(areas: Any) -> str:
    rings = shapely.get_rings(shapely.get_parts(areas))
    return "".join(svg_line(shapely.get_coordinates(ring)) + "Z" for ring in rings)


def kml_colour(colour: str) -> str:
    """From "#rrggbb". KML writes blue first, after the opacity."""
    return colour[5:7] + colour[3:5] + colour[1:3]


def kml_shapes(geometries: Any) -> list[str]:
    """KML for each of some points, or of some areas, in longitude and latitude."""
    shapes = [""] * len(geometries)
    parts, owners = shapely.get_parts(shapely.orient_polygons(geometries), return_index=True)
    points = not shapely.get_dimensions(parts).any()
    rings, belongs = (parts, None) if points else shapely.get_rings(parts, return_index=True)
    numbers = iter(shapely.get_coordinates(rings).ravel().tolist())
    lines = (
        _coordinates(count) % tuple(itertools.islice(numbers, 2 * count))
        for count in shapely.get_num_coordinates(rings).tolist()
    )
    by_part = zip(range(len(parts)) if belongs is None else belongs.tolist(), lines, strict=True)
    for owner, (_, group) in zip(owners.tolist(), itertools.groupby(by_part, lambda pair: pair[0]), strict=True):
        outer, *holes = [line for _, line in group]
        inner = "".join([f"<innerBoundaryIs><LinearRing>{hole}</LinearRing></innerBoundaryIs>" for hole in holes])
        shapes[owner] += (
            f"<Point>{outer}</Point>"
            if points
            else f"<Polygon><outerBoundaryIs><LinearRing>{outer}</LinearRing></outerBoundaryIs>{inner}</Polygon>"
        )
    several = shapely.get_num_geometries(geometries) > 1
    return [f"<MultiGeometry>{s}</MultiGeometry>" if many else s for s, many in zip(shapes, several, strict=True)]


@functools.lru_cache(16)
def _coordinates(count: int) -> str:
    return f"<coordinates>{' '.join(['%.9f,%.9f'] * count)}</coordinates>"


@functools.cache
def _templates(package: str) -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["kml"] = lambda shape: Markup(*kml_shapes([shape]))
    templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return templates

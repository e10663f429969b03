"""KML and KMZ for Google Earth and phone map apps, coloured by each layer's first theme."""

import html
import io
import itertools
import re
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

import shapely

from fieldmap.core import themes
from fieldmap.core.figures import Row, format_figure
from fieldmap.core.layers import Layer
from fieldmap.export.job import Job
from fieldmap.export.table import Table
from fieldmap.export.wording import marks

_TYPES = {"REAL": "double", "INTEGER": "int", "BOOLEAN": "bool", "TEXT": "string", "DATE": "string"}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# The default balloon would read names and values as HTML. The description is escaped for that.
_BALLOON = "<BalloonStyle><text>$[description]</text></BalloonStyle>"


def write_kml(job: Job, tables: Sequence[Table]) -> None:
    for table in tables:
        with job.path(table.layer.name, suffix="kml").open("w", encoding="utf-8") as file:
            file.writelines(_document(job, table))


def write_kmz(job: Job, tables: Sequence[Table]) -> None:
    for table in tables:
        with (
            zipfile.ZipFile(job.path(table.layer.name, suffix="kmz"), "w", zipfile.ZIP_DEFLATED) as archive,
            io.TextIOWrapper(archive.open("doc.kml", "w"), "utf-8") as file,
        ):
            file.writelines(_document(job, table))


def _document(job: Job, table: Table) -> Iterator[str]:
    layer = table.layer
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<kml xmlns="http://www.opengis.net/kml/2.2"><Document>\n'
    yield f"<name>{_text(f'{job.title}: {job.say(layer.name)}')}</name>"
    yield f"<description>{_text(_legend(job, layer))}</description>\n"
    yield from _styles(layer)
    columns = "".join(f'<SimpleField name="{_text(c.name)}" type="{_TYPES[c.kind]}"/>' for c in layer.columns)
    # Each flight can be switched on and off. It is a Document with a schema of its own, which QGIS needs in a KMZ.
    flights = itertools.groupby(_placemarks(job, table), lambda placemark: placemark[0])
    for number, (flight, placemarks) in enumerate(flights):
        yield f"<Document><name>{_text(flight or layer.name)}</name>"
        yield f'<Schema name="{layer.name}" id="columns{number}">{columns}</Schema>\n'
        for _, heading, data, shape in placemarks:
            data = f'<ExtendedData><SchemaData schemaUrl="#columns{number}">{data}</SchemaData></ExtendedData>'
            yield f"<Placemark>{heading}{data}{shape}</Placemark>\n"
        yield "</Document>\n"
    yield "</Document></kml>\n"


def _legend(job: Job, layer: Layer) -> str:
    lines = [html.escape(job.say(layer.description))]
    for theme in layer.themes[:1]:
        lines.append(f"<b>{html.escape(themes.legend_title(theme, job.language, job.units))}</b>")
        entries = themes.legend(theme, job.language, job.units)
        lines += [f'<font color="{colour}">■</font> {html.escape(label)}' for colour, label in entries]
    if any(column.name == "measured" for column in layer.columns):
        lines.append(job.say("Paler cells are interpolated, not photographed."))
    return "<br/>".join(lines)


def _styles(layer: Layer) -> Iterator[str]:
    if not layer.themes:
        line = "<LineStyle><color>ffffffff</color><width>2</width></LineStyle>"
        yield f'<Style id="plain">{line}<PolyStyle><color>01ffffff</color></PolyStyle>{_BALLOON}</Style>\n'
        return
    for place, (colour, _) in enumerate(themes.legend(layer.themes[0])):
        for name, alpha in (("class", "ff" if layer.geometry == "Point" else "e6"), ("pale", "99")):
            tint = f"<color>{alpha}{colour[5:7]}{colour[3:5]}{colour[1:3]}</color>"
            yield (
                f'<Style id="{name}{place}"><IconStyle>{tint}<scale>0.6</scale></IconStyle>'
                "<LabelStyle><scale>0</scale></LabelStyle>"
                f"<PolyStyle>{tint}<outline>0</outline></PolyStyle>{_BALLOON}</Style>\n"
            )


def _placemarks(job: Job, table: Table) -> Iterator[tuple[str | None, str, str, str]]:
    """Each row's flight, and its placemark in three parts."""
    layer = table.layer
    openings = {name: f'<SimpleData name="{_text(name)}">' for name in table.names}
    for rows in table.batches():
        styles = ["plain"] * len(rows["geometry"])
        for theme in layer.themes[:1]:
            places = themes.classify(theme, rows[theme.column]) % (len(theme.colours) + 1)
            measured = rows.get("measured", itertools.repeat(True))
            styles = [f"{'class' if seen else 'pale'}{place}" for place, seen in zip(places, measured, strict=False)]
        shapes = _shapes(rows.pop("geometry"), layer)
        for values, style, shape in zip(zip(*rows.values(), strict=True), styles, shapes, strict=True):
            row = {name: value for name, value in zip(rows, values, strict=True) if value is not None}
            data = "".join(f"{openings[name]}{_value(value)}</SimpleData>" for name, value in row.items())
            name = row.get("photo") or row.get("field") or ""
            heading = (
                f"<name>{_text(name)}</name><description>{_text(_balloon(job, layer, row))}</description>"
                f"<styleUrl>#{style}</styleUrl>"
            )
            yield (None if layer.name == "fields" else row.get("flight")), heading, data, shape


def _balloon(job: Job, layer: Layer, row: Row) -> str:
    if layer.themes and "measured" in row:
        theme = layer.themes[0]
        figure = row.get(theme.column) if theme.categories else None
        figure = job.say(figure) if figure else format_figure(row, theme.column, theme.unit, job.language, job.units)
        lines = [row["field"], f"{job.say(theme.title)}: {figure}", *marks(row, job.language)]
    else:
        lines = [
            f"{name}: {round(value, 3) if isinstance(value, float) else value}"
            for name, value in row.items()
            if name != "budget"
        ]
    return "<br/>".join(html.escape(line).replace("$", "&#36;") for line in lines)


def _shapes(geometries: Any, layer: Layer) -> list[str]:
    shapes = [""] * len(geometries)
    parts, owners = shapely.get_parts(shapely.orient_polygons(geometries), return_index=True)
    point = layer.geometry == "Point"
    rings, polygons = (parts, range(len(parts))) if point else shapely.get_rings(parts, return_index=True)
    corners = iter([f"{lon:.9f},{lat:.9f}" for lon, lat in shapely.get_coordinates(rings).tolist()])
    lines = (" ".join(itertools.islice(corners, count)) for count in shapely.get_num_coordinates(rings))
    for part, group in itertools.groupby(zip(polygons, lines, strict=True), lambda pair: pair[0]):
        outer, *holes = (f"<coordinates>{line}</coordinates>" for _, line in group)
        inner = "".join(f"<innerBoundaryIs><LinearRing>{hole}</LinearRing></innerBoundaryIs>" for hole in holes)
        polygon = f"<Polygon><outerBoundaryIs><LinearRing>{outer}</LinearRing></outerBoundaryIs>{inner}</Polygon>"
        shapes[owners[part]] += f"<Point>{outer}</Point>" if point else polygon
    several = shapely.get_num_geometries(geometries) > 1
    return [f"<MultiGeometry>{s}</MultiGeometry>" if many else s for s, many in zip(shapes, several, strict=True)]


def _value(value: object) -> object:
    return _text(value) if isinstance(value, str) else int(value) if isinstance(value, bool) else value


def _text(text: str) -> str:
    return html.escape(_NOT_IN_XML.sub("\ufffd", text))

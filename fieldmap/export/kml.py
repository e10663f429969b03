"""KML and KMZ for Google Earth and phone map apps, coloured by each layer's first theme."""

import functools
import html
import io
import itertools
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

from fieldmap.core import themes
from fieldmap.core.documents import kml_colour, kml_shapes, xml_text
from fieldmap.core.figures import Row, format_figure
from fieldmap.core.layers import Column, Layer
from fieldmap.export.cells import legend_places
from fieldmap.export.job import Job
from fieldmap.export.table import Table
from fieldmap.export.wording import marks

_TYPES = {"REAL": "double", "INTEGER": "int", "BOOLEAN": "bool", "TEXT": "string", "DATE": "string"}
# The default balloon would read names and values as HTML. The description is escaped for that.
_BALLOON = "<BalloonStyle><text>$[description]</text></BalloonStyle>"
_text = functools.lru_cache(4096)(xml_text)  # most texts repeat from row to row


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
            tint = f"<color>{alpha}{kml_colour(colour)}</color>"
            yield (
                f'<Style id="{name}{place}"><IconStyle>{tint}<scale>0.6</scale></IconStyle>'
                "<LabelStyle><scale>0</scale></LabelStyle>"
                f"<PolyStyle>{tint}<outline>0</outline></PolyStyle>{_BALLOON}</Style>\n"
            )


def _placemarks(job: Job, table: Table) -> Iterator[tuple[str | None, str, str, str]]:
    """Each row's flight, and its placemark in three parts."""
    layer = table.layer
    for rows in table.batches():
        shapes = kml_shapes(rows.pop("geometry"))
        styles = ["plain"] * len(shapes)
        for theme in layer.themes[:1]:
            places = legend_places(theme, rows[theme.column])
            measured = rows.get("measured", itertools.repeat(True))
            styles = [f"{'class' if seen else 'pale'}{at}" for at, seen in zip(places.tolist(), measured, strict=False)]
        data = map("".join, zip(*(_data(column, rows[column.name]) for column in layer.columns), strict=True))
        for values, style, own, shape in zip(zip(*rows.values(), strict=True), styles, data, shapes, strict=True):
            row = dict(zip(rows, values, strict=True))
            name, balloon = _text(row.get("photo") or row.get("field") or ""), _balloon(job, layer, row)
            heading = f"<name>{name}</name><description>{balloon}</description><styleUrl>#{style}</styleUrl>"
            yield (None if layer.name == "fields" else row.get("flight")), heading, own, shape


def _data(column: Column, values: list[Any]) -> list[str]:
    opening = f'<SimpleData name="{_text(column.name)}">'
    shown: Any = {"TEXT": _text, "DATE": _text, "BOOLEAN": int}.get(column.kind, str)
    return ["" if value is None else f"{opening}{shown(value)}</SimpleData>" for value in values]


def _balloon(job: Job, layer: Layer, row: Row) -> str:
    if layer.themes and row.get("measured") is not None:
        theme = layer.themes[0]
        figure = row.get(theme.column) if theme.categories else None
        figure = job.say(figure) if figure else format_figure(row, theme.column, theme.unit, job.language, job.units)
        lines = [row["field"], f"{job.say(theme.title)}: {figure}", *marks(row, job.language)]
    else:
        lines = [
            f"{name}: {round(value, 3) if isinstance(value, float) else value}"
            for name, value in row.items()
            if value is not None and name != "budget"
        ]
    return "&lt;br/&gt;".join(map(_balloon_line, lines))


@functools.lru_cache(4096)
def _balloon_line(line: str) -> str:
    return xml_text(html.escape(line).replace("$", "&#36;"))

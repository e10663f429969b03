"""QGIS styles, kept in the GeoPackage so that each layer opens in the dashboard's colours."""

import itertools
import sqlite3
import uuid
from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement, tostring

from fieldmap.core.layers import MEASURED, Layer, Theme
from fieldmap.core.themes import INTERPOLATED_LABEL, legend, legend_title

_STYLES = (
    "id INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, f_table_catalog TEXT(256), f_table_schema TEXT(256),"
    " f_table_name TEXT(256), f_geometry_column TEXT(256), styleName TEXT(30), styleQML TEXT, styleSLD TEXT,"
    " useAsDefault BOOLEAN, description TEXT, owner TEXT(30), ui TEXT(30),"
    " update_time DATETIME DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))"
)
_OUTLINES = {"fields": ("#000000", 0.6), "field_summary": ("#000000", 0.4), "left_out": ("#d55e00", 0.4)}
"""Colour and width in millimetres. Other layers with no theme get a faint line."""
_HATCH = {"angle": "45", "distance": "2", "distance_unit": "MM"}


def add_styles(connection: sqlite3.Connection, layer: Layer) -> None:
    """A style for each theme, the first as the default. A layer with none is outlined, so that it hides nothing."""
    if layer.geometry is None:
        return
    connection.execute(f"CREATE TABLE IF NOT EXISTS layer_styles ({_STYLES})")
    connection.execute(
        "INSERT OR IGNORE INTO gpkg_contents (table_name, data_type, identifier, description, srs_id)"
        " VALUES ('layer_styles', 'attributes', 'layer_styles', 'QGIS styles', 0)"
    )
    styles = [(theme.column, legend_title(theme), _themed(layer, theme)) for theme in layer.themes]
    for place, (name, title, style) in enumerate(styles or [("outline", "Outline", _outlined(layer))]):
        connection.execute(
            "INSERT INTO layer_styles (f_table_catalog, f_table_schema, f_table_name, f_geometry_column, styleName,"
            " styleQML, styleSLD, useAsDefault, description, owner) VALUES ('', '', ?, 'geom', ?, ?, '', ?, ?, '')",
            [layer.name, name[:30], tostring(style, "unicode"), place == 0, title],
        )


def _themed(layer: Layer, theme: Theme) -> Element:
    """Rules rather than QGIS's graduated classes, which would leave cells with no value undrawn."""
    style = Element("qgis", version="3.16.0", styleCategories="Symbology")
    renderer = SubElement(style, "renderer-v2", type="RuleRenderer")
    rules, symbols = SubElement(renderer, "rules", key=_key()), SubElement(renderer, "symbols")
    heading = SubElement(rules, "rule", key=_key(), label=legend_title(theme))

    def rule(parent: Element, test: str, label: str) -> str:
        symbol = str(len(symbols))
        SubElement(parent, "rule", key=_key(), filter=test, label=label, symbol=symbol)
        return symbol

    for test, (colour, label) in zip(_tests(theme), legend(theme), strict=True):
        name = rule(heading, test, label)
        if layer.geometry == "Point":
            _symbol(symbols, name, "marker", "SimpleMarker", {"color": colour, "size": "1.8", "outline_color": "#333"})
        else:
            hairline = {"outline_color": colour, "outline_width": "0"}  # hides the seams between cells
            _symbol(symbols, name, "fill", "SimpleFill", {"color": colour} | hairline)
    if MEASURED in layer.columns:
        name = rule(rules, f'NOT "{MEASURED.name}"', INTERPOLATED_LABEL)
        hatch = _symbol(symbols, name, "fill", "LinePatternFill", _HATCH)
        _symbol(hatch, f"@{name}@0", "line", "SimpleLine", {"line_color": "255,255,255,170", "line_width": "0.2"})
    return style


def _tests(theme: Theme) -> list[str]:
    """An expression for each entry of the legend."""
    column = f'"{theme.column}"'
    if theme.categories:
        return [*(f"{column} = '{category}'" for category in theme.categories), "ELSE"]
    between = (f"{column} > {low} AND {column} <= {high}" for low, high in itertools.pairwise(theme.breaks))
    return [f"{column} <= {theme.breaks[0]}", *between, f"{column} > {theme.breaks[-1]}", "ELSE"]


def _outlined(layer: Layer) -> Element:
    named = layer.name == "fields"
    style = Element("qgis", version="3.16.0", styleCategories="Symbology|Labeling", labelsEnabled=str(int(named)))
    symbols = SubElement(SubElement(style, "renderer-v2", type="singleSymbol"), "symbols")
    colour, width_mm = _OUTLINES.get(layer.name, ("128,128,128,110", 0.1))
    if layer.geometry == "Point":
        _symbol(symbols, "0", "marker", "SimpleMarker", {"color": colour})
    else:
        outline = {"style": "no", "outline_color": colour, "outline_width": str(width_mm)}
        _symbol(symbols, "0", "fill", "SimpleFill", outline)
    if named:
        settings = SubElement(SubElement(style, "labeling", type="simple"), "settings")
        text = SubElement(settings, "text-style", fieldName="field", fontSize="10", textColor="0,0,0,255")
        SubElement(text, "text-buffer", bufferDraw="1", bufferSize="0.8", bufferColor="255,255,255,255")
    return style


def _symbol(parent: Element, name: str, shape: str, kind: str, properties: Mapping[str, str]) -> Element:
    """Adds a symbol of one layer, and returns that layer."""
    layer = SubElement(SubElement(parent, "symbol", name=name, type=shape, alpha="1"), "layer", {"class": kind})
    options = SubElement(layer, "Option", type="Map")
    for key, value in properties.items():
        SubElement(options, "Option", name=key, type="QString", value=value)
    return layer


def _key() -> str:
    return f"{{{uuid.uuid4()}}}"

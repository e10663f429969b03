"""The map. A page describes a `Scene`; `static/map.js` changes only what differs, so the view never jumps."""

import base64
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlencode

import folium
import shapely
import streamlit as st
from folium.template import Template

from fieldmap.core import themes
from fieldmap.core.layers import MEASURED, Layer, Theme
from fieldmap.dashboard.basemaps import BASEMAPS
from fieldmap.dashboard.farm import Farm
from fieldmap.dashboard.parts.words import html, locale, t
from fieldmap.dashboard.tiles.tile import DEEPEST_ZOOM

INK = "#1d2a22"
Event = dict[str, Any]
"""A click's `lon`, `lat`, `pixel_m` and the `id` of the shape under it, or the corners that were `drawn`."""


@dataclass
class Scene:
    around: Sequence[shapely.Geometry]
    """The map moves to these when they change."""
    drawing: bool = False
    tiles: list[dict[str, Any]] = field(default_factory=list)
    shapes: list[dict[str, Any]] = field(default_factory=list)

    def add_tiles(self, name: str, farm: Farm, least_zoom: int = 0, /, **asked: object) -> None:
        url = f"/fieldmap/tiles/{name}/{{z}}/{{x}}/{{y}}.png?{urlencode(asked | {'version': farm.version})}"
        self.tiles.append({"url": url, "minZoom": least_zoom, "className": f"fm-{name}"})

    def add(self, geometry: shapely.Geometry | None, label: str = "", **style: Any) -> None:
        """`style` holds Leaflet's path options, and any of `id`, `tag` (text on the shape) and `fillBelowZoom`."""
        if geometry is not None and not geometry.is_empty:
            properties = {"label": label, "color": INK, "weight": 1.5, "fillOpacity": 0} | style
            if style.get("tag"):  # Leaflet's own middle is far off for shapes of a few metres
                properties["tagAt"] = geometry.point_on_surface().coords[0][::-1]
            rounded = shapely.transform(geometry, lambda lonlat: lonlat.round(8))
            self.shapes.append({"type": "Feature", "geometry": rounded.__geo_interface__, "properties": properties})


class _Show(folium.MacroElement):
    """In base 64, because folium and streamlit-folium both rewrite the text of a script."""

    _template = Template("{% macro script(this, kwargs) %}fieldmap.show(map_div, '{{ this.scene }}');{% endmacro %}")

    def __init__(self, scene: dict[str, Any]) -> None:
        super().__init__()
        self.scene = base64.b64encode(json.dumps(scene).encode()).decode()


def show_map(scene: Scene, key: str, on_event: Callable[[Event], None] | None = None) -> None:
    """Only a click or a finished drawing comes back. Panning and zooming stay in the browser."""
    from streamlit_folium import st_folium  # it registers its files only if imported while a page is being drawn

    base = folium.Map(tiles=None, zoom_control=False, zoom_snap=0.25, prefer_canvas=True)
    base.options["maxZoom"] = DEEPEST_ZOOM
    base.glyphicons_css = ""  # it names a font on the web
    base.default_js = [("leaflet", "/fieldmap/leaflet/leaflet.js"), ("fieldmap", "/fieldmap/static/map.js")]
    base.default_css = [("leaflet", "/fieldmap/leaflet/leaflet.css"), ("fieldmap", "/fieldmap/static/map.css")]
    around = [geometry for geometry in scene.around if geometry is not None and not geometry.is_empty]
    described = {
        "bounds": shapely.total_bounds(around).round(6).tolist() if around else None,
        "tiles": [*_basemap(), *scene.tiles],
        "shapes": scene.shapes,
        "drawing": scene.drawing,
        "clickable": on_event is not None,
        "words": {
            "finish": t("Finish"),
            "undo": t("Undo"),
            "fit": t("Show everything"),
            "in": t("Zoom in"),
            "out": t("Zoom out"),
        },
    }
    group = folium.FeatureGroup()
    _Show(described).add_to(group)

    def changed() -> None:
        if on_event and (event := st.session_state[key].get("event")):
            on_event(event)

    st_folium(base, key, 540, None, returned_objects=[], feature_group_to_add=group, on_change=changed)


def show_legend(theme: Theme, layer: Layer | None = None) -> None:
    html(
        "legend",
        title=themes.legend_title(theme, *locale()),
        entries=themes.legend(theme, *locale())[: -1 if layer and layer.geometry == "Point" else None],
        round=layer and layer.geometry == "Point",
        hatched=layer and MEASURED in layer.columns and themes.INTERPOLATED_LABEL,
    )


def _basemap() -> list[dict[str, Any]]:
    basemap = BASEMAPS.get(st.session_state.get("basemap", ""))
    key = st.session_state.get("basemap_key", "").strip()
    if basemap is None or (basemap.needs_key and not key):
        return []
    url = basemap.url.replace("{key}", quote(key, safe=""))
    return [{"url": url, "attribution": basemap.attribution, "maxNativeZoom": basemap.deepest_zoom}]

"""Online basemaps. None is asked for until the user chooses it."""

from dataclasses import dataclass
from urllib.parse import urlsplit


@dataclass(frozen=True)
class Basemap:
    url: str
    attribution: str
    deepest_zoom: int

    @property
    def origin(self) -> str:
        return f"https://{urlsplit(self.url).netloc}"

    @property
    def needs_key(self) -> bool:
        return "{key}" in self.url


BASEMAPS = {
    "OpenStreetMap": Basemap("https://tile.openstreetmap.org/{z}/{x}/{y}.png", "© OpenStreetMap contributors", 19),
    "Esri satellite": Basemap(
        "https://server.arcgisonline.com/ArcGIS/rest/services/World_Imagery/MapServer/tile/{z}/{y}/{x}",
        "© Esri, Maxar, Earthstar Geographics",
        18,
    ),
    # It is in CGCS2000, so it has none of the GCJ-02 shift of other Chinese maps.
    "Tianditu satellite": Basemap(
        "https://t0.tianditu.gov.cn/img_w/wmts?SERVICE=WMTS&REQUEST=GetTile&VERSION=1.0.0&LAYER=img&STYLE=default"
        "&TILEMATRIXSET=w&FORMAT=tiles&TILEMATRIX={z}&TILEROW={y}&TILECOL={x}&tk={key}",
        "© 天地图",
        18,
    ),
}

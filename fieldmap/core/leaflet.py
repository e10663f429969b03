"""Leaflet from its Python package, so that no map needs the network."""

from pathlib import Path

from xstatic.pkg import leaflet

FOLDER = Path(leaflet.BASE_DIR)
"""Holds `leaflet.js`, `leaflet.css` and `images/`."""


def script() -> str:
    """For a `<script>` element."""
    return (FOLDER / "leaflet.js").read_text("utf-8").partition("//# sourceMappingURL")[0]


def stylesheet() -> str:
    """For a `<style>` element. The default marker and the collapsed layer control need `images/` too."""
    return (FOLDER / "leaflet.css").read_text("utf-8")

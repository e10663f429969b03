"""The extension officer's question: how do I get this into my own programs and reports?"""

import functools
from collections.abc import Callable
from pathlib import Path

import streamlit as st

from fieldmap.dashboard.farm import Farm
from fieldmap.dashboard.parts.choices import choose, nothing_yet
from fieldmap.dashboard.parts.downloads import offer
from fieldmap.dashboard.parts.words import language, locale, t, write
from fieldmap.dashboard.site import Site
from fieldmap.export.export import FORMATS, export
from fieldmap.export.rollup import roll_up
from fieldmap.export.selection import Selection
from fieldmap.store.opening import reading

SYSTEMS = {
    "": "The format's usual one",
    "EPSG:4326": "WGS 84, longitude and latitude",
    "cgcs2000": "CGCS2000, longitude and latitude",
    "cgcs2000-gk": "CGCS2000, 3° Gauss-Krüger zone",
    "utm": "WGS 84, UTM zone",
    "other": "Another, by its EPSG code",
}


def show(farm: Farm) -> None:
    if not farm.fields:
        return nothing_yet(t("There is nothing to export yet. Start a survey to get results."))
    write(t("Take the results with you"), "title")
    with reading(farm.path) as store:
        layers = [layer.name for layer in Selection(store).layers]
    left, right = st.columns(2, border=True)
    with left:
        write(t("1. Choose what"), "heading")
        fields = _several(t("Fields"), [stored.field.name for stored in farm.fields])
        flights = _several(t("Flights"), [row["flight"] for row in farm.flights])
        layers = _several(t("Layers"), layers, t)
    with right:
        write(t("2. Choose how"), "heading")
        format = choose(t("Format"), {name: t(text) for name, text in FORMATS.items()}, "format")
        crs = choose(t("Coordinate system (CRS)"), {name: t(text) for name, text in SYSTEMS.items()}, "crs")
        if crs == "other":
            crs = f"EPSG:{st.number_input(t('EPSG code'), 1024, 32767, 4548)}"
        write(t("Intervals, and the marks for interpolated and unverified figures, go with the data."), "hint")
    chosen = {"flights": flights, "fields": fields, "layers": layers, "crs": crs or None, "units": locale()[1]}
    work = functools.partial(export, farm.path, format, language=language(), **chosen)  # type: ignore[arg-type]
    offer(t("Make the files"), work, f"{farm.path.stem}-{format}", (farm.version, format, language(), chosen))
    _township(farm, crs or None)


def _township(farm: Farm, crs: str | None) -> None:
    site: Site = st.session_state["site"]
    found = (path for folder in site.folders for pattern in ("*.gpkg", "*/*.gpkg") for path in folder.glob(pattern))
    others = sorted({path for path in found if site.holds(path) and path.resolve() != farm.path})
    with st.expander(t("Several farms in one table")):
        write(t("Copy the other farms' GeoPackages into the data folder. Each field counts once a season."), "hint")
        stores: list[Path] = st.multiselect(t("Other farms"), others, placeholder=t("Choose…"), select_all=False)
        if stores:
            work = functools.partial(roll_up, [farm.path, *stores], crs=crs, language=language())
            offer(t("Roll them up"), work, "farms", (farm.version, stores, crs, language()))


def _several(label: str, options: list[str], name: Callable[[str], str] = str) -> list[str]:
    return st.multiselect(label, options, format_func=name, placeholder=t("All"), select_all=False)

"""What surrounds every page: the navigation and this browser's preferences."""

import functools
import importlib

import streamlit as st

from fieldmap.core.figures import usual_units
from fieldmap.dashboard.basemaps import BASEMAPS
from fieldmap.dashboard.farm import open_farm
from fieldmap.dashboard.parts.choices import choose, switch
from fieldmap.dashboard.parts.words import explaining, t, write
from fieldmap.dashboard.site import STATIC, Site

PAGES = {
    "farm": ("Farm", "map"),
    "field": ("Field", "grid_on"),
    "compare": ("Compare", "compare_arrows"),
    "review": ("Review", "fact_check"),
    "replant": ("Replanting", "groups"),
    "export": ("Export", "download"),
    "fields": ("Edit fields", "edit"),
    "plan": ("Plan a flight", "route"),
    "survey": ("New survey", "add_circle"),
}
"""Each page's module and address, with its title and icon."""
LANGUAGES = {"en": "English", "zh": "简体中文"}


def show(site: Site) -> None:
    state = st.session_state
    if "site" not in state:
        asked = st.query_params.get("language") or (st.context.locale or "")[:2]
        state.update(site=site, language=asked if asked in LANGUAGES else "en")
        if st.query_params.get("field", "").isdecimal():
            state["field_id"] = int(st.query_params["field"][:9])
        units = st.query_params.get("units")
        state["units"] = units if units in ("ha", "mu") else usual_units(state["language"])
    st.set_page_config("fieldmap", str(STATIC / "icon.svg"), "wide", "collapsed")
    st.logo(str(STATIC / "icon.svg"))
    st.html(STATIC / "page.css")
    pages = {
        name: st.Page(
            functools.partial(_page, name, site),
            title=t(title),
            icon=f":material/{icon}:",
            url_path=name,
            default=name == "farm",
        )
        for name, (title, icon) in PAGES.items()
    }
    current = st.navigation(list(pages.values()), position="top")
    if (wanted := state.pop("next_page", None)) and pages[wanted].url_path != current.url_path:
        st.switch_page(pages[wanted])
    # In the address, so that a reload or a bookmark keeps them.
    kept = {"language": state["language"], "units": state["units"], "field": state.get("field_id")}
    kept = {name: str(value) for name, value in kept.items() if value}
    if st.query_params.to_dict() != kept:
        st.query_params.from_dict(kept)
    _preferences()
    # On a phone Streamlit puts the pages in a drawer, which stays open over the page. The style sheet shows these.
    with st.container(key="phone_pages", horizontal=True, gap="xxsmall"):
        for page in pages.values():
            st.page_link(page)
    current.run()


def _page(name: str, site: Site) -> None:
    notice = st.empty()  # always there, so that a notice does not rebuild the map below it
    if "done" in st.session_state:
        with notice:
            write(st.session_state.pop("done"), "toast")
    with explaining():
        importlib.import_module(f"{__package__}.{name}").show(open_farm(site.store))


def _preferences() -> None:
    with st.container(key="preferences"), st.popover(t("Language and map"), icon=":material/translate:"):
        switch("Language · 语言", LANGUAGES, "language", shown=True)
        switch(t("Units"), {"ha": t("t/ha"), "mu": t("kg/mu")}, "units", shown=True)
        basemaps = {"": t("None (offline)")} | {name: t(name) for name in BASEMAPS}
        basemap = choose(t("Online basemap"), basemaps, "basemap")
        if basemap and BASEMAPS[basemap].needs_key:
            st.text_input(t("Your Tianditu key (tk)"), key="basemap_key", persist_state="session")
        write(t("An online basemap tells its provider which ground you are looking at. Nothing else is sent."), "hint")

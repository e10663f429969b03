"""The manager's first question: how is each field doing?"""

import streamlit as st

from fieldmap import crops
from fieldmap.dashboard import jobs
from fieldmap.dashboard.farm import Farm
from fieldmap.dashboard.parts.choices import choose_season, go_to
from fieldmap.dashboard.parts.figures import show_cards, show_certainty
from fieldmap.dashboard.parts.overview import overview_map, overview_table
from fieldmap.dashboard.parts.words import t, title_bar, write
from fieldmap.export.wording import OVERLAPPING
from fieldmap.store.totals import totals


def show(farm: Farm) -> None:
    if not farm.results:
        return _welcome(farm)
    with title_bar(t("How is each field doing?")):
        crop, year = choose_season(farm)
    results = farm.season(crop, year)
    total = totals(results, crops.summary_of(crop))
    with st.container():
        if total["fields"]:
            show_cards(total, crop)
            show_certainty(total, crop)
        if left_out := len(results) - total["fields"] - len(total["overlapping"]):
            write(t("Fields with no whole-field figure, left out of these totals: {count}.", count=left_out), "warning")
        if total["overlapping"]:
            write(t(OVERLAPPING, fields=", ".join(total["overlapping"])), "warning")
    overview_map(farm, results, "farm_map")
    overview_table(results, "farm_table")


def _welcome(farm: Farm) -> None:
    write(t("Welcome to fieldmap"), "title")
    write(t("There are no results yet. Two steps lead to your first map."))
    first, second = st.columns(2, border=True)
    with first:
        write(t("1. Add your fields"), "heading")
        write(t("Upload a boundary file, or draw them. Without fields, the whole flown area is mapped."))
        st.button(t("Add fields"), on_click=go_to, args=["fields"], type="secondary" if farm.fields else "primary")
    with second:
        write(t("2. Analyse a flight"), "heading")
        write(t("Pick the folder of drone photos, check it, and start. It all happens on this computer."))
        st.button(t("Start a survey"), on_click=go_to, args=["survey"], type="primary" if farm.fields else "secondary")
    if not farm.fields and st.button(t("Or try it with simulated sample fields"), type="tertiary"):
        jobs.start(farm.path, jobs.Job(None))
        go_to("survey")
        st.rerun()

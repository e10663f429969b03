"""The planner's questions: which paddies fail the limits, and who goes where tomorrow?"""

import datetime
from dataclasses import replace
from typing import Any

import streamlit as st

from fieldmap.core.figures import Row
from fieldmap.dashboard.farm import Farm
from fieldmap.dashboard.parts.choices import EARLIEST_DATE, go_to, nothing_yet, switch
from fieldmap.dashboard.parts.figures import Card, headline
from fieldmap.dashboard.parts.overview import overview_map, overview_table
from fieldmap.dashboard.parts.schedule import show_schedule
from fieldmap.dashboard.parts.words import done, explaining, html, language, t, write
from fieldmap.planning.replant import NUMBERS, Settings, last_settings, make_plan, read_plan

CROP = "rice"
USUAL = ("crews", "people", "hours_per_day", "hills_per_hour", "trays", "days")
"""The settings that are shown without being asked for."""


def show(farm: Farm) -> None:
    season = next((season for season in farm.seasons if season[0] == CROP), None)
    if season is None:
        return nothing_yet(
            t("Replanting is planned from a rice survey. Fly the paddies a few days after transplanting.")
        )
    results = farm.season(*season)
    write(t("Which fields fail, and who goes where?"), "title")
    steps = {"limits": t("1. Limits"), "crews": t("2. Crews"), "schedule": t("3. Schedule")}
    step = switch(t("Step"), steps, "step")
    if step == "limits":
        _limits(farm, results)
    elif step == "crews":
        _crews(farm, results)
    elif plan := read_plan(farm.path):
        show_schedule(farm, plan)
    else:
        write(t("There is no plan yet. Say what crews you have, and it is made in seconds."), "note")
        st.button(t("Set the crews"), on_click=go_to, args=["replant"], kwargs={"step": "crews"}, type="primary")


def _limits(farm: Farm, results: list[Row]) -> None:
    cards = []
    for figure in headline(CROP):
        verdicts = [figure.verdict(row) for row in results]
        unsure = len(verdicts) - verdicts.count("over") - verdicts.count("within")
        below = t("{within} within, {unsure} not certain", within=verdicts.count("within"), unsure=unsure)
        value = f"{verdicts.count('over')} / {len(results)}"
        cards.append(Card(t(figure.title), value, t("fields over the limit"), below))
    html("cards", cards=cards)
    worst_first = sorted(results, key=lambda row: -sum(one.verdict(row) == "over" for one in headline(CROP)))
    overview_table(worst_first, "limits_table")
    overview_map(farm, results, "limits_map", cells=True)
    write(
        t("Zoom in to see single hills. Change a field's limits on its own page, or all of them under Edit fields."),
        "hint",
    )


def _crews(farm: Farm, results: list[Row]) -> None:
    last, today = last_settings(farm.path).lasting(), datetime.date.today()
    dates: dict[str, Any] = {"min_value": EARLIEST_DATE, "format": "YYYY-MM-DD", "width": 230}
    with st.form("crews"):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            given: dict[str, Any] = {name: _number(name, last) for name in USUAL}
            given["start"] = st.date_input(t("First working day, if not today"), None, **dates)
            given["transplanted"] = st.date_input(t("Transplanted, if the same for all"), None, **dates)
        names = [row["field"] for row in results]
        given["fields"] = tuple(st.multiselect(t("Fields"), names, placeholder=t("All"), select_all=False))
        given["machine"] = st.checkbox(t("A transplanter can come back for the worst ground"), last.machine)
        with st.expander(t("More options")):
            with st.container(horizontal=True, vertical_alignment="bottom"):
                given |= {name: _number(name, last) for name in NUMBERS if name not in USUAL}
            days = [today + datetime.timedelta(days) for days in range(31)]
            off = st.multiselect(t("Days off"), days, placeholder=t("Choose…"), select_all=False)
        if st.form_submit_button(t("Make the plan"), type="primary"):
            with explaining(), st.spinner(t("Working…")):
                make_plan(farm.path, replace(last, days_off=tuple(off), **given), language())
                st.session_state["step"] = "schedule"
                done(t("The plan is made."))


def _number(name: str, last: Settings) -> float | None:
    title, low, high = NUMBERS[name]
    optional, key = getattr(Settings(), name) is None, f"replant {name}"
    value = getattr(last, name)
    st.session_state.setdefault(key, None if value is None else float(value))
    options: dict[str, Any] = {"placeholder": t("No limit"), "value": None} if optional else {}
    return st.number_input(t(title), float(low), float(high), step=1.0, format="%g", key=key, width=230, **options)

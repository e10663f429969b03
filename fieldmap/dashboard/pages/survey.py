"""From a folder of photos to results: pick it, check it, and run."""

from pathlib import Path
from typing import Any

import streamlit as st

from fieldmap.dashboard import jobs
from fieldmap.dashboard.farm import Farm
from fieldmap.dashboard.parts.choices import EARLIEST_DATE, choose, go_to, switch
from fieldmap.dashboard.parts.files import pick_imagery, progress_bar, show_progress
from fieldmap.dashboard.parts.flights import show_inspection, show_stored_flight
from fieldmap.dashboard.parts.words import crop_names, done, explaining, said, t, write
from fieldmap.survey import edits
from fieldmap.survey.inspect import inspect
from fieldmap.survey.request import FRAME_LIMITS_M
from fieldmap.survey.targets import FLOWN_AREA

OWN = "own"


def show(farm: Farm) -> None:
    write(t("New survey"), "title")
    job = jobs.current(farm.path)
    if job and job.state == "running":
        return _running(farm.path)
    with st.container():
        if job:
            _outcome(farm, job)
    with explaining():
        _new(farm)
    if farm.flights:
        st.divider()
        _flights(farm)


def _new(farm: Farm) -> None:
    first, second = st.columns(2, border=True)
    with first:
        write(t("1. Pick the photos"), "heading")
        imagery = pick_imagery("imagery")
    with second:
        write(t("2. Say what grows there"), "heading")
        named = crop_names()
        named |= {OWN: t("Each field's own")} if farm.settings else {}
        # No default: photos counted as the wrong crop would still give figures.
        chosen = st.segmented_control(
            t("Crop"), named, format_func=named.__getitem__, label_visibility="collapsed", wrap=True
        )
        crop = None if chosen == OWN else chosen
        options = _options(crop)
    framed = "frame_m" in options  # the frame gives the scale, so there is no flight to check
    ready = imagery and chosen and (not framed or options["frame_m"])
    with st.container(horizontal=True):
        checking = st.button(t("Check the flight"), icon=":material/fact_check:", disabled=not ready or framed)
        starting = st.button(t("Start the analysis"), icon=":material/play_arrow:", type="primary", disabled=not ready)
    if imagery is None or chosen is None:
        return write(t("Pick the photos and the crop to go on."), "hint")
    if starting:
        jobs.start(farm.path, jobs.Job(str(imagery), options))
        st.session_state.pop("inspection", None)
        st.rerun()
    canopy_m = options.get("canopy_m")
    asked = (imagery, crop, canopy_m, farm.version)
    with st.container():
        if checking:
            fields = [stored.field for stored in farm.fields if not stored.field.name.startswith(FLOWN_AREA)]
            with progress_bar() as progress:
                found = inspect(imagery, crop=crop, fields=fields, canopy_m=canopy_m, progress=progress)
            st.session_state["inspection"] = asked, found
    checked, found = st.session_state.get("inspection", (None, None))
    if checked == asked:
        show_inspection(farm, found)


def _options(crop: str | None) -> dict[str, Any]:
    """The arguments of `run` that can be chosen here."""
    options: dict[str, Any] = {"crop": crop}
    if crop == "wheat":
        models = {"default": t("Fast"), "accurate": t("More accurate, much slower")}
        options["model"] = switch(t("Counting"), models, "ear_model", shown=True)
        if st.checkbox(t("Each photo shows a square sampling frame")):
            low, high = map(float, FRAME_LIMITS_M)
            options["frame_m"] = st.number_input(t("Inner side of the frame (m)"), low, high, None, 0.05)
    with st.expander(t("More options")):
        flight = st.text_input(t("Name of the flight"), placeholder=t("By default the date and the folder"))
        date = st.date_input(t("Day flown, if the files do not say"), None, EARLIEST_DATE, format="YYYY-MM-DD")
        options |= {"flight": flight.strip() or None, "date": date and str(date)}
        if "frame_m" not in options:
            options["canopy_m"] = st.number_input(t("Height of the crop (m)"), 0.0, 5.0, None, 0.05)
        options["margin_m"] = st.number_input(t("Margin to leave out inside each boundary (m)"), 0.0, 100.0, 0.0, 0.5)
        options["cell_m"] = st.number_input(
            t("Cell size (m)"), 0.25, 1000.0, None, 1.0, placeholder=t("By default it suits the field")
        )
    return options


@st.fragment(run_every=1)
def _running(store: Path) -> None:
    job = jobs.current(store)
    if job is None or job.state != "running":
        st.rerun()
    write(t("Analysing {path}", path=job.imagery) if job.imagery else t("Analysing the sample flights"), "heading")
    show_progress(job.stage, job.done, job.total)
    write(t("You can close this tab. The analysis goes on, and this page shows it when you come back."), "hint")
    st.button(t("Cancel"), on_click=jobs.cancel, args=[store], icon=":material/stop:")


def _outcome(farm: Farm, job: jobs.Job) -> None:
    def see(crop: str, year: str) -> None:
        jobs.dismiss(farm.path)
        go_to("farm", season=(crop, year))

    if job.state == "done":
        write(t("Finished '{name}'.", name=job.outcome), "done")
    elif job.state == "cancelled":
        write(t("Cancelled. Start it again to go on from the photos that were done."), "warning")
    else:
        write(said(job.outcome), "error")
    with st.container(horizontal=True):
        if result := next((row for row in farm.results if row["flight"] == job.outcome), None):
            st.button(t("See the results"), on_click=see, args=[result["crop"], result["season"]], type="primary")
        st.button(t("Close"), on_click=jobs.dismiss, args=[farm.path], type="tertiary")


def _flights(farm: Farm) -> None:
    write(t("Flights so far"), "heading")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        flight = choose(t("Flight"), {row["flight"]: row["flight"] for row in farm.flights}, "flight", width=320)
        with st.popover(t("Remove this flight")):
            write(t("Its results are deleted. Your photos, fields and settings stay."))
            removing = st.button(t("Yes, remove it"), f"remove {flight}", type="primary")
    if removing:
        edits.remove_flight(farm.path, flight)
        done(t("Removed '{name}'.", name=flight))
    show_stored_flight(farm, flight)

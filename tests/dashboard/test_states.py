"""Every page, drawn without a browser on stores that lack something."""

import pytest
from streamlit.testing.v1 import AppTest

from fieldmap.dashboard.farm import open_farm
from fieldmap.dashboard.pages.shell import PAGES
from fieldmap.dashboard.site import Site
from fieldmap.store.opening import writing
from fieldmap.survey import edits
from fieldmap.survey.derive import derive


def absent(store):
    store.unlink()


def no_flights(store):
    for flight in open_farm(store).flights:
        edits.remove_flight(store, flight["flight"])


def all_left_out(store):
    for row in open_farm(store).results:
        edits.leave_out(store, row["geometry"].buffer(1e-5), row["crop"], row["season"])


def undated(store):
    flights = open_farm(store).flights
    with writing(store) as opened:
        opened.update("flights", {"date": None})
        for flight in flights:
            derive(opened, flight["flight"])


def draw(page):
    import importlib

    import streamlit as st

    from fieldmap.dashboard.farm import open_farm

    importlib.import_module(f"fieldmap.dashboard.pages.{page}").show(open_farm(st.session_state["site"].store))


def faults_of(page, store, **chosen):
    app = AppTest.from_function(draw, args=[page], default_timeout=90)
    for name, value in {"site": Site.of(store), "language": "en", "units": "ha", **chosen}.items():
        app.session_state[name] = value
    return [(page, error.message, error.stack_trace) for error in app.run().exception]


@pytest.mark.parametrize("spoil", [absent, no_flights, all_left_out, undated])
def test_no_page_breaks(store, spoil):
    spoil(store)
    latest = {row["crop"]: row for row in open_farm(store).results}
    for chosen in [{"season": (crop, "2026"), "field_id": row["field_id"]} for crop, row in latest.items()] or [{}]:
        assert [fault for page in PAGES for fault in faults_of(page, store, **chosen)] == [], chosen

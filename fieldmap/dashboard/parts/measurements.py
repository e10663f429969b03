"""Entering what was measured on the ground, and setting it aside again."""

from typing import Any

import streamlit as st

from fieldmap.core.figures import Row
from fieldmap.dashboard.farm import Farm
from fieldmap.dashboard.parts.choices import choose, switch
from fieldmap.dashboard.parts.files import saved, upload
from fieldmap.dashboard.parts.words import changes, done, explaining, t, write
from fieldmap.store.entries import same_variety
from fieldmap.survey.calibrate import calibrate, list_measurements, undo
from fieldmap.survey.measurements import AMOUNTS, ZONES, Kind, Measurement, read_measurements

CROP = "wheat"
KINDS: dict[Kind, tuple[str, str]] = {
    "quadrat": ("Quadrat count", "Count every ear in a frame, hidden ones too. It takes three quadrats or more."),
    "grain": ("Threshed grain", "Thresh about 100 ears and weigh the grain. This overrules the ear mass that was set."),
    "harvest": ("Harvest weight", "The whole field's grain as weighed. Loads add up, and overrule the ear mass."),
}
"""Each kind's title, and how to measure it."""
TITLES = {
    "ears": "Ears",
    "area_m2": "Quadrat area (m²)",
    "grain_g": "Grain (g)",
    "harvest_t": "Harvest (t)",
    "moisture_pct": "Moisture (%)",
}


def show_measurements(farm: Farm, result: Row) -> None:
    kind = switch(t("Measurement"), {kind: t(title) for kind, (title, _) in KINDS.items()}, "measurement")
    write(t(KINDS[kind][1]), "hint")
    _typed(farm, result, kind)
    with st.expander(t("Upload a table of them")), explaining():
        columns = ", ".join(("field", *AMOUNTS[kind]))
        write(t("A CSV or XLSX table with the columns {columns}. Chinese headers work too.", columns=columns), "hint")
        file = upload(t("Table of measurements"), f"measurements {kind}")
        if st.button(t("Add the table"), disabled=not file):
            with saved([file]) as (path,):
                new = calibrate(farm.path, read_measurements(path, kind), result["season"])
            done(t("New measurements: {count}.", count=new))
    _listed(farm, result)


def _typed(farm: Farm, result: Row, kind: Kind) -> None:
    given: dict[str, Any] = {"field": result["field"]}
    if kind == "grain":
        places = {"": t("The whole field")} | {zone: t("Yield zone: {zone}", zone=t(zone)) for zone in ZONES}
        places |= {"variety": t("Every field of this variety")} if result["variety"] else {}
        place = choose(t("It stands for"), places, "grain_from", width=300)
        given = {"variety": result["variety"]} if place == "variety" else given | {"zone": place or None}
    with st.form(f"measured {kind} {changes()}"):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            for name in AMOUNTS[kind]:
                given[name] = st.number_input(t(TITLES[name]), value=None, step=1.0, format="%g", width=170)
        if st.form_submit_button(t("Add it"), type="primary"):
            if any(given[name] is None for name in AMOUNTS[kind]):
                return write(t("Fill in every box."), "error")
            with explaining():
                _add(farm, result, Measurement(kind, **given))
                done(t("New measurements: {count}.", count=1))


def _add(farm: Farm, result: Row, measurement: Measurement) -> None:
    """Two quadrats can hold the same count. `calibrate` passes over as many as it holds, so it is given one more."""
    copies = 1
    while not calibrate(farm.path, [measurement] * copies, result["season"]):
        copies += 1


def _listed(farm: Farm, result: Row) -> None:
    for row in reversed(list_measurements(farm.path)):
        by_variety = row["field_id"] is None and same_variety(row["variety"], result["variety"])
        if row["season"] == result["season"] and (row["field_id"] == result["field_id"] or by_variety):
            amounts = (f"{t(TITLES[name])} {row[name]:g}" for name in AMOUNTS[row["kind"]])
            parts = (t(KINDS[row["kind"]][0]), row["variety"], row["zone"] and t(row["zone"]), *amounts)
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                write(" · ".join(filter(None, parts)), "struck" if row["withdrawn"] else "plain")
                if st.button(t("Use it again") if row["withdrawn"] else t("Set it aside"), f"measurement {row['fid']}"):
                    undo(farm.path, [row["fid"]], not row["withdrawn"])
                    st.rerun()

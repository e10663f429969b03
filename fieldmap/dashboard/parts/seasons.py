"""Editing a season's settings: one field's in a form, or all fields' in a table. Both follow the crop's `Setting`s."""

import datetime
import json
from collections.abc import Mapping
from typing import Any

import pandas
import streamlit as st

from fieldmap import crops
from fieldmap.core.figures import Row
from fieldmap.crops.settings import Setting
from fieldmap.dashboard.farm import Farm
from fieldmap.dashboard.parts.choices import EARLIEST_DATE
from fieldmap.dashboard.parts.files import saved, upload
from fieldmap.dashboard.parts.words import done, explaining, t, write
from fieldmap.survey.edits import SeasonEdit, set_seasons
from fieldmap.survey.seasons import settings_of

SAVED = "Saved. The results follow the new settings."


def season_form(farm: Farm, result: Row) -> None:
    stored, given, files = json.loads(result["settings"]), {}, {}
    settings = settings_of(crops.get_crop(result["crop"]))
    label = t("{setting} and more", setting=t(settings[:2][-1].title))  # the first after the variety
    # Its key changes with the results, which closes it once they are updated.
    with (
        st.popover(label, icon=":material/tune:", key=f"settings {result['fid']}"),
        st.form(f"season {result['fid']}", border=False),
    ):
        write(t("What you know of this field"), "heading")
        write(t("The maps and figures follow at once. The photos are not analysed again."), "hint")
        if any(setting.name == "ear_mass" for setting in settings):
            write(t("Threshed grain or a harvest weight, entered under Review, overrules the ear mass."), "hint")
        with st.container(horizontal=True, vertical_alignment="bottom", width=440):
            for setting in (one for one in settings if one.unit != "file"):
                given[setting.name] = _input(setting, _shown(setting, stored), f"{setting.name} {result['fid']}")
        for setting in (one for one in settings if one.unit == "file"):
            key = f"{setting.name} {result['fid']}"
            files[setting.name] = upload(t(setting.title), key)
            if setting.name in stored and not st.checkbox(t("Keep the one given before"), True, f"keep {key}"):
                given[setting.name] = None
        if st.form_submit_button(t("Update the results"), type="primary"):
            files = {name: file for name, file in files.items() if file}
            with explaining(), st.spinner(t("Working…")):
                with saved(list(files.values())) as paths:
                    changes = _changes(settings, stored, given) | dict(zip(files, paths, strict=True))
                    set_seasons(farm.path, [SeasonEdit(result["field_id"], result["crop"], result["season"], changes)])
                done(t(SAVED))


def season_table(farm: Farm, crop: str, year: str) -> None:
    settings = tuple(setting for setting in settings_of(crops.get_crop(crop)) if setting.unit != "file")
    stored = [farm.settings.get((field.id, crop, year)) for field in farm.fields]
    kinds = {"number": "float64", "flag": "bool", "date": "object", "text": "string"}
    table = pandas.DataFrame(
        {"field": [one.field.name for one in farm.fields], "grown": [one is not None for one in stored]}
        | {s.name: pandas.Series([_shown(s, one or {}) for one in stored], dtype=kinds[s.kind]) for s in settings}
    )
    columns = {
        "field": st.column_config.TextColumn(t("Field"), disabled=True),
        "grown": st.column_config.CheckboxColumn(t("Grows {crop}", crop=t(crop))),
    } | {setting.name: _column(setting) for setting in settings}
    with st.form("seasons", border=False):
        key = f"seasons {crop} {year} {hash(table.to_json())}"  # edits are kept by row, so only for these rows
        edited = st.data_editor(table, hide_index=True, column_config=columns, key=key, placeholder="")
        if st.form_submit_button(t("Save the table"), type="primary"):
            edits = []
            for field, before, row in zip(farm.fields, stored, edited.to_dict("records"), strict=True):
                changes = _changes(settings, before or {}, row)
                if before is not None and not row["grown"]:
                    edits.append(SeasonEdit(field.id, crop, year, None))
                elif changes or (row["grown"] and before is None):
                    edits.append(SeasonEdit(field.id, crop, year, changes))
            with explaining(), st.spinner(t("Working…")):
                set_seasons(farm.path, edits)
                done(t(SAVED))


def _changes(settings: tuple[Setting, ...], stored: Row, given: Mapping[str, Any]) -> dict[str, Any]:
    """Only what was edited, so that another tab's edits stand, and a new ear mass overrules older grain counts."""
    changes = {}
    for setting in (one for one in settings if one.name in given):
        value = given[setting.name]
        value = None if pandas.isna(value) or value == "" else value
        if setting.unit == "file" or value != _shown(setting, stored):
            changes[setting.name] = str(value)[:10] if value and setting.kind == "date" else value
    return changes


def _shown(setting: Setting, stored: Row) -> Any:
    value = stored.get(setting.name)
    if setting.kind == "date":
        return value and datetime.date.fromisoformat(value)
    return bool(value) if setting.kind == "flag" else value


def _title(setting: Setting) -> str:
    return f"{t(setting.title)} ({t(setting.unit)})" if setting.unit else t(setting.title)


def _input(setting: Setting, value: Any, key: str) -> Any:
    if setting.kind == "flag":
        return st.checkbox(_title(setting), value, key)
    # Through the session's state, since an input that is given a value cannot be emptied again.
    st.session_state.setdefault(key, value)
    if setting.kind == "number":
        return st.number_input(_title(setting), value=None, step=0.05, format="%g", key=key, width=210)
    if setting.kind == "date":
        return st.date_input(_title(setting), None, EARLIEST_DATE, key=key, format="YYYY-MM-DD", width=210)
    return st.text_input(_title(setting), None, key=key, width=210)


def _column(setting: Setting) -> Any:
    make: dict[str, Any] = {
        "number": st.column_config.NumberColumn,
        "flag": st.column_config.CheckboxColumn,
        "date": st.column_config.DateColumn,
        "text": st.column_config.TextColumn,
    }
    return make[setting.kind](_title(setting))

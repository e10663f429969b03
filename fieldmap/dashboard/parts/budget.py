"""What checking has done for a figure, where its doubt now lies, and how much more it would take."""

import functools
import json
from pathlib import Path

import streamlit as st

from fieldmap import crops
from fieldmap.core import figures
from fieldmap.core.figures import Row
from fieldmap.dashboard.farm import Farm
from fieldmap.dashboard.parts import charts
from fieldmap.dashboard.parts.figures import Figure
from fieldmap.dashboard.parts.words import facts, language, t, write
from fieldmap.stats.intervals import Z95
from fieldmap.survey.calibrate import list_measurements
from fieldmap.survey.review import checks_needed
from fieldmap.survey.unchecked import unchecked_summary


def show_narrowing(farm: Farm, result: Row, figure: Figure) -> None:
    if not json.loads(result.get("corrections") or "{}") and not list_measurements(farm.path):
        return facts([(t("The model alone"), figure.of(result))])
    made_at = next(row["made_at"] for row in farm.flights if row["flight"] == result["flight"])
    before = _unchecked(
        farm.path, result["flight"], result["field_id"], (made_at, result["settings"], result["area_m2"])
    )
    rows = {t("The model alone"): before, t("Now"): result}
    theme = next(theme for theme in crops.summary_themes_of(result["crop"]) if theme.column == figure.column)
    facts((label, figure.of(row)) for label, row in rows.items())
    if figure.is_in(before):
        charts.intervals(list(rows.values()), list(rows), figure, theme)


def show_budget(result: Row, figure: Figure) -> None:
    budget, (factor, unit) = figures.budget_of(result, figure.column), figure.shown()
    if cause := figures.largest_cause(result, figure.column):
        write(t("Where the doubt lies"), "heading")
        like = Z95 * budget[cause] * factor
        terms = sorted(budget.items(), key=lambda term: -term[1])
        reaches = {name: figures.format_number(Z95 * sd * factor, like) for name, sd in terms}
        facts(
            (_sentence_case(t(figures.CAUSES.get(name, name))), f"± {reach} {unit}")
            for name, reach in reaches.items()
            if float(reach)
        )
        if remedy := figures.remedy(cause, language()):
            write(remedy, "hint")


def show_checks_needed(result: Row, figure: Figure) -> None:
    factor, unit = figure.shown()
    key = f"wanted {result['field_id']} {figure.column} {unit}"
    st.session_state.setdefault(key, max(float(f"{0.15 * abs(result[figure.column]) * factor:.1g}"), 0.1))
    wanted = st.number_input(t("Precision wanted: ± how many {unit}?", unit=unit), 0.01, step=1.0, format="%g", key=key)
    needed = checks_needed(dict(result), figure.column, wanted / factor)
    if needed is None:
        write(t("Checks alone cannot reach that, since the other errors are larger."), "warning")
    elif needed == 0:
        write(t("That precision is reached."), "done")
    elif "review" in figures.budget_of(result, figure.column):
        write(t("About {count} more checks would reach it.", count=needed), "note")
    else:
        write(t("After {count} checks, this tells how many more it takes.", count=needed), "note")


def _sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


@functools.lru_cache(maxsize=16)
def _unchecked(path: Path, flight: str, field_id: int, rests_on: object) -> Row:
    """An answer changes the store but not this, so it is kept until what it `rests_on` changes."""
    return unchecked_summary(path, flight, field_id)

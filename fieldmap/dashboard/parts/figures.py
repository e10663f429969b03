"""A result's figures as cards, sentences and table columns. All follow the crop's declarations."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas
import streamlit as st

from fieldmap import crops
from fieldmap.core import figures
from fieldmap.core.figures import DASH, Row, is_missing
from fieldmap.core.units import M2_PER_HA
from fieldmap.dashboard.parts.words import html, locale, said, t, write
from fieldmap.export.wording import VERDICTS, share_seen
from fieldmap.store.totals import AMOUNTS


@dataclass(frozen=True)
class Figure:
    column: str
    title: str
    unit: str

    def of(self, row: Row) -> str:
        return figures.format_figure(row, self.column, self.unit, *locale())

    def is_in(self, row: Row) -> bool:
        return not is_missing(row.get(self.column))

    def parts(self, row: Row) -> tuple[str, str, str]:
        """The value, its unit and its interval."""
        if not self.is_in(row):
            return DASH, "", ""
        value, ends = split_interval(self.of(row))
        unit = self.shown()[1]
        return value.removesuffix(unit).strip(), unit, ends

    def shown(self) -> tuple[float, str]:
        return figures.shown_unit(self.unit, *locale())

    def heading(self) -> str:
        return f"{t(self.title)} ({self.shown()[1]})"

    def verdict(self, row: Row) -> str | None:
        """within, over or unclear, if the crop sets this figure a limit."""
        return row.get(f"{self.column.removesuffix('_pct')}_verdict")

    def limit(self, row: Row) -> float:
        return row[f"{self.column.removesuffix('_pct')}_limit_pct"]


@dataclass(frozen=True)
class Card:
    label: str
    value: str
    unit: str = ""
    below: str = ""
    marks: list[tuple[str, str]] = field(default_factory=list)
    """Each has a kind, for its colour, and its text."""


AREA = Figure("area_ha", "Area", "ha")


def split_interval(figure: str) -> tuple[str, str]:
    """The two parts of a text such as "7.5 t/ha (6.1–9.2)"."""
    value, _, ends = figure.partition(" (")
    return value, ends.removesuffix(")")


def headline(crop: str) -> list[Figure]:
    """The crop's main figures, the most important first, with any that add up over fields."""
    main = [Figure(theme.column, theme.title, theme.unit) for theme in crops.summary_themes_of(crop)]
    amounts = [column for column in figures.estimates(crops.summary_of(crop)) if column.unit in AMOUNTS]
    return [main[0], *(Figure(column.name, "Total", column.unit) for column in amounts), *main[1:]]


def show_cards(row: Row, crop: str) -> None:
    """For one field's result, or for the totals of several."""
    cards: list[Card] = []
    for figure in headline(crop):
        value, unit, ends = figure.parts(row)
        below = t("95% interval: {ends}", ends=ends) if ends else t("Not measured")
        cards.append(Card(t(figure.title), value, unit, below, _marks(figure, row, first=not cards)))
    area, unit, _ = AREA.parts({AREA.column: row["area_m2"] / M2_PER_HA})
    seen = t("{share} photographed", share=share_seen(row))
    html("cards", cards=[*cards, Card(t(AREA.title), area, unit, seen)])


def show_certainty(row: Row, crop: str) -> None:
    """One sentence on the main figure, and whatever limits the result."""
    known = (figure for figure in headline(crop) if figure.is_in(row))
    if figure := next(known, None):
        sentence = figures.how_sure(row, figure.column, figure.unit, *locale())
        write(t("{figure}. {sentence}", figure=t(figure.title), sentence=sentence), "note")
    if row.get("note"):
        write(said(row["note"]), "warning")


def results_table(rows: Sequence[Row]) -> tuple[pandas.DataFrame, dict[str, Any]]:
    """One crop's results, with the figures as numbers so that they sort. Also the columns' formats."""
    crop, formats = rows[0]["crop"], {}
    table: dict[str, Any] = {t("Field"): [row["field"] for row in rows]}
    if any(remarks := [_remarks(row, crop) for row in rows]):
        table[t("Remarks")] = remarks
    rows = [{**row, AREA.column: row["area_m2"] / M2_PER_HA} for row in rows]
    for figure in (*headline(crop), AREA):
        factor, _ = figure.shown()
        values = pandas.Series([row.get(figure.column) for row in rows], dtype=float) * factor
        decimals = len(figures.format_number(values.abs().fillna(0).median()).partition(".")[2])
        table[figure.heading()] = values
        formats[figure.heading()] = st.column_config.NumberColumn(format=f"%.{decimals}f")
        if figure != AREA:
            table[f"{figure.column} ends"] = [figure.parts(row)[2] for row in rows]
            formats[f"{figure.column} ends"] = st.column_config.TextColumn(t("95% interval"))
    table[t("Photographed")] = [row["observed_m2"] / (row["area_m2"] or 1) * 100 for row in rows]
    formats[t("Photographed")] = st.column_config.NumberColumn(format="%.0f%%")
    table[t("Flown")] = [row["date"] for row in rows]
    return pandas.DataFrame(table), formats


def _marks(figure: Figure, row: Row, first: bool) -> list[tuple[str, str]]:
    marks = []
    if verdict := figure.verdict(row):
        marks.append((verdict, t(VERDICTS[verdict], limit=f"{figure.limit(row):g}")))
    if first and any(value for name, value in row.items() if name.endswith("_assumed")):
        marks.append(("caution", t("Assumed")))
    if row.get("unverified") and figure.unit not in AMOUNTS and figure.is_in(row):
        marks.append(("caution", t("Unverified")))
    return marks


def _remarks(row: Row, crop: str) -> str:
    main = headline(crop)
    over = [t("{figure} over the limit", figure=t(figure.title)) for figure in main if figure.verdict(row) == "over"]
    cautions = [text for kind, text in _marks(main[0], row, first=True) if kind == "caution"]
    return " · ".join(over + cautions)

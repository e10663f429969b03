"""Each group's growth line, its lag behind the watered group, and its leaf appearance rate."""

import datetime
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fieldmap.core.arrays import Array
from fieldmap.core.errors import FieldmapError
from fieldmap.core.values import tidy
from fieldmap.crops.maize.stress import classify
from fieldmap.crops.maize.trial.lines import Figures, Line, knots_for

CONTROL_NAMES = (
    "ww",
    "well watered",
    "well-watered",
    "watered",
    "irrigated",
    "control",
    "ck",
    "对照",
    "对照组",
    "正常供水",
)


@dataclass(frozen=True)
class Growth:
    control: str
    dates: pd.DataFrame
    """For each group and date: plants, their mean, and from the line, leaves, leaf_lag and stress."""
    rates: pd.DataFrame
    """For each group: plants, leaf_rate (leaves a day, of one straight line) and rate_loss against the control."""
    notes: tuple[str, ...]


def fit_growth(
    counts: pd.DataFrame, control: str | None = None, since: datetime.date | None = None, notes: tuple[str, ...] = ()
) -> Growth:
    """`counts` has plant, date, group and leaves. Rates are fitted from `since`, the day that the deficit began."""
    counts = counts.groupby(["group", "plant", "date"], sort=False, as_index=False).leaves.mean()
    counts["day"] = (counts.date - counts.date.min()).dt.days
    if since and counts.date.max().date() <= since:
        raise FieldmapError(f"No plant was counted after {since}. Correct --since.")
    groups = dict(iter(counts.groupby("group", sort=False)))
    lines = {name: _line(rows, knots_for(rows.day.to_numpy())) for name, rows in groups.items()}
    rates = {name: _rate(rows[rows.date >= pd.Timestamp(since)] if since else rows) for name, rows in groups.items()}

    names = {tidy(name).casefold(): name for name in groups}
    if control is not None and tidy(control).casefold() not in names:
        raise FieldmapError(f"The table has no group '{control}'. Give --control one of: {', '.join(groups)}.")
    chosen = next(
        (names[name] for name in ([tidy(control).casefold()] if control else CONTROL_NAMES) if name in names), None
    )
    if chosen is None:
        chosen = max(groups, key=lambda name: (np.nan_to_num(rates[name].value[0]), lines[name].heights[-1]))
        if len(groups) > 1:
            notes += (f"Lags are behind '{chosen}', which grew fastest. Name the watered group with --control.",)

    by_date, by_group = [], []
    for name, rows in groups.items():
        dates = rows.groupby(["date", "day"], as_index=False).leaves.agg(plants="size", mean="mean")
        leaves = lines[name].at(days := dates.pop("day").to_numpy())
        lag, loss = lines[chosen].at(days) - leaves, rates[chosen] - rates[name]
        if name == chosen:
            lag, loss = (Figures(figures.value * np.nan, figures.variance, 1) for figures in (lag, loss))
        stress = pd.Series(classify([(lag.value, lag.sd)]), dtype=object)
        by_date.append(dates.assign(**leaves.columns("leaves"), **lag.columns("leaf_lag"), stress=stress))
        by_date[-1].insert(0, "group", name)
        figures = rates[name].columns("leaf_rate") | loss.columns("rate_loss")
        by_group.append(pd.DataFrame({"group": name, "plants": rows.plant.nunique()} | figures))
    return Growth(chosen, pd.concat(by_date, ignore_index=True), pd.concat(by_group, ignore_index=True), notes)


def _line(rows: pd.DataFrame, knots: Array) -> Line:
    return Line(pd.factorize(rows.plant)[0], rows.day.to_numpy(), rows.leaves.to_numpy(), knots)


def _rate(rows: pd.DataFrame) -> Figures:
    if rows.day.nunique() < 2:
        return Figures(np.array([np.nan]), np.array([np.nan]), 1)
    return _line(rows, np.array([rows.day.min(), rows.day.max()])).rate()

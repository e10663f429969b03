"""A daily weather table, and the leaf stage that its warmth gives a watered crop."""

import datetime
import math
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fieldmap.core.arrays import Array
from fieldmap.core.errors import FieldmapError

if TYPE_CHECKING:
    from fieldmap.core.tables import Table

BASE_C, CEILING_C = 8, 34
EMERGENCE_CD, EMERGENCE_SD_CD = 75, 15
"""Thermal time from sowing to the first leaf tip, in °C·d."""
PHYLLOCHRON_CD, PHYLLOCHRON_SD = 44.5, 0.07
"""Between leaf tips; its error is a fraction, and spans the usual 39 to 50."""
LONGEST_GAP_DAYS = 3
MOST_YEARS = 100
DATE_COLUMNS = ("day", "日期", "datetime", "time", "时间")


def _names(english: tuple[str, ...], *others: str) -> tuple[str, ...]:
    forms = ("t{}", "temp {}", "{} temp", "temperature {}", "{} temperature", "temperature 2m {}", "t2m {}", "{}")
    return (*(form.format(word) for form in forms for word in english), *others)


TEMPERATURES = {
    "tmin": _names(("min", "minimum", "low"), "tn", "最低气温", "最低温度", "日最低气温", "最低温"),
    "tmax": _names(("max", "maximum", "high"), "tx", "最高气温", "最高温度", "日最高气温", "最高温"),
    "tmean": _names(
        ("mean", "avg", "average"), "t2m", "平均气温", "平均温度", "日平均气温", "日均温", "temperature", "气温"
    ),
}


def read_weather(path: Path) -> dict[str, Any]:
    """As JSON: the "first" date, and the "degree_days" of each day from it, None where the table has none."""
    from fieldmap.core.tables import read_table

    table = read_table(path, {"date": DATE_COLUMNS}, TEMPERATURES)
    low, high, mean = (_celsius(table, name) for name in TEMPERATURES)
    if (low > high).any():
        raise table.error(int((low > high).argmax()), "the lowest temperature is above the highest. Swap them.")
    extremes = (low.clip(BASE_C, CEILING_C) + high.clip(BASE_C, CEILING_C)) / 2
    warmth = np.where(np.isnan(mean), extremes, mean.clip(BASE_C, CEILING_C)) - BASE_C
    days: dict[datetime.date, float] = {}
    for row, (date, degrees) in enumerate(zip(table.dates("date"), warmth.round(2).tolist(), strict=True)):
        if date and not math.isnan(degrees) and days.setdefault(date, degrees) != degrees:
            raise table.error(row, f"{date} is listed again with other temperatures. Keep one row for each day.")
    if not days:
        raise FieldmapError(f"{path} has no day with a temperature. Give the columns date, tmin and tmax, or tmean.")
    first, last = min(days), max(days)
    if last.year - first.year > MOST_YEARS:
        raise FieldmapError(f"{path} runs from {first} to {last}, over {MOST_YEARS} years. Correct the dates.")
    every = (first + datetime.timedelta(number) for number in range((last - first).days + 1))
    return {"first": first.isoformat(), "degree_days": [days.get(date) for date in every]}


def thermal_time(weather: dict[str, Any], sown: datetime.date, until: datetime.date) -> float | None:
    """°C·d from the day of sowing up to the morning of `until`. Short gaps are filled; a longer one gives None."""
    degrees = np.array(weather["degree_days"], float)
    known = np.flatnonzero(np.isfinite(degrees))
    wanted = (sown - datetime.date.fromisoformat(weather["first"])).days + np.arange((until - sown).days)
    lacking = np.convolve(~np.isin(np.append(wanted, known[0]), known), np.ones(LONGEST_GAP_DAYS + 1))
    return float(np.interp(wanted, known, degrees[known]).sum()) if lacking.max() <= LONGEST_GAP_DAYS else None


def leaf_stage(degree_days: float) -> tuple[float, float]:
    """Leaf tips that a watered plant has put out, and the standard error from sowing depth and variety."""
    since = (degree_days - EMERGENCE_CD) / PHYLLOCHRON_CD
    return 1 + since, math.hypot(EMERGENCE_SD_CD / PHYLLOCHRON_CD, since * PHYLLOCHRON_SD)


def _celsius(table: "Table", name: str) -> Array:
    values = table.numbers(name)
    if re.search(r"℉|(?<![a-z])(deg)?f(?![a-z])|fahrenheit", table.headers.get(name, "").lower()):
        values = (values - 32) / 1.8
    odd = (values < -60) | (values > (57 if name == "tmax" else 45))
    if odd.any():
        row = int(odd.argmax())
        raise table.error(
            row,
            f"{table.text(name)[row]} is no air temperature in °C. Leave it empty, or put °F in the header.",
        )
    return values

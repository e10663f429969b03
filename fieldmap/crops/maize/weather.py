"""A daily weather table."""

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
    """As JSON: the "first" date, and in "celsius" each day's lowest and highest temperature from then on.

    A day with a mean has that for both, and a day that the table lacks has None.
    """
    from fieldmap.core.tables import read_table

    table = read_table(path, {"date": DATE_COLUMNS}, TEMPERATURES)
    low, high, mean = (_celsius(table, name) for name in TEMPERATURES)
    if (low > high).any():
        raise table.error(int((low > high).argmax()), "the lowest temperature is above the highest. Swap them.")
    extremes = np.where(np.isnan(mean), [low, high], mean).T.round(2).tolist()
    days: dict[datetime.date, list[float]] = {}
    for row, (date, pair) in enumerate(zip(table.dates("date"), extremes, strict=True)):
        if date and not math.isnan(sum(pair)) and days.setdefault(date, pair) != pair:
            raise table.error(row, f"{date} is listed again with other temperatures. Keep one row for each day.")
    if not days:
        raise FieldmapError(f"{path} has no day with a temperature. Give the columns date, tmin and tmax, or tmean.")
    first, last = min(days), max(days)
    if last.year - first.year > MOST_YEARS:
        raise FieldmapError(f"{path} runs from {first} to {last}, over {MOST_YEARS} years. Correct the dates.")
    every = (first + datetime.timedelta(number) for number in range((last - first).days + 1))
    return {"first": first.isoformat(), "celsius": [days.get(date, [None, None]) for date in every]}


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

"""Charts, as Vega-Lite specifications. Streamlit ships the library that draws them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas
import streamlit as st

from fieldmap.core import themes
from fieldmap.core.arrays import Array
from fieldmap.core.figures import Row
from fieldmap.core.layers import Theme
from fieldmap.dashboard.parts.figures import Figure
from fieldmap.dashboard.parts.maps import INK
from fieldmap.dashboard.parts.words import locale, t

Spec = dict[str, Any]


def draw(data: pandas.DataFrame, spec: Spec, height: int) -> None:
    st.vega_lite_chart(data, spec, width="stretch", height=height)


def axis(name: str, title: str | None, kind: str = "quantitative", **more: Any) -> Spec:
    return {"field": name, "type": kind, "title": title, **more}


def histogram(theme: Theme, classes: Array, counted: str) -> None:
    """The share of the cells or points in each of the map's classes."""
    entries = themes.legend(theme, *locale())
    counts = np.bincount(classes % len(entries), minlength=len(entries))
    data = pandas.DataFrame(entries, columns=["colour", "label"]).assign(count=counts, share=counts / counts.sum())
    encoding = {
        "y": axis("label", themes.legend_title(theme, *locale()), "nominal", sort=None),
        "x": axis("share", counted, axis={"format": ".0%", "tickCount": 4}),
        "color": axis("colour", None, "nominal", scale=None),
        "tooltip": [axis("share", counted, format=".1%"), axis("count", t("Number"))],
    }
    mark = {"type": "bar", "stroke": "#00000030", "strokeWidth": 0.5}
    shown = data if counts[-1] else data[:-1]
    draw(shown, {"mark": mark, "encoding": encoding}, 70 + 27 * len(shown))


def intervals(rows: Sequence[Row], labels: Sequence[str], figure: Figure, theme: Theme) -> None:
    """Each result as a dot on its 95% interval."""
    data = _points(rows, figure).assign(label=labels, colour=themes.colours(theme, [r[figure.column] for r in rows]))
    value = axis("value", figure.heading(), scale={"zero": False})
    ends = {"x": value | {"field": "low"}, "x2": {"field": "high"}}
    dot = {"type": "circle", "size": 170, "opacity": 1, "stroke": INK, "strokeWidth": 1}
    spec = {
        "encoding": {
            "y": axis("label", None, "nominal", sort=None, axis={"labelLimit": 220}),
            "tooltip": axis("text", None, "nominal"),
        },
        "layer": [
            {"mark": {"type": "rule", "color": "#8b978d", "strokeWidth": 3}, "encoding": ends},
            {"mark": dot, "encoding": {"x": value, "color": axis("colour", None, "nominal", scale=None)}},
        ],
    }
    draw(data, spec, 80 + 30 * len(data))


def curve(rows: Sequence[Row], figure: Figure) -> None:
    """One field's figure over a season's flights, beside what was expected if the crop says."""
    expected = Figure(f"{figure.column}_expected", figure.title, figure.unit)
    series = {t("Seen"): figure, t("Expected"): expected}
    dates = [row["date"] for row in rows]
    data = pandas.concat(_points(rows, one).assign(date=dates, series=name) for name, one in series.items()).dropna()
    value = axis("value", figure.heading(), scale={"zero": False})
    colours = {"domain": list(data["series"].unique()), "range": ["#1f6b45", "#e69f00"]}
    spec = {
        "encoding": {
            "x": axis("date", None, "temporal", scale={"type": "utc", "padding": 24}, axis={"format": "%m-%d"}),
            "color": axis("series", None, "nominal", scale=colours, legend={"orient": "top"}),
            "tooltip": axis("text", None, "nominal"),
        },
        "layer": [
            {
                "mark": {"type": "rule", "strokeWidth": 5, "opacity": 0.35},
                "encoding": {"y": value | {"field": "low"}, "y2": {"field": "high"}},
            },
            {"mark": {"type": "line", "point": {"size": 70}}, "encoding": {"y": value}},
        ],
    }
    draw(data, spec, 280)


def _points(rows: Sequence[Row], figure: Figure) -> pandas.DataFrame:
    ends = {"value": figure.column, "low": f"{figure.column}_low", "high": f"{figure.column}_high"}
    numbers = pandas.DataFrame({name: [row.get(column) for row in rows] for name, column in ends.items()}, dtype=float)
    return (numbers * figure.shown()[0]).assign(text=[figure.of(row) for row in rows])

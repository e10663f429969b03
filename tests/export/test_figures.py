"""Legends, figures in words and farm totals, which every page and report shares."""

import json
import math

import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from fieldmap import crops
from fieldmap.core import figures, themes
from fieldmap.stats.intervals import Estimate
from fieldmap.store.totals import one_per_season, totals

WHEAT, YIELD = crops.summary_of("wheat"), crops.summary_themes_of("wheat")[0]


def result(tonnes=10.0, area_m2=10_000.0, sampling=0.1, model=0.0, **more):
    whole = Estimate(tonnes, {"sampling": sampling * tonnes}, {"model": model})
    per_ha = whole.times(10_000 / area_m2)
    row = {"field_id": 1, "crop": "wheat", "season": 2026, "date": "2026-05-10", "unverified": False}
    row |= {"area_m2": area_m2, "observed_m2": 1.0, "budget": json.dumps({"yield_t": whole.budget})}
    return row | whole.columns("yield_t") | per_ha.columns("yield_t_ha") | more


def test_a_value_on_a_break_takes_the_class_below():
    entries = themes.legend(YIELD, "zh", "mu")
    labels = [entries[place][1] for place in themes.classify(YIELD, [0, 3, 3.01, 99, None, math.nan])]
    assert labels == ["≤ 200", "≤ 200", "200–300", "> 700", "无数据", "无数据"]


@pytest.mark.parametrize(
    ("values", "unit", "units", "expected"),
    [
        ((7.5, 6.1, 9.2), "t/ha", "ha", "7.5 t/ha (6.1–9.2)"),
        ((7.5, 6, 9), "t/ha", "mu", "500 kg/mu (400–600)"),
        ((-0.001, -0.5, 0.5), "leaves", "ha", "0.00 leaves (-0.50 to 0.50)"),
        ((4.25, None, math.nan), "%", "ha", "4.2%"),
        ((None, None, None), "%", "ha", "–"),
    ],
)
def test_figures(values, unit, units, expected):
    row = dict(zip(("x", "x_low", "x_high"), values, strict=True))
    assert figures.format_figure(row, "x", unit, "en", units) == expected


def test_the_sentence_names_the_largest_doubt():
    assert figures.how_sure(result(), "yield_t", "t").endswith(
        "8.0 and 12.0 t; the largest doubt is chance in the plants that were counted."
    )
    assert "model's error" in figures.how_sure(result(model=0.2), "yield_t", "t")
    assert figures.how_sure(result(), "ears_m2") == ""


@given(st.integers(1, 30), st.floats(0.01, 0.3))
def test_only_sampling_error_shrinks_with_more_fields(count, sd):
    for row, growth in ((result(sampling=sd), math.sqrt(count)), (result(sampling=0, model=sd), count)):
        total = totals([row] * count, WHEAT)
        for end in ("yield_t_low", "yield_t_high"):
            assert total[end] - total["yield_t"] == pytest.approx(growth * (row[end] - row["yield_t"]))


def test_means_are_by_area_and_fields_without_figures_are_left_out():
    blank = {name: None if name.startswith("yield") else value for name, value in result().items()}
    total = totals([result(10, 10_000), result(10, 30_000, unverified=True), blank], WHEAT)
    assert (total["fields"], total["area_m2"], total["yield_t"], total["yield_t_ha"]) == (2, 40_000, 20, 5)
    assert (total["unverified"], total["ears_m2"]) == (True, None)


@pytest.mark.parametrize(("plots", "left_out", "area_m2"), [(4, ["outline"], 400), (1, ["0"], 400)])
def test_ground_under_two_fields_counts_once(plots, left_out, area_m2):
    shapes = {"outline": shapely.box(0, 0, 40, 10)} | {
        str(n): shapely.box(10 * n, 0, 10 * n + 10, 10) for n in range(plots)
    }
    total = totals([result(1, shape.area, field=name, geometry=shape) for name, shape in shapes.items()], WHEAT)
    assert (total["overlapping"], total["area_m2"]) == (left_out, area_m2)


def test_the_latest_result_with_figures_counts():
    grazed = {name: None if name.startswith("yield") else value for name, value in result(date="2026-05-30").items()}
    rows = [grazed, result(date="2026-05-20"), result(), result(crop="rice"), result(season=2025)]
    assert one_per_season(rows) == [rows[4], rows[3], rows[1]]

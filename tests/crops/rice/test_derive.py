from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree

from fieldmap.core.errors import FieldmapError
from fieldmap.core.language import translate_message
from fieldmap.crops.base import FieldSurvey
from fieldmap.crops.rice.checking import REVIEW
from fieldmap.crops.rice.derive import derive, verdict
from fieldmap.crops.rice.layers import FLOATING, HILLS, MISSING, SUMMARY, TRANSPLANT_QUALITY
from fieldmap.crops.rice.settings import SETTINGS
from fieldmap.fields.grid import Grid
from fieldmap.simulate.drone import FARM
from fieldmap.simulate.rice.sightings import sight, tile
from fieldmap.simulate.rice.stand import Transplanter
from fieldmap.stats.correction import Correction

FIELD = shapely.box(0, 0, 12, 9)
ERRORS = {"miss_sd": 0.003, "floating_sd": 0.005, "damaged_sd": 0.005, "coarse_miss_sd": 0.015, "relative_sd": 0.1}
CARD = {"errors": ERRORS, "coarsest_classified_mm": 2, "scored_on_real_photos": False}
MACHINE = Transplanter(bearing_deg=25)


def planted(machine=MACHINE, seed=0):
    return machine.plant(FIELD.buffer(1.5), np.random.default_rng(seed))


def derived(stand, shares=None, sharp=True, seed=0, pose_sd_m=0.025, **given):
    shares = tile(FIELD, 3.4, 2.3) if shares is None else shares
    sightings = sight(stand, shares, np.random.default_rng(seed), pose_sd_m, sharp)
    return derive(FieldSurvey("A", None, FARM, Grid(FIELD, 1), sightings, given, CARD))


def true_pct(stand, state):
    return 100 * np.mean(stand.within(FIELD).state == state)


@settings(max_examples=5)
@given(st.integers(0, 1000), st.sampled_from([0, 2, 25]))
def test_every_position_on_a_seam_counts_once(seed, bearing):
    stand = planted(replace(MACHINE, bearing_deg=bearing), seed)
    hills = derived(stand, seed=seed, pose_sd_m=0.015, all_hills=True).layers["hills"]
    nearest = KDTree(stand.xy).query(shapely.get_coordinates(hills["geometry"]))[1]
    times = np.bincount(nearest, minlength=len(stand.xy))[shapely.contains_xy(FIELD.buffer(-0.2), stand.xy)]
    assert (times != 1).sum() <= 2


def test_rates_spacings_and_columns():
    stand = planted(replace(MACHINE, floating=0.04, damaged=0.02))
    result = derived(stand, miss_limit=2, damaged_limit=8, transplanted="2026-06-01")
    summary, cells, hills = result.summary, result.layers["transplant_quality"], result.layers["hills"]
    # Were a floating hill also counted as missing, this would be about two points too high.
    assert summary["miss_pct"] == pytest.approx(true_pct(stand, MISSING), abs=0.3)
    assert summary["floating_pct"] == pytest.approx(true_pct(stand, FLOATING), abs=0.2)
    assert summary["miss_pct_low"] < summary["miss_pct"] < summary["miss_pct_high"]
    assert (summary["miss_verdict"], summary["damaged_verdict"], summary["floating_limit_pct"]) == ("over", "within", 3)
    assert (summary["row_spacing_m"], summary["hill_spacing_m"]) == pytest.approx((0.3, 0.16), rel=0.02)
    assert summary["row_bearing_deg"] == pytest.approx(25, abs=2)
    assert summary["spacing_cv_pct"] == pytest.approx(100 * 0.0104 * 2**0.5 / 0.16, abs=2)
    assert summary["unverified"] and summary["note"] is None
    assert np.nansum(cells["positions"]) == summary["positions"] == pytest.approx(len(stand.within(FIELD).xy), rel=0.01)
    assert set(hills["state"]) == {"missing", "floating", "damaged"}
    assert {column.name for column in SUMMARY} <= set(summary)
    for layer, rows in ((HILLS, hills), (TRANSPLANT_QUALITY, cells)):
        assert set(rows) == {"geometry"} | {column.name for column in layer.columns[3:]}


def test_coarse_photos_leave_classes_unknown_rather_than_zero():
    result = derived(planted(), sharp=False, all_hills=True, hill_spacing=0.22)
    assert "floating_pct" not in result.summary and "floating_verdict" not in result.summary
    assert np.isnan(result.layers["transplant_quality"]["damaged_pct"]).all()
    assert set(result.layers["hills"]["state"]) == {"unclassified", "missing"}
    assert "too coarse" in result.summary["note"] and "not 0.22 m" in result.summary["note"]
    assert not any(letter.isascii() and letter.isalpha() for letter in translate_message(result.summary["note"], "zh"))


def test_gaps_come_from_all_photos_and_classes_from_the_sharp_ones():
    stand, shares = planted(replace(MACHINE, floating=0.06)), tile(FIELD, 3, 3)
    summary = derived(stand, shares, sharp=np.arange(len(shares)) % 3 == 0).summary
    assert summary["classified"] == pytest.approx(summary["positions"] / 3, rel=0.05)
    assert summary["floating_pct_low"] < true_pct(stand, FLOATING) < summary["floating_pct_high"]
    assert summary["floating_pct"] > 4
    assert summary["miss_pct_low"] < true_pct(stand, MISSING) < summary["miss_pct_high"]


def test_a_sampled_field_is_interpolated_and_unseen_ground_has_no_misses():
    stand, shares = planted(), tile(FIELD, 2, 1.5)[::5]
    result = derived(stand, shares)
    cells = result.layers["transplant_quality"]
    assert np.isfinite(cells["miss_pct"]).all() and np.isnan(cells["positions"][cells["observed_m2"] == 0]).all()
    assert 0 < cells["measured"].mean() < 0.4
    assert shapely.dwithin(shapely.union_all(shares), result.layers["hills"]["geometry"], 0.15).all()
    assert result.summary["miss_pct_low"] < true_pct(stand, MISSING) < result.summary["miss_pct_high"]


@pytest.mark.parametrize(
    "empty",
    [shapely.Point(6, 4.5).buffer(2.8), shapely.box(5.85, 0.8, 6.15, 8.2)],
    ids=["a patch larger than a photo", "one row for several photos"],
)
def test_empty_ground_among_rows_is_missing_hills(empty):
    stand = planted(Transplanter(missing=0, runs=0, sway_m=0, join_sd_m=0))
    summary = derived(stand.within(FIELD.buffer(2) - empty), tile(FIELD, 2, 1.5)).summary
    assert summary["miss_pct"] == pytest.approx(100 * empty.area / FIELD.area, rel=0.13)
    assert summary["unjudged_m2"] < 1.5


@pytest.mark.parametrize("bund", [shapely.box(-2, 4, 14, 5.6), shapely.box(5, -2, 6.6, 11), shapely.box(9, -2, 14, 11)])
def test_a_bund_or_an_unplanted_end_is_reported_as_unjudged(bund):
    result = derived(planted(Transplanter(missing=0, runs=0, sway_m=0.02)).within(FIELD.buffer(2) - bund))
    assert result.summary["miss_pct"] < 0.4
    assert result.summary["unjudged_m2"] == pytest.approx((bund & FIELD).area, rel=0.25)
    cells = result.layers["transplant_quality"]
    assert np.isnan(cells["miss_pct"][shapely.covers(bund.buffer(0.01), cells["geometry"])]).mean() > 0.8


def test_a_field_with_no_rice_gets_no_rates():
    result = derived(planted().within(shapely.box(-1, -1, -0.5, -0.5)))
    assert result.layers == {} and "miss_pct" not in result.summary
    assert result.summary["unjudged_m2"] == pytest.approx(FIELD.area) and "No rows" in result.summary["note"]


def test_a_verdict_needs_the_whole_interval():
    assert [verdict(*ends, 5) for ends in ((3, 5), (4, 6), (5.1, 7))] == ["within", "unclear", "over"]


def test_spacings_in_centimetres_are_refused():
    parse = {setting.name: setting.parse for setting in SETTINGS}
    assert (parse["row_spacing"]("0.3"), parse["all_hills"](True), parse["all_hills"]("否")) == (0.3, True, False)
    with pytest.raises(FieldmapError, match="Check its unit"):
        parse["row_spacing"](30)


def test_checks_correct_the_rates_and_lift_the_unverified_mark():
    stand = planted(replace(MACHINE, floating=0.04))
    survey = FieldSurvey(
        "A", None, FARM, Grid(FIELD, 1), sight(stand, tile(FIELD, 6, 5), np.random.default_rng(0)), {}, CARD
    )
    halved = Correction(factor=0.5, shift=0, sd=0.002, raw=0.04, checks=25)
    partly = derive(replace(survey, corrections={"miss_pct": halved}))
    assert partly.summary["miss_pct"] == pytest.approx(partly.summary["miss_pct_raw"] / 2, rel=0.01)
    assert set(partly.budgets["miss_pct"]) == {"interpolation", "review"} and partly.summary["unverified"]
    wholly = derive(replace(survey, corrections=dict.fromkeys(REVIEW.figures, halved)))
    assert not wholly.summary["unverified"] and not wholly.layers["hills"]["unverified"].any()

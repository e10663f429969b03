import datetime
from dataclasses import replace

import numpy as np
import pytest
import shapely

from fieldmap.core.language import catalogue
from fieldmap.crops.base import FieldSurvey, Sighting
from fieldmap.crops.maize import derive as module
from fieldmap.crops.maize import expected
from fieldmap.crops.maize.derive import derive
from fieldmap.crops.maize.layers import DROUGHT, SUMMARY
from fieldmap.fields.grid import Grid
from fieldmap.simulate.drone import FARM
from fieldmap.stats.correction import Correction

CARD = {
    "errors": {"leaves_sd": 0.1, "density_sd": 0.02, "variance_per_plant": 0.05},
    "visible_by_stage": {"stage": [2, 6, 8, 10], "leaves": [2, 5, 6, 6.5]},
}
DAY = datetime.date(2026, 7, 1)
# 17.5 °C·d a day for 17 days is stage 6, at which the card has 5 leaves showing.
THERMAL = {"sown": "2026-06-14", "weather": {"first": "2026-06-01", "celsius": [[25.5, 25.5]] * 40}}


def survey(
    leaves, settings=None, *, seed=0, cell_m=2, date=DAY, earlier=(), closed=lambda x: False, skip=lambda x: False
):
    """A field of 24 m by 12 m in strips of 4 m. `leaves` gives the mean by easting, and NaN for bare ground."""
    rng, sightings = np.random.default_rng(seed), []
    for left in range(0, 24, 4):
        points = np.mgrid[left + 0.25 : left + 4 : 0.5, 0.125:12:0.25].reshape(2, -1).T
        counts = leaves(points[:, 0]) + rng.normal(0, 0.7, len(points))
        kept = np.isfinite(counts) & (not closed(left))
        arrays = {
            "xy": points[kept],
            "leaves": counts[kept],
            "closed_xy": points[:: 16 if closed(left) else 1][: 99 * closed(left)],
        }
        share = shapely.Polygon() if closed(left) else shapely.box(left, 0, left + 4, 12)
        if not skip(left):
            sightings.append(Sighting(share, 48 - share.area, 3, 0.01, lambda arrays=arrays: arrays))
    grid = Grid(shapely.box(0, 0, 24, 12), cell_m)
    return FieldSurvey("f", date, FARM, grid, sightings, settings or {}, CARD, lambda: earlier)


def cells_of(derived):
    rows = derived.layers["drought"]
    return rows, shapely.get_x(shapely.centroid(rows["geometry"]))


def dry_east(x):
    return np.where(x > 16, 3.0, 5.0)


def test_thermal_time_finds_the_dry_part_and_the_stand():
    derived = derive(survey(dry_east, THERMAL))
    (rows, x), summary = cells_of(derived), derived.summary
    assert summary["lag_basis"] == "thermal time" and summary["unverified"]
    assert summary["leaves_expected"] == pytest.approx(5)
    assert summary["leaf_lag"] == pytest.approx(2 / 3, abs=0.05)
    assert summary["plants_m2"] == pytest.approx(8)
    assert summary["stressed_pct"] == pytest.approx(100 / 3)
    assert set(rows["stress"][x > 16]) == {"severe"} and set(rows["stress"][x < 16]) <= {"none", None}
    assert np.isnan(rows["leaf_rate"]).all() and rows["unverified"].all()
    assert set(rows) - {"geometry"} | {"flight", "field", "field_id"} == {column.name for column in DROUGHT.columns}
    assert set(summary) - {"note", "unverified"} == {column.name for column in SUMMARY}


@pytest.mark.parametrize("cell_m", [0.5, 1, 2, 5])
def test_an_even_field_shows_no_lag_behind_its_luckiest_cells(cell_m):
    derived = derive(survey(lambda x: 4.0, cell_m=cell_m))
    rows, _ = cells_of(derived)
    assert abs(derived.summary["leaf_lag"]) < 0.1
    assert derived.summary["stressed_pct"] < 1 and (rows["stress"] == "none").mean() > 0.9
    assert derived.summary["lag_basis"] == "best part" and expected.RELATIVE in derived.summary["note"]


def test_a_reference_area_overrules_thermal_time():
    area = FARM.unproject(shapely.box(0, 0, 4, 12)).wkt
    summary = derive(survey(lambda x: np.where(x < 4, 4.2, 3.2), THERMAL | {"reference": area})).summary
    assert summary["lag_basis"] == "reference area"
    assert summary["leaves_expected"] == pytest.approx(4.2, abs=0.1)


@pytest.mark.parametrize(
    ("settings", "date", "note"),
    [
        ({"reference": FARM.unproject(shapely.box(50, 0, 60, 9)).wkt}, DAY, expected.NO_REFERENCE),
        (THERMAL, datetime.date(2026, 7, 20), expected.NO_WEATHER),
        (THERMAL, datetime.date(2026, 6, 10), expected.NOT_YOUNG),
        (THERMAL, None, expected.UNDATED),
    ],
)
def test_a_basis_that_cannot_be_used_is_named(settings, date, note):
    summary = derive(survey(dry_east, settings, date=date)).summary
    assert summary["lag_basis"] == "best part" and note in summary["note"]


def test_a_closed_canopy_gets_no_count_and_is_not_interpolated():
    derived = derive(survey(dry_east, THERMAL, closed=lambda left: left < 16))
    rows, x = cells_of(derived)
    for name in ("plants", "plants_m2", "leaves", "leaf_lag"):
        assert np.isnan(rows[name][x < 16]).all() and np.isfinite(rows[name][x > 16]).all()
    assert np.isnan(derived.summary["leaves"]) and np.isnan(derived.summary["plants_m2"])
    assert module.NO_WHOLE in derived.summary["note"]


@pytest.mark.parametrize(("closed", "note", "stand"), [(True, module.CLOSED, np.nan), (False, module.BARE, 0)])
def test_a_field_with_nothing_to_count_says_why(closed, note, stand):
    derived = derive(survey(lambda x: np.nan, THERMAL, closed=lambda left: closed))
    rows, _ = cells_of(derived)
    assert derived.summary["note"] == note and derived.summary["plants_m2"] == pytest.approx(stand, nan_ok=True)
    assert np.isnan(rows["leaves"]).all() and set(rows["stress"]) == {None}


def test_bare_ground_has_a_stand_of_zero_and_no_leaves():
    derived = derive(survey(lambda x: np.where(x < 6, np.nan, 4)))
    rows, x = cells_of(derived)
    assert (rows["plants_m2"][x < 6] == 0).all() and np.isnan(rows["leaves"][x < 6]).all()
    assert derived.summary["leaves"] == pytest.approx(4, abs=0.05)


def test_unseen_ground_is_interpolated():
    rows, x = cells_of(derive(survey(lambda x: 3 + x / 12, skip=lambda left: left == 12)))
    unseen = (x > 12) & (x < 16)
    assert (rows["measured"] == ~unseen).all() and np.isnan(rows["plants"][unseen]).all()
    assert rows["leaves"][unseen] == pytest.approx(3 + x[unseen] / 12, abs=0.15)


def test_a_flat_growth_line_is_stress_in_a_crop_that_began_ahead():
    settings = {"reference": FARM.unproject(shapely.box(0, 0, 8, 12)).wkt}
    first = survey(lambda x: np.where(x > 16, 4.4, 3), date=DAY - datetime.timedelta(8), seed=1)
    later = {"leaves": lambda x: np.where(x > 16, 4.9, 5), "settings": settings}
    (alone, x), (rows, _) = cells_of(derive(survey(**later))), cells_of(derive(survey(**later, earlier=[first])))
    assert rows["leaf_rate"][x < 16].mean() == pytest.approx(2 / 8, abs=0.02)
    assert rows["leaf_rate"][x > 16].mean() == pytest.approx(0.5 / 8, abs=0.02)
    assert rows["lag_gained"][x > 16].mean() == pytest.approx(1.5, abs=0.15)
    assert set(alone["stress"][x > 16]) == {"none"} and set(rows["stress"][x > 16]) <= {"mild", "severe"}


@pytest.mark.parametrize("settings", [THERMAL, {}])
def test_checks_correct_the_figures_and_lift_the_mark(settings):
    checks = {"leaves": Correction(1, 1, 0.05, 4, 25), "plants_m2": Correction(0.9, 0, 0.1, 8, 25)}
    derived = derive(replace(survey(lambda x: 4.0, settings), corrections=checks))
    figures = [derived.summary[name] for name in ("leaves", "leaf_lag", "plants_m2")]
    assert figures == pytest.approx([5, 0, 7.2], abs=0.1) and not derived.summary["unverified"]
    assert cells_of(derived)[0]["leaves"].mean() == pytest.approx(5) and "model" not in derived.budgets["leaves"]


def test_no_cell_is_cleared_once_the_count_levels_off():
    derived = derive(survey(lambda x: 6.4))
    assert set(cells_of(derived)[0]["stress"]) == {None} and module.LATE in derived.summary["note"]


def test_every_sentence_of_a_note_is_translated():
    texts = [text for part in (module, expected) for name, text in vars(part).items() if name.isupper()]
    sentences = [part.rstrip(".") + "." for text in texts if str(text).endswith(".") for part in text.split(". ")]
    assert len(sentences) > 10 and set(sentences) <= set(catalogue("zh"))

from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree

from fieldmap.crops.rice.layers import MISSING
from fieldmap.crops.rice.rows.lattice import as_points
from fieldmap.crops.rice.rows.layout import Spacing, lay_out
from fieldmap.simulate.rice.stand import Transplanter

VIEW = shapely.box(0, 0, 7, 6)
SOUND = Transplanter(missing=0, runs=0)


def planted(machine, area=VIEW, seed=0):
    return machine.plant(area, np.random.default_rng(seed))


def rows_of(stand, given=None, scale=1):
    view = shapely.transform(VIEW.buffer(-0.04), lambda xy: xy * scale)
    return lay_out(stand.xy[stand.state != MISSING] * scale, view, given or Spacing())


def share_near(points, others, reach=0.075):
    inner = points[shapely.contains_xy(VIEW.buffer(-0.5), points)]
    return np.mean(KDTree(others).query(inner)[0] < reach)


@settings(max_examples=20)
@given(st.floats(0, 180), st.floats(0.25, 0.33), st.floats(0.12, 0.2), st.sampled_from([1, 200]))
def test_curved_rows_give_their_spacings_and_gaps_at_any_bearing_and_in_any_unit(bearing, row_m, hill_m, scale):
    stand = planted(Transplanter(row_m, hill_m, bearing, sway_m=0.15, jitter_m=0.008))
    layout = rows_of(stand, scale=scale)
    found, true = as_points(layout.gaps.at) / scale, stand.xy[stand.state == MISSING]
    assert layout.lattice.row_spacing / scale == pytest.approx(row_m, rel=0.03)
    assert np.median(layout.links.spacing) / scale == pytest.approx(hill_m, rel=0.03)
    assert share_near(true, found) > 0.95
    assert share_near(found, true) > 0.95


def test_a_run_knows_its_length():
    stand = planted(replace(SOUND, sway_m=0))
    start = stand.xy[np.linalg.norm(stand.xy - [3, 2], axis=1).argmin()]
    run = (abs(stand.xy[:, 0] - start[0]) < 0.1) & (abs(stand.xy[:, 1] - start[1] - 0.64) < 0.72)
    assert rows_of(stand[~run]).gaps.run_lengths.tolist() == [9] * 9


def test_a_headland_keeps_its_own_direction_and_its_join_has_no_gaps():
    main = planted(SOUND, shapely.box(0, 2.2, 7, 6))
    headland = planted(replace(SOUND, bearing_deg=90, sway_m=0.02), shapely.box(0, 0, 7, 2))
    lost = np.linalg.norm(headland.xy - [3, 1], axis=1).argmin()
    layout = rows_of(main + headland[np.arange(len(headland.xy)) != lost])
    inner = as_points(layout.gaps.at)[abs(layout.gaps.at.real - 3.5) < 3]
    assert len(inner) <= 3
    assert np.linalg.norm(inner - headland.xy[lost], axis=1).min() < 0.04
    assert (abs(layout.lattice.heading.real)[layout.lattice.at.imag < 1.5] > 0.95).all()


@pytest.mark.parametrize(
    ("line", "half_width"),
    [([(-1, 3), (8, 3.2)], 0.15), ([(-1, 1), (8, 5)], 0.4), ([(3, -1), (3, 7)], 0.5)],
    ids=["channel across", "slanting bund", "bund along"],
)
def test_strips_that_were_never_planted_are_not_misses(line, half_width):
    strip = shapely.LineString(line).buffer(half_width)
    layout = rows_of(planted(replace(SOUND, sway_m=0.02)).within(VIEW - strip))
    assert shapely.contains_xy(strip, as_points(layout.gaps.at)).sum() <= max(4, 0.05 * (strip & VIEW).area / 0.048)


def test_a_skip_of_the_whole_machine_is_missed_hills():
    stand, skip = planted(SOUND), shapely.box(2, 2.5, 3.8, 3.5)
    assert len(rows_of(stand.within(VIEW - skip)).gaps.at) == pytest.approx(len(stand.within(skip).xy), abs=4)


def test_wide_joins_between_passes_are_not_misses():
    assert len(rows_of(planted(replace(SOUND, join_sd_m=0.09))).gaps.at) <= 2


def test_scattered_plants_have_no_gaps_and_their_ground_is_not_judged():
    layout = lay_out(np.random.default_rng(0).random((900, 2)) * [7, 6], VIEW, Spacing())
    assert len(layout.gaps.at) <= 5
    assert layout.open_ground(VIEW)[0].area > 0.9 * VIEW.area


def test_a_spacing_that_the_hills_contradict_is_not_believed():
    stand = planted(Transplanter(hill_spacing_m=0.2))
    assert len(rows_of(stand, Spacing(0.1, 0.6)).gaps.at) == len(rows_of(stand).gaps.at)


def test_a_thin_stand_is_still_read():
    stand = planted(Transplanter(missing=0.35))
    layout = rows_of(stand, Spacing(0.16, 0.3))
    assert share_near(stand.xy[stand.state == MISSING], as_points(layout.gaps.at)) > 0.93


@pytest.mark.parametrize(
    "xy", [np.zeros((0, 2)), np.ones((3, 2)), np.ones((40, 2)), np.outer(np.arange(40), [0.16, 0])]
)
def test_too_few_hills_or_one_row_give_no_layout(xy):
    assert lay_out(xy, VIEW, Spacing()) is None

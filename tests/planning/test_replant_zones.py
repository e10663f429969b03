import itertools
import json
from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from fieldmap.planning.replant import Settings, directions, make_plan
from fieldmap.planning.replant.doubt import Doubt
from fieldmap.planning.replant.need import open_shares
from fieldmap.planning.replant.paddies import Paddy
from fieldmap.planning.replant.wayfinding import COMPASS, find_ways
from fieldmap.planning.replant.zones import best_rectangle
from fieldmap.stats.intervals import rate_interval
from fieldmap.store.opening import writing
from tests.planning.replant_farms import CARD, FARM, HILL_M, ROW_M, Stand, fill_store, gaps, spoiled

POSITION_M2 = ROW_M * HILL_M


def zones_of(tmp_path, stand, seen=None, **settings):
    return make_plan(fill_store(tmp_path / "farm.gpkg", [stand], seen=seen), Settings(**settings)).zones


def paddy(bund=None, points=(), turn_deg=0, bearing_deg=0):
    points = np.reshape(points, (-1, 2)).astype(float)
    turns = np.full(len(points), turn_deg)
    gaps = points, turns, np.ones(len(points))
    return Paddy(FARM, bearing_deg, ROW_M, HILL_M, bund, bund, shapely.Polygon(), *gaps, None, Doubt(0.01, 0.1))


@given(arrays(float, st.tuples(st.integers(1, 5), st.integers(1, 5)), elements=st.integers(-9, 9)))
def test_the_best_rectangle_beats_every_other(gain):
    spans = [[slice(*ends) for ends in itertools.combinations(range(size + 1), 2)] for size in gain.shape]
    total, box = best_rectangle(gain)
    assert total == gain[box].sum() == max(gain[other].sum() for other in itertools.product(*spans))


@pytest.mark.parametrize("run", [1, 2, 7])
def test_neighbours_close_one_position_of_a_run(run):
    assert open_shares(paddy(points=[(0, HILL_M * at) for at in range(run)])).sum() == run - 1
    assert open_shares(paddy(points=[(HILL_M * at, 0) for at in range(run)], turn_deg=90)).sum() == run - 1


def test_gaps_side_by_side_in_two_rows_are_no_run():
    assert open_shares(paddy(points=[(0, 0), (0.22, 0)])).sum() == 0


def test_a_patch_is_one_zone_with_its_amounts_and_directions(tmp_path):
    (zone,) = zones_of(tmp_path, Stand("A", gaps(np.s_[10:16, 30:60]))).to_dict("records")
    assert (zone["hills"], zone["trays"], zone["measured"], zone["status"]) == (180, 180 / 500, True, "planned")
    assert zone["open_m2"] == pytest.approx(6 * 29 * POSITION_M2)
    assert zone["hours"] == pytest.approx((180 / 600 + zone["area_m2"] / 600 + 0.05) / 2)
    assert zone["directions"].replace("3.1 m", "3.2 m") == (  # 3.15 m rounds either way
        "A: From the south-west corner, count east to rows 11–16 (3.2 m to the first). "
        "Go north along the rows, and plant from 4 to 10 m."
    )
    assert directions(zone, "zh").startswith("A：从西南角向东数到第 11–16 行")


@pytest.mark.parametrize("bearing_deg", [0, 22.5, 67, 90, 135, 179])
def test_directions_count_from_the_nearest_corner_at_any_bearing(tmp_path, bearing_deg):
    stand = Stand("A", gaps(np.s_[90, 190:230]), (37.3, -12.9), bearing_deg)
    (zone,) = zones_of(tmp_path, stand).to_dict("records")
    assert (zone["row_first"], zone["row_last"]) == (10, 10)
    assert (zone["from_m"], zone["to_m"]) == pytest.approx((20 * HILL_M, 60 * HILL_M), abs=0.5)
    assert (zone["corner_lon"], zone["corner_lat"]) == pytest.approx(stand.lonlat(99.5, 249.5)[0], abs=1e-7)
    for name, turn_deg in (("corner", 45), ("count_towards", 270), ("wade_towards", 180)):
        assert abs((45 * COMPASS.index(zone[name]) - bearing_deg - turn_deg + 180) % 360 - 180) <= 22.5


@pytest.mark.parametrize(
    "outline",
    [
        [(0, 0), (30, 12), (30, 60), (0, 50)],
        [(0, 0), (40, 0), (15, 60)],
        [(0, 0), (40, 0), (40, 20), (20, 20), (20, 60), (0, 60)],
    ],
)
@given(x=st.floats(1, 38), y=st.floats(1, 55))
def test_following_the_directions_reaches_the_zone_in_any_paddy(outline, x, y):
    bund = shapely.Polygon(outline)
    zone = shapely.box(x, y, x + 3 * ROW_M, y + 2)
    if not bund.contains(zone):
        return
    (way,) = find_ways(paddy(bund), np.array([zone]))
    corner, entry = FARM.xy(np.array([[way[f"{name}_lon"], way[f"{name}_lat"]] for name in ("corner", "entry")]))
    assert min(np.hypot(*(corner - vertex)) for vertex in outline) < 1e-3
    assert bund.exterior.distance(shapely.Point(entry)) < 1e-3
    across = {"east": 1, "west": -1}[way["count_towards"]] * ((way["row_first"] + way["row_last"]) / 2 - 0.5) * ROW_M
    along = {"north": 1, "south": -1}[way["wade_towards"]] * (way["from_m"] + way["to_m"]) / 2
    assert (corner[0] + across, entry[1] + along) == pytest.approx(zone.centroid.coords[0], abs=0.51 * ROW_M)


def test_single_gaps_and_lone_short_runs_are_not_worth_the_walk(tmp_path):
    plan = make_plan(fill_store(tmp_path / "farm.gpkg", [Stand("A", gaps(np.s_[::2, ::4], np.s_[51, 100:104]))]))
    assert plan.zones.empty and plan.shifts() == [] and plan.left_over() == []
    assert "No ground is worth walking to." in plan.notes()


def test_floating_hills_join_the_gaps_beside_them(tmp_path):
    stand = Stand("A", gaps(np.s_[10:14, 30:70:2]), floating=gaps(np.s_[10:14, 31:70:2]))
    (zone,) = zones_of(tmp_path, stand).to_dict("records")
    assert (zone["hills"], zone["open_m2"]) == (160, pytest.approx(4 * 39 * POSITION_M2))


def test_wide_bare_ground_goes_to_the_machine_if_there_is_one(tmp_path):
    stand = Stand("A", gaps(np.s_[20:60, 30:150], np.s_[80:82, :]))
    zones = zones_of(tmp_path, stand)
    (machine,) = zones[zones["status"] == "machine"].to_dict("records")
    assert (machine["hills"], machine["crew"], machine["day"]) == (40 * 120, None, None)
    assert zones["hills"].sum() == stand.missing.sum()
    by_hand = zones_of(tmp_path, stand, machine=False)
    assert set(by_hand["status"]) == {"planned"} and by_hand["hours"].max() < 2.1
    assert by_hand["hills"].sum() == stand.missing.sum()


def test_zones_never_overlap_and_hold_the_hills_they_claim(tmp_path):
    stand = Stand("A", spoiled(np.random.default_rng(3), (200, 500)), bearing_deg=31)
    zones = zones_of(tmp_path, stand, machine=False)
    shapes = FARM.project(zones.geometry.to_numpy())
    assert len(zones) > 4 and shapely.union_all(shapes).area == pytest.approx(zones["area_m2"].sum())
    points = FARM.xy(stand.lonlat(*np.nonzero(stand.missing)))
    assert [shapely.contains_xy(shape, *points.T).sum() for shape in shapes] == pytest.approx(
        list(zones["hills"]), abs=1
    )
    merit = zones.sort_values("priority").eval("open_m2 / hours")
    assert merit.is_monotonic_decreasing


def test_a_sampled_flight_gets_zones_from_its_rates_and_says_so(tmp_path):
    stand = Stand("A", gaps(np.s_[20:60, 50:150]))
    store = fill_store(tmp_path / "farm.gpkg", [stand], seen=lambda row, hill: (row % 8 < 3) & (hill % 15 < 5))
    plan = make_plan(store, Settings(machine=False))
    assert not plan.zones["measured"].any() and plan.zones["directions"].str.contains("interpolated").all()
    assert plan.zones["hills"].sum() == pytest.approx(stand.missing.sum(), rel=0.15)
    assert shapely.contains_xy(plan.zones.union_all(), *stand.lonlat(*np.nonzero(stand.missing)).T).mean() > 0.95
    assert any("interpolated" in line for line in plan.notes())


def test_a_headland_is_marked_and_a_grazed_field_still_gets_its_zones(tmp_path):
    stand = Stand("A", gaps(np.s_[10:16, 30:60]), bearing_deg=40)
    store = fill_store(tmp_path / "farm.gpkg", [stand])
    whole = make_plan(store).zones
    with writing(store) as opened:
        opened.update("field_summary", dict.fromkeys(("row_spacing_m", "hill_spacing_m", "row_bearing_deg")))
    grazed = make_plan(store)
    assert list(grazed.zones["directions"]) == list(whole["directions"])
    assert any("only part of A" in line for line in grazed.notes())

    fill_store(store, [replace(stand, missing=gaps(np.s_[10:16, :60]))])
    with writing(store) as opened:
        opened.update("field_summary", {"row_bearing_deg": 130})
    assert make_plan(store).zones["directions"].str.contains("another way").all()


@pytest.mark.parametrize(
    ("holes", "factor", "shift", "hills"),
    [
        (3, 0.9, 0, 0.9 * 240),
        (3, 1.25, 0, 1.25 * 240),
        (3, 1, -0.001, 0.9 * 240),
        (3, 1, 0.05, 240 + 18),
        (None, 1.5, 0, 360),
    ],
)
def test_amounts_follow_a_checked_sample_but_never_pass_the_positions(tmp_path, holes, factor, shift, hills):
    missing = gaps(np.s_[10:16, 30:90])
    if holes:
        missing[:, ::holes] = False
    store = fill_store(tmp_path / "farm.gpkg", [Stand("A", missing)])
    with writing(store) as opened:
        found = {"miss_pct": {"factor": factor, "shift": shift, "raw": 0.01}}
        opened.update("field_summary", {"corrections": json.dumps(found)})
    plan = make_plan(store)
    assert plan.zones["hills"].sum() == pytest.approx(hills, abs=12)  # a hill at each end of the six rows
    assert any("corrected" in line for line in plan.notes())


def test_every_amount_lies_in_its_interval(tmp_path):
    stand = Stand("A", spoiled(np.random.default_rng(3), (200, 500)) | gaps(np.s_[20:60, 30:150], shape=(200, 500)))
    zones = zones_of(tmp_path, stand, seen=lambda row, hill: (row < 100) | (hill % 100 < 20))
    assert {"machine", "planned"} <= set(zones["status"]) and set(zones["measured"]) == {True, False}
    for name in ("hills", "trays", "open_m2", "hours"):
        assert (zones[f"{name}_low"] <= zones[name]).all() and (zones[name] <= zones[f"{name}_high"]).all()
    assert (zones["hills_low"] < zones["hills_high"]).all()
    assert (zones["hills_high"] <= 1.1 * zones["area_m2"] / POSITION_M2 + 3).all()
    width = ((zones["hills_high"] - zones["hills_low"]) / zones["hills"]).groupby(zones["measured"]).median()
    assert width[False] > 1.25 * width[True]


def test_checks_narrow_the_zones_intervals():
    def interval(**budget):
        survey = {"miss_pct": 8, "floating_pct": None, "budget": json.dumps({"miss_pct": budget})}
        return Doubt.of(survey, CARD).gaps(400, 1000, 0, 0)

    (low, high), (checked_low, checked_high) = interval(model=2, interpolation=5), interval(review=0.4)
    assert low < checked_low < 400 < checked_high < high
    sd = (120**2 + 20**2 + 4**2 + 10) ** 0.5  # of thin stands, which no check removes; the checks' two; and chance
    assert (checked_low, checked_high) == pytest.approx(
        np.multiply(rate_interval(0.4, sd / 1000, 1000), 1000), rel=0.01
    )

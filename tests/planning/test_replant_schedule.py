import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.replant import ceiling_m2, in_turn
from fieldmap.planning.replant.routes import MOVING_H, Jobs, untangle
from fieldmap.planning.replant.schedule import Means, schedule


def jobs(hours, saved_m2, last_day=0, trays=1, xy=(0, 0), paddy=0, wade_m=0):
    hours, saved_m2, last_day, trays, paddy, wade_m = np.broadcast_arrays(
        hours, saved_m2, last_day, trays, paddy, wade_m
    )
    xy = np.broadcast_to(xy, (len(hours), 2))
    return Jobs(xy, xy, paddy, wade_m, hours, trays, saved_m2.astype(float), last_day, 1000, 4000)


def scattered(seed, count, days):
    rng = np.random.default_rng(seed)
    paddy, hours = rng.integers(8, size=count), rng.uniform(0.05, 1, count)
    xy = rng.uniform(0, 1500, (8, 2))[paddy] + rng.uniform(0, 60, (count, 2))
    last_day, saved_m2 = rng.integers(-1, days, size=8)[paddy], hours * rng.uniform(16, 55, count)
    return jobs(hours, saved_m2, last_day, hours * rng.uniform(1, 2, count), xy, paddy, rng.uniform(0, 40, count))


def chosen(routes):
    return sorted(zone for route in routes.values() for zone in route)


@given(st.integers(0, 999), st.integers(1, 40), st.integers(1, 3), st.integers(1, 4), st.sampled_from([0, 6, math.inf]))
def test_a_schedule_keeps_every_limit(seed, count, crews, days, trays):
    work, means = scattered(seed, count, days), Means(crews, days, 3, trays)
    routes = schedule(work, means)
    zones = chosen(routes)
    assert len(set(zones)) == len(zones) and work.trays[zones].sum() <= trays + 1e-9
    for (day, crew), route in routes.items():
        assert crew < crews and day <= work.last_day[route].min() and work.length_h(route) <= 3 + 1e-9
    assert work.saved_m2[zones].sum() <= ceiling_m2(work, means) + 1e-6
    assert sorted(routes) == [divmod(slot, crews) for slot in range(len(routes))]


def test_the_early_deadline_comes_before_the_worse_zone():
    routes = schedule(jobs([7, 7], [100, 10], last_day=[1, 0]), Means(1, 2, 8, math.inf))
    assert {shift: list(route) for shift, route in routes.items()} == {(0, 0): [1], (1, 0): [0]}


def test_with_time_to_spare_the_best_comes_first_and_the_work_ends_early():
    routes = schedule(jobs([7, 7, 0.5], [10, 100, 1], last_day=[6, 5, 6]), Means(1, 7, 8, math.inf))
    assert list(routes) == [(0, 0), (1, 0)] and 1 in routes[0, 0] and chosen(routes) == [0, 1, 2]


def test_scarce_trays_go_where_each_saves_most():
    work = jobs([1, 1, 1], [30, 20, 20], last_day=[3, 0, 0], trays=[2, 1, 1])
    assert chosen(schedule(work, Means(1, 4, 8, 2))) == [1, 2]


def test_crews_do_not_cross_the_farm_for_nothing():
    paddy = np.arange(12) % 2
    routes = schedule(
        jobs(1, 30 - np.arange(12), xy=paddy[:, None] * (3000, 0), paddy=paddy), Means(2, 1, 6.5, math.inf)
    )
    assert [len(set(paddy[route])) for route in routes.values()] == [1, 1] and len(chosen(routes)) == 12


def test_travel_goes_by_the_bund_unless_the_next_zone_is_in_sight():
    work = jobs(1, [1] * 4, xy=[(0, 0), (10, 0), (40, 0), (10, 0)], paddy=[0, 0, 0, 1], wade_m=20)
    assert work.travel_h(0, np.arange(1, 4)) == pytest.approx([0.01, 0.04 + 0.013, 0.04 + 0.00325 + MOVING_H])


def test_zones_along_a_line_are_visited_in_order():
    work = jobs(1, [1] * 6, xy=np.arange(6)[:, None] * (100, 0))
    assert list(untangle(work, np.array([2, 5, 0, 3, 1, 4]))) in ([0, 1, 2, 3, 4, 5], [5, 4, 3, 2, 1, 0])


@pytest.mark.parametrize("seed", range(3))
def test_it_saves_more_than_worst_first(seed):
    work, means = scattered(seed, 200, 3), Means(2, 3, 8, math.inf)
    worst_first = np.concatenate(in_turn(work, means, -work.saved_m2))
    assert work.saved_m2[chosen(schedule(work, means))].sum() > 1.1 * work.saved_m2[worst_first].sum()

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldmap.stats.intervals import Estimate, interval, rate_interval
from fieldmap.stats.surface import Tally, estimate_surface

CENTRES = np.indices((24, 12)).reshape(2, -1).T * 5.0
AREAS = np.full(len(CENTRES), 25.0)


def sample(density, cells):
    return Tally(np.arange(len(cells)), cells, AREAS[cells], density[cells] * 25, AREAS[cells])


@pytest.mark.parametrize("photos", [6, 30])
def test_intervals_cover_the_truth_of_random_fields(photos):
    rng = np.random.default_rng(photos)
    distances = np.hypot(*(CENTRES[:, None] - CENTRES).T)
    roots = [np.linalg.cholesky(np.exp(-distances / length)) for length in (4, 20, 80)]
    fields, cells, widths = [], [], []
    for trial in range(150):
        density = 500 + rng.uniform(20, 120) * roots[trial % 3] @ rng.normal(size=len(CENTRES))
        seen = rng.choice(len(CENTRES), photos, replace=False)
        surface = estimate_surface(CENTRES, AREAS, sample(density, seen), usual_sd=75)
        fields.append(abs(surface.mean - density.mean()) < 1.96 * surface.mean_sd)
        cells.append((abs(surface.value - density) < 1.96 * surface.sd)[~surface.measured].mean())
        widths.append((surface.mean - density.mean()) / surface.mean_sd)
    assert np.mean(fields) >= 0.92
    assert 0.92 <= np.mean(cells) <= 0.99
    assert np.std(widths) > 0.65  # not covered by being needlessly wide


@given(st.lists(st.integers(0, len(CENTRES) - 1), min_size=1, max_size=40, unique=True), st.integers(0, 9))
def test_measured_cells_keep_their_value_and_the_map_adds_up(seen, seed):
    density = np.random.default_rng(seed).uniform(0, 700, len(CENTRES))
    surface = estimate_surface(CENTRES, AREAS, sample(density, np.array(seen)), usual_sd=75)
    assert set(np.flatnonzero(surface.measured)) == set(seen)
    assert surface.value[seen] == pytest.approx(density[seen])
    assert surface.mean == pytest.approx(surface.value.mean())
    assert (surface.value >= 0).all() and (surface.sd[~surface.measured] > 0).all()


def test_a_field_seen_whole_has_no_sampling_error():
    density = np.random.default_rng(0).uniform(0, 700, len(CENTRES))
    surface = estimate_surface(CENTRES, AREAS, sample(density, np.arange(len(CENTRES))), usual_sd=75)
    assert (surface.mean, surface.mean_sd) == (pytest.approx(density.mean()), 0)


def test_many_cells_follow_a_trend():
    centres = np.indices((150, 80)).reshape(2, -1).T * 1.0
    density, seen = 300 + 2 * centres[:, 0] - centres[:, 1], np.arange(0, len(centres), 13)
    ones = np.ones(len(seen))
    surface = estimate_surface(
        centres, np.ones(len(centres)), Tally(seen, seen, ones, density[seen], ones), usual_sd=75
    )
    assert abs(surface.value - density).max() < 4


@given(st.floats(0, 1e4), st.floats(0, 100), st.floats(0, 0.5))
def test_an_interval_holds_its_value_and_is_never_negative(value, sd, relative):
    low, high = interval(value, sd, relative)
    assert 0 <= low <= value <= high


@given(st.integers(1, 10_000), st.floats(0, 1))
def test_a_rate_interval_has_width_even_at_zero(trials, share):
    rate = round(share * trials) / trials
    low, high = rate_interval(rate, np.sqrt(rate * (1 - rate) / trials), trials)
    assert 0 <= low <= rate <= high <= 1 and high > low


@given(st.floats(1e-6, 0.5), st.floats(1e-4, 0.1))
def test_a_rate_interval_reaches_about_as_far_as_its_error(rate, sd):
    assert rate + 1.4 * sd < rate_interval(rate, sd, 1000)[1] < rate + 3.5 * sd


def test_a_budget_names_its_largest_cause_first():
    estimate = Estimate(500, {"sampling": 30}, {"model": 0.1}).times(0.01, ear_mass=0.2)
    assert estimate.budget == pytest.approx({"ear_mass": 1, "model": 0.5, "sampling": 0.3})
    assert next(iter(estimate.budget)) == "ear_mass"

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldmap.crops.maize.stress import classify, slopes


@given(st.lists(st.tuples(st.floats(1, 9), st.floats(0.1, 2)), min_size=2, max_size=6))
def test_slopes_are_weighted_least_squares_over_the_known_days(flights):
    values, sds = np.array(flights).T
    days = np.arange(len(values)) ** 2
    slope, sd, span = slopes([-5, *days], np.append(np.nan, values)[:, None], np.append(1, sds)[:, None])
    line, covariance = np.polyfit(days, values, 1, w=1 / sds, cov="unscaled")
    assert (slope[0], sd[0], span[0]) == pytest.approx((line[0], covariance[0, 0] ** 0.5, days[-1]), abs=1e-6)


@pytest.mark.parametrize(
    ("lag", "sd", "stress"),
    [(0.1, 0.2, "none"), (0.1, 0.6, None), (0.9, 0.3, "mild"), (0.9, 0.6, None), (2, 0.4, "severe"), (2, 0.9, "mild")],
)
def test_a_class_needs_its_interval(lag, sd, stress):
    assert classify([(np.array([lag, np.nan]), np.array([sd, sd]))]).tolist() == [stress, None]

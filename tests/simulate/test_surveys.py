import pytest

from fieldmap.crops import NAMES
from fieldmap.simulate.surveys import coverage


@pytest.mark.parametrize("crop", NAMES)
@pytest.mark.parametrize(("sparse", "reviewed"), [(True, False), (False, True)])
def test_intervals_mostly_hold_the_truth(crop, sparse, reviewed):
    """A short run of benchmarks/intervals.py, which catches an error left out of a budget."""
    assert min(coverage(crop, 100, sparse=sparse, reviewed=reviewed).values()) >= 0.87

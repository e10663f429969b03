import numpy as np
import pytest
import shapely

from fieldmap.crops.base import FieldSurvey, Sighting
from fieldmap.crops.wheat.derive import derive
from fieldmap.crops.wheat.doubt import near_misses
from fieldmap.fields.grid import Grid
from fieldmap.simulate.drone import FARM

CARD = {"errors": {"new_site_sd": 0.1, "variance_per_ear": 0.5}, "near_misses_per_ear": 0.25}


def test_near_misses_score_from_half_the_threshold_up_to_it():
    assert near_misses(np.array([0.19, 0.2, 0.39, 0.4, 0.9]), 0.4) == 2


@pytest.mark.parametrize(("missed", "model_sd"), [(0, 0.1), (2000, 0.1), (4000, 0.2), (10**6, 0.4)])
def test_wheat_that_the_model_finds_hard_gets_a_wider_interval(missed, model_sd):
    area, points = shapely.box(0, 0, 4, 4), np.random.default_rng(0).uniform(0, 4, (8000, 2))
    sighting = Sighting(area, 0, 1.2, 0, {"xy": points, "near_misses": np.array([missed])}.copy)
    summary = derive(FieldSurvey("", None, FARM, Grid(area, 1), [sighting], {}, CARD)).summary
    assert np.log(summary["ears_m2_high"] / summary["ears_m2"]) / 1.96 == pytest.approx(model_sd, rel=0.05)

from pathlib import Path

import geopandas
import numpy as np
import pytest
import shapely

from fieldmap.crops.rice.layers import DAMAGED, FLOATING, MISSING, QUALIFIED
from fieldmap.simulate.rice.conditions import SUN_DEG, Conditions, draw_conditions
from fieldmap.simulate.rice.sample import GOOD, POOR, sample_stand
from fieldmap.simulate.rice.seedlings import grow
from fieldmap.simulate.rice.stand import Transplanter


def test_a_transplanter_plants_at_its_density_and_rates():
    machine = Transplanter(bearing_deg=40, join_sd_m=0, runs=0, missing=0.05, floating=0.1, damaged=0.2)
    stand = machine.plant(shapely.box(0, 0, 20, 20), np.random.default_rng(0))
    assert len(stand.xy) == pytest.approx(400 / 0.3 / 0.16, rel=0.02)
    assert np.bincount(stand.state)[[MISSING, FLOATING, DAMAGED]] / len(stand.xy) == pytest.approx(
        [0.05, 0.095, 0.19], abs=0.012
    )


def test_floating_and_damaged_hills_lie_lower_than_sound_ones():
    def height_m(state):
        return np.mean([grow(state, Conditions(), np.random.default_rng(n)).spines[..., 2].max() for n in range(20)])

    assert height_m(FLOATING) < 0.02 and height_m(DAMAGED) < 0.75 * height_m(QUALIFIED)


def test_held_out_suns_are_lower_than_any_in_training():
    assert max(draw_conditions(np.random.default_rng(n), True).sun_elevation_deg for n in range(50)) <= SUN_DEG[0]


def test_the_sample_boundaries_hold_the_samples_true_rates():
    fields, stand = geopandas.read_file(Path(__file__).parents[2] / "sample_fields/rice.geojson"), sample_stand()
    rates = [100 * np.mean(stand.within(paddy).state == MISSING) for paddy in (GOOD, POOR)]
    assert fields.true_miss_pct.tolist() == pytest.approx(rates, abs=0.01)
    assert fields["name"].str.contains("simulated").all()

from dataclasses import replace

import numpy as np
import pytest

from fieldmap.crops.maize.canopy import cover
from fieldmap.simulate.maize.conditions import LEFT_OUT, Conditions, draw_conditions
from fieldmap.simulate.maize.side import side_view
from fieldmap.simulate.maize.stand import sow
from fieldmap.simulate.maize.top import scene


def test_a_side_view_has_its_leaves_where_it_says():
    rng = np.random.default_rng(0)
    for leaves in (2, 8, 18):
        view = side_view(leaves, rng)
        x, y = view.roots.astype(int).T
        blue = view.image[..., 0]
        assert len(view.tips) == leaves and np.median(blue[y, x]) < 0.7 * np.median(blue)


def test_a_stand_has_the_density_and_lag_that_it_was_sown_with():
    conditions = Conditions(skipped=0.1, doubled=0, heading_deg=30)
    stand = sow((0, 0, 10, 10), conditions, np.random.default_rng(0), lambda points: 2.0 * (points[:, 0] > 5))
    east = stand.whorls[:, 0] > 5
    assert len(stand.stages) == pytest.approx(100 * 0.9 / 0.6 / 0.25, rel=0.04)
    assert stand.stages[~east].mean() - stand.stages[east].mean() == pytest.approx(2, abs=0.12)


def test_older_plants_hide_two_to_four_leaves_and_then_close_the_canopy():
    rng = np.random.default_rng(0)
    young, older, closed = (scene(replace(Conditions(), stage=stage), 1.6, 2.5, rng) for stage in (3.5, 9.5, 13))
    assert (np.floor(young.stages) - young.leaves).mean() < 0.4
    assert 2 <= (np.floor(older.stages) - older.leaves).mean() <= 4
    assert cover(young.image, 2.5) < 0.05 and cover(closed.image, 2.5) > 0.6


def test_training_never_draws_a_condition_that_is_left_out():
    rng = np.random.default_rng(0)
    drawn = [draw_conditions(rng, (3, 9)) for _ in range(500)]
    for changes in LEFT_OUT.values():
        name, value = next(iter(changes.items()))
        seen = [getattr(conditions, name) for conditions in drawn]
        if name == "soil":
            seen, value = [soil[2] for soil in seen], value[2]
        assert not min(seen) <= value <= max(seen)

"""A rice survey as the model might have recorded it."""

import numpy as np
import shapely

from fieldmap.core.arrays import Array, Points
from fieldmap.crops.base import FieldSurvey, Sighting
from fieldmap.crops.rice.layers import MISSING, QUALIFIED
from fieldmap.crops.rice.picture import Positions
from fieldmap.crops.rice.rates import RATES, SLIP_VARIANCE, model_sd
from fieldmap.crops.rice.stored import pack
from fieldmap.fields.grid import Grid
from fieldmap.simulate.drone import FARM
from fieldmap.simulate.surveys import Setup, Trial, lay_out, variation

HILLS, SPACING_M = np.array([20, 8]), np.array([0.16, 0.3])
"""Of one photo, along the rows and across them."""


def observe(setup: Setup, rng: np.random.Generator) -> Trial:
    area, shares = lay_out(setup.sparse, tuple(HILLS * SPACING_M), rng)
    patterns = [(variation(area, rng), rng.uniform(0.02, 0.08), rng.uniform(0.1, 0.5)) for _ in RATES]

    def chances(points: Points) -> Array:
        return np.column_stack(
            [(mean * np.exp(spread * waves(points))).clip(0, 0.3) for waves, mean, spread in patterns]
        )

    grid = (np.indices(HILLS.tolist()).reshape(2, -1).T + 0.5) * SPACING_M
    points = np.vstack([grid + share.bounds[:2] for share in shares])
    drawn = (rng.random((len(points), 1)) > chances(points).cumsum(axis=1)).sum(axis=1)
    states = np.array([*RATES.values(), QUALIFIED])[drawn]
    called = _misjudge(states, setup, rng)
    sightings = [
        Sighting(share, 0, 1, 0.01, _stored(xy, state).copy)
        for share, xy, state in zip(shares, *(np.split(part, len(shares)) for part in (points, called)), strict=True)
    ]

    seen, probes = shapely.union_all(shares), rng.random((4000, 2)) * area.bounds[2:]
    unseen = chances(probes[~shapely.contains_xy(seen, *probes.T)])
    outside = round((area.area - seen.area) / SPACING_M.prod())
    expected = unseen.mean(axis=0) if len(unseen) else np.zeros(len(RATES))
    truth = {
        f"{name}_pct": 100 * ((states == state).sum() + rng.binomial(outside, chance)) / (len(points) + outside)
        for (name, state), chance in zip(RATES.items(), expected, strict=True)
    }
    return Trial(FieldSurvey("", None, FARM, Grid(area, 3), sightings, {}, setup.card), truth, points, states)


def _misjudge(states: Array, setup: Setup, rng: np.random.Generator) -> Array:
    """Each fault is confused with qualified both ways by chance, and more one way by the model's bias."""
    called = states.copy()
    for name, state in RATES.items():
        rate = max(float(np.mean(states == state)), 1e-6)
        bias = rng.normal(0, model_sd(setup.card["errors"], name, rate)) if setup.bias is None else setup.bias * rate
        invented = max((SLIP_VARIANCE + bias) / 2, bias, 0)
        sound, luck = (states == QUALIFIED) & (called == QUALIFIED), rng.random(len(states))
        called[sound & (luck < invented / sound.mean())] = state
        called[(states == state) & (luck < (invented - bias) / rate)] = QUALIFIED
    return called


def _stored(xy: Points, state: Array) -> dict[str, Array]:
    ones = np.ones(len(xy))
    steps = SPACING_M[0] * ones
    positions = Positions(xy, state, (state == MISSING).astype(int), ones + 0j, steps, steps, ones)
    return pack(positions, SPACING_M[1], shapely.Polygon(), classified=True)

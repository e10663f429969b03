"""A stand of young maize among weeds, as leaves in space. Lengths are metres."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from affine import Affine

from fieldmap.core.arrays import Array, Points
from fieldmap.core.columns import Columns
from fieldmap.imagery.frame import move
from fieldmap.simulate.maize.blades import Blades
from fieldmap.simulate.maize.conditions import Conditions

POINTS = 13
# Of full-grown leaves, from the first. Rounded figures for a common hybrid.
LENGTHS_M = np.array([6, 12, 19, 28, 39, 51, 63, 74, 84, 88, 90, 90, 88, 84, 78, 70]) / 100
WIDTHS_M = np.array([1.6, 1.8, 2.2, 3, 4, 5.2, 6.6, 7.8, 8.7, 9.2, 9.5, 9.5, 9.3, 9, 8.5, 8]) / 100
COLLARS_M = np.array([3, 5.5, 8, 11, 15, 20, 27, 36, 48, 62, 78, 94, 110, 126, 142, 158]) / 100
LIVING = 5.5
"""The first leaf dies when this many more have appeared; later ones live longer."""


@dataclass(frozen=True)
class Leaves(Columns):
    ribbons: Array
    colours: Array
    """At the base and at the tip of each."""
    plant: Array
    """The number of its plant, or -1 for a weed's or a dead leaf."""


@dataclass(frozen=True)
class Stand:
    conditions: Conditions
    whorls: Array
    """East, north and height of each plant's heart."""
    stages: Array
    throats_m: Array
    """The radius of the dark hollow in the whorl, in the plants that show one."""
    leaves: Leaves


def sow(
    bounds: tuple[float, float, float, float],
    conditions: Conditions,
    rng: np.random.Generator,
    lag: Callable[[Points], Array] = lambda points: np.zeros(len(points)),
) -> Stand:
    """Rows run along the heading, one of them through the origin. `lag` holds plants back by that many leaves."""
    low, high = np.reshape(bounds, (2, 2))
    turn = Affine.rotation(-conditions.heading_deg)
    corners = move(np.array([low, high, [low[0], high[1]], [high[0], low[1]]]), ~turn)
    steps = np.array([conditions.row_m, conditions.plant_m])
    rows, places = (np.arange(*ends) for ends in zip(corners.min(0) // steps, corners.max(0) // steps + 2, strict=True))
    across, along = np.meshgrid(rows, places)
    points = np.column_stack([across.ravel(), (along + rng.random(len(rows))).ravel()]) * steps
    points += rng.normal(0, [0.012, 0.1 * conditions.plant_m], points.shape)
    twins = points[rng.random(len(points)) < conditions.doubled]
    points = move(np.vstack([points, twins + rng.normal([0, 0.07], 0.012, twins.shape)]), turn)
    points = points[((points > low) & (points < high)).all(1) & (rng.random(len(points)) > conditions.skipped)]

    late = rng.exponential(0.8, len(points)) * (rng.random(len(points)) < 0.08)
    stages = rng.normal(conditions.stage - lag(points) - late, conditions.unevenness).clip(2, len(LENGTHS_M))
    whorls, leaves = _maize(points, stages, conditions, rng)
    throats_m = 0.0008 * stages * (stages > 4.5) * (rng.random(len(points)) < 0.5)
    return Stand(conditions, whorls, stages, throats_m, leaves + _weeds(low, high, conditions, rng))


def _maize(points: Points, stages: Array, conditions: Conditions, rng: np.random.Generator) -> tuple[Array, Leaves]:
    plant, rank = np.nonzero(np.arange(1, len(LENGTHS_M) + 1) <= stages[:, None])

    def vary(sd: float, between_plants: float = 0) -> Array:
        return np.exp(rng.normal(0, sd, len(plant)) + rng.normal(0, between_plants, len(points))[plant])

    age = stages[plant] - rank - 1
    maturity = np.minimum((age + 0.6) / (1.5 + 0.27 * rank), 1)
    dead = age > (LIVING + 0.3 * rank) * vary(0.08)
    sizes = conditions.size * np.exp(rng.normal(0, 0.1, len(points)))
    top_m = np.interp(0.8 * stages - 1.3, np.arange(len(COLLARS_M)), COLLARS_M) * sizes
    lean = np.column_stack([rng.normal(0, 0.07, (len(points), 2)), np.ones(len(points))])
    feet = np.column_stack([points, np.zeros(len(points))])
    size, height_m = sizes[plant], np.minimum(COLLARS_M[rank] * sizes[plant], top_m[plant])
    plane = rng.uniform(0, 2 * np.pi, len(points))[plant] + rng.normal(0, 0.3, len(points))[plant] * rank
    azimuth = plane + np.pi * rank + rng.normal(0, 0.42, len(plant))
    blades = Blades(
        base=feet[plant] + lean[plant] * height_m[:, None],
        length=LENGTHS_M[rank] * size * (0.12 + 0.88 * maturity) * vary(0.08),
        width=WIDTHS_M[rank] * size * conditions.breadth * (0.6 + 0.4 * maturity) * np.where(dead, 0.4, vary(0.08)),
        azimuth=azimuth,
        tilt=(0.15 + 0.5 * maturity**1.3 + 0.05 * age) * np.sqrt(conditions.droop) * vary(0.15, 0.1),
        bend=(0.35 + 1.1 * maturity) * np.minimum(0.55 + 0.2 * rank, 1.1) * conditions.droop * vary(0.25, 0.1),
        stiffness=1.6 * vary(0.2),
        fold=np.interp(maturity, [0.3, 1], [0.8, 0.35]),
        twist=rng.normal(0, 0.5, len(plant)),
        ripple=np.full(len(plant), 0.2),
        break_at=np.ones(len(plant)),
    )
    tip = np.array(conditions.foliage) * vary(0.06, 0.06)[:, None]
    lime = np.array([rng.uniform(0.3, 0.8), rng.uniform(1, 1.25), rng.uniform(1.1, 1.55)])
    colours = np.stack([tip * (1 + (lime - 1) * share[:, None]) for share in (1.3 - maturity, 0.7 - 0.7 * maturity)], 1)
    colours[dead] = np.array(conditions.soil) * [0.8, 1, 1.05]
    whorls = feet + lean * top_m[:, None] * 1.15
    return whorls, Leaves(blades.ribbons(rng, POINTS), colours, np.where(dead, -1, plant))


def _weeds(low: Array, high: Array, conditions: Conditions, rng: np.random.Generator) -> Leaves:
    """Rosettes of broad leaves, and tufts of grass."""
    count = rng.poisson(conditions.weeds_m2 * (high - low).prod())
    weed = np.repeat(np.arange(count), rng.integers(2, 11, count))
    grass, each = (rng.random(count) < rng.random())[weed], np.ones(len(weed))
    length = (rng.lognormal(-3.7, 0.5, count)[weed] * rng.uniform(0.5, 1.2, len(weed)) * (1 + 1.5 * grass)).clip(0, 0.2)
    base = np.column_stack([rng.uniform(low, high, (count, 2)), np.full(count, 0.005)])[weed]
    base[:, :2] += rng.normal(0, 0.25, (len(weed), 2)) * (length * ~grass)[:, None]
    blades = Blades(
        base=base,
        length=length,
        width=np.where(grass, rng.uniform(0.002, 0.006, count)[weed], length * rng.uniform(0.35, 0.8, count)[weed]),
        azimuth=rng.uniform(0, 2 * np.pi, len(weed)),
        tilt=rng.uniform(0.7, 1.3, len(weed)),
        bend=0.4 * each,
        stiffness=each,
        fold=0.2 * each,
        twist=rng.normal(0, 0.3, len(weed)),
        ripple=0 * each,
        break_at=each,
    )
    colours = (np.array(conditions.foliage) * rng.lognormal(-0.1, 0.13, (count, 3)) ** [1, 0.6, 1])[weed]
    return Leaves(blades.ribbons(rng, POINTS), np.stack([colours, colours], 1), np.full(len(weed), -1))

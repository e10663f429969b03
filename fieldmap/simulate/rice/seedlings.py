"""The shape of a hill in three dimensions: standing, afloat, bent or cut."""

from dataclasses import dataclass

import numpy as np

from fieldmap.core.arrays import Array
from fieldmap.core.columns import Columns
from fieldmap.crops.rice.layers import DAMAGED, FLOATING
from fieldmap.simulate.rice.conditions import Conditions

ALONG = np.linspace(0, 1, 9)
"""Every blade is a line through this many points, from its foot to its tip."""
LEAF_WIDTH = np.array([0.55, 0.55, 0.6, 0.8, 1, 1, 0.85, 0.55, 0.05])
LEAVES = 3
WITHERED, BRUISED, ROOT = np.array([95, 170, 190]), np.array([150, 205, 205]), np.array([150, 180, 198])


@dataclass(frozen=True)
class Blades(Columns):
    """Leaves, roots and clods, drawn in order."""

    spines: Array
    """Blades x points x (east, north, up), in metres from the hill's place."""
    widths: Array
    colours: Array


def grow(state: int, conditions: Conditions, rng: np.random.Generator) -> Blades:
    leaves = _standing(conditions, rng)
    if state == FLOATING:
        return _afloat(leaves, conditions, rng)
    if state == DAMAGED:
        leaves = _broken(leaves, rng)
    return plug(np.zeros(2), 0.002 + 0.018 * rng.random() ** 2, conditions, rng) + leaves


def plug(at: Array, size_m: float, conditions: Conditions, rng: np.random.Generator, roots: int = 0) -> Blades:
    """The lump of nursery soil that a hill was torn off with, and the roots that trail from it."""
    lumps = _strokes(at + rng.normal(0, size_m / 5, (3, 2)), np.full(3, size_m), rng, centred=True)
    soil = np.multiply(conditions.soil, rng.uniform(0.35, 0.8)) * rng.uniform(0.8, 1.2, (3, 1))
    trailing = _strokes(at + rng.normal(0, size_m / 4, (roots, 2)), rng.uniform(0.012, 0.04, roots), rng)
    pale = ROOT * rng.uniform(0.6, 1.2) * rng.uniform(0.85, 1.1, (roots, 1))
    return Blades(trailing, np.full((roots, len(ALONG)), 0.001), pale) + Blades(
        lumps, np.tile(0.8 * size_m * np.sqrt(np.sin(np.pi * ALONG).clip(0)), (3, 1)), soil
    )


def _strokes(starts: Array, lengths: Array, rng: np.random.Generator, centred: bool = False) -> Array:
    """Wavy lines that lie on the surface."""
    heading = rng.uniform(0, 7, (len(starts), 1)) + rng.normal(0, 0.2, (len(starts), len(ALONG))).cumsum(axis=1)
    steps = np.dstack([np.cos(heading), np.sin(heading), 0 * heading]) * lengths[:, None, None] / len(ALONG)
    lines = steps.cumsum(axis=1)
    lines[..., :2] += starts[:, None] - (lines[:, 4:5, :2] if centred else 0)
    return lines


def _standing(conditions: Conditions, rng: np.random.Generator) -> Blades:
    seedlings = int(np.clip(rng.normal(conditions.seedlings, 1.2), 2, 9))
    count = seedlings * LEAVES
    length = conditions.length_m * (1 + conditions.uneven * rng.uniform(-1.7, 1.5)) * rng.uniform(0.55, 1.1, (count, 1))
    azimuth = rng.uniform(0, 2 * np.pi, (count, 1)) + rng.normal(0, 0.35, (count, 1)) * ALONG**2
    droop = conditions.spread * rng.gamma(2.2, 0.42, (count, 1))
    polar = 0.08 + droop.clip(0, 2.4) * ((ALONG - 0.3) / 0.7).clip(0) ** rng.uniform(0.7, 1.5)
    steps = np.dstack([np.sin(polar) * np.cos(azimuth), np.sin(polar) * np.sin(azimuth), np.cos(polar)])
    spines = (steps.cumsum(axis=1) - steps[:, :1]) * length[..., None] / (len(ALONG) - 1)
    tilt = rng.normal(0, rng.choice([0.1, 0.1, 0.3]), 2) + rng.normal(0, 0.14 * conditions.spread, (seedlings, 2))
    feet = rng.normal(0, 0.004, (seedlings, 2))
    spines[..., :2] += np.repeat(feet, LEAVES, 0)[:, None] + np.repeat(tilt, LEAVES, 0)[:, None] * spines[..., 2:]
    colours = np.multiply(conditions.leaf, rng.normal(1, 0.05, 3)) * rng.uniform(0.72, 1.2, (count, 1))
    # Sound hills have yellow leaves too, so colour alone never marks damage.
    colours += (WITHERED - colours) * (rng.random((count, 1)) < 0.1) * rng.random((count, 1))
    return Blades(spines, conditions.width_m * rng.uniform(0.7, 1.2, (count, 1)) * LEAF_WIDTH, colours)


def _afloat(leaves: Blades, conditions: Conditions, rng: np.random.Generator) -> Blades:
    """The whole hill on its side, roots and all."""
    east, north, up = np.moveaxis(leaves.spines, -1, 0)
    flat = (np.hypot(up, north) + 1j * east * rng.uniform(0.5, 1)) * np.exp(1j * rng.uniform(0, 2 * np.pi))
    middle = flat.mean()
    flat -= middle
    lying = Blades(np.dstack([flat.real, flat.imag, abs(north) * 0.15]), leaves.widths, leaves.colours)
    foot = -np.array([middle.real, middle.imag])
    return lying + plug(foot, rng.uniform(0.012, 0.026), conditions, rng, roots=int(rng.integers(5, 16)))


def _broken(leaves: Blades, rng: np.random.Generator) -> Blades:
    """Most stems are folded over, or cut with their tops left lying about."""
    spines, widths, colours = leaves.spines.copy(), leaves.widths.copy(), leaves.colours.copy()
    seedlings, cut, wilt = len(spines) // LEAVES, rng.random() < 0.4, rng.uniform(0, 0.7)
    wounds = []
    for seedling in range(int(np.ceil(seedlings * rng.uniform(0.7, 1)))):
        own, knee = slice(seedling * LEAVES, (seedling + 1) * LEAVES), int(rng.integers(2, 4))
        stems = spines[own]
        heading = rng.uniform(0, 2 * np.pi)
        # A folded stem is pushed over one way before its top drops another.
        push = heading + rng.choice([-1, 1]) * rng.uniform(1.1, 2.3)
        stems[:, : knee + 1, :2] += stems[:, : knee + 1, 2:] * rng.uniform(0.3, 0.9) * [np.cos(push), np.sin(push)]
        stems[:, : knee + 1] = stems[0, : knee + 1]
        joint = stems[0, knee].copy()
        reach = np.linalg.norm(np.diff(leaves.spines[own, knee:], axis=1), axis=2).cumsum(axis=1)
        fan = heading + rng.normal(0, 0.13, (LEAVES, 1))
        top = np.dstack([reach * np.cos(fan), reach * np.sin(fan), -np.minimum(0.8 * reach, joint[2])])
        stems[:, knee + 1 :] = joint + top * [0.85, 0.85, 1]
        if cut:
            stems[:, knee + 1 :, :2] += rng.normal(0, 0.02, 2)
            stems[:, knee + 1 :, 2] = 0
            # A blade of no width is not drawn, which parts the stub from its top.
            widths[own, knee : knee + 2] = 0
            if rng.random() < 0.5:
                widths[own, knee:] = 0
            wounds.append(Blades(np.linspace(stems[0, 0], joint, len(ALONG))[None], _even(0.004), colours[own][:1]))
        colours[own] += wilt * (WITHERED - colours[own])
        scar = np.linspace(joint - [0.002, 0, 0], joint + np.array([0.002, 0, 0]), len(ALONG))
        wounds.append(Blades(scar[None], _even(0.0035), BRUISED[None] * rng.uniform(0.6, 1.1)))
    return sum(wounds, Blades(spines, widths, colours))


def _even(width_m: float) -> Array:
    return np.full((1, len(ALONG)), width_m)

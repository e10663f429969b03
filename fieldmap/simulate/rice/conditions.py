"""Ground, light and seedlings that vary from paddy to paddy."""

from dataclasses import dataclass

import numpy as np

Colour = tuple[float, float, float]
"""Blue, green, red."""

GROUNDS: dict[str, tuple[Colour, bool]] = {
    "grey mud": ((125, 130, 136), False),
    "brown mud": ((112, 134, 152), False),
    "dark mud": ((72, 78, 86), False),
    "brown water": ((98, 128, 150), True),
    "ochre water": ((48, 122, 165), True),
    "water under cloud": ((168, 162, 163), True),
    "olive water": ((70, 104, 112), True),
}
"""Each with its colour, and whether water covers it."""
HELD_OUT_GROUNDS: dict[str, tuple[Colour, bool]] = {
    "red clay": ((84, 104, 150), False),
    "slate water": ((122, 116, 102), True),
}
SUN_DEG, HELD_OUT_SUN_DEG = (36, 85), (26, 36)


@dataclass(frozen=True)
class Conditions:
    soil: Colour = (108, 128, 143)
    flooded: bool = True
    roughness: float = 0.5
    """This and the amounts of clutter run from 0 to 1."""
    algae: float = 0
    weeds: float = 0
    straw: float = 0
    footprints: float = 0
    glint: float = 0
    sun_elevation_deg: float = 60
    sun_azimuth_deg: float = 140
    shadow: float = 0.35
    """The share of light that a shadow takes. It is near 0 under cloud."""
    leaf: Colour = (70, 165, 135)
    length_m: float = 0.13
    width_m: float = 0.0038
    seedlings: float = 4
    """In a hill."""
    uneven: float = 0.1
    """How much the hills of one paddy differ in size, as a fraction."""
    spread: float = 1
    """How far the leaves open. Fresh transplants stand close, at about 0.6."""
    opacity: float = 1
    """Below 1, hills fade into the ground, as muddy and half-drowned ones do."""


def draw_conditions(rng: np.random.Generator, held_out: bool = False) -> Conditions:
    """Any paddy. Held-out ones have a ground and a height of the sun that training never sees."""
    grounds = list((HELD_OUT_GROUNDS if held_out else GROUNDS).values())
    soil, flooded = grounds[rng.integers(len(grounds))]
    blue, green, red = np.array(soil) * np.exp(rng.normal(0, 0.12) + rng.normal(0, 0.025, 3))
    leaf = rng.uniform(115, 205)

    def sometimes(chance: float) -> float:
        return rng.random() ** 1.5 if rng.random() < chance else 0

    return Conditions(
        soil=(blue, green, red),
        flooded=flooded,
        roughness=rng.uniform(0.05, 0.6 if flooded else 1),
        algae=sometimes(0.45),
        weeds=sometimes(0.35),
        straw=sometimes(0.5),
        footprints=sometimes(0.5),
        glint=sometimes(0.4),
        sun_elevation_deg=rng.uniform(*(HELD_OUT_SUN_DEG if held_out else SUN_DEG)),
        sun_azimuth_deg=rng.uniform(0, 360),
        shadow=rng.uniform(0.2, 0.6) if rng.random() < 0.7 else rng.uniform(0, 0.12),
        leaf=(leaf * rng.uniform(0.3, 0.62), leaf, leaf * rng.uniform(0.62, 0.95)),
        length_m=rng.uniform(0.09, 0.17),
        width_m=rng.uniform(0.0026, 0.0055),
        seedlings=rng.uniform(2.5, 6),
        spread=rng.uniform(0.5, 1.3),
        opacity=rng.uniform(0.8, 1),
    )

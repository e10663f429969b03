"""What differs from one field and day to the next, and the conditions that training never sees."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Conditions:
    """Colours are blue, green and red in full light. The defaults are a common field on a sunny day."""

    stage: float = 6.5
    """Leaf tips that have appeared, dead ones included."""
    unevenness: float = 0.35
    row_m: float = 0.6
    plant_m: float = 0.25
    heading_deg: float = 0
    skipped: float = 0.05
    doubled: float = 0.01
    size: float = 1
    breadth: float = 1
    droop: float = 1
    foliage: tuple[float, ...] = (85, 150, 90)
    soil: tuple[float, ...] = (135, 158, 175)
    roughness: float = 0.7
    straws_m2: float = 10
    weeds_m2: float = 2
    film: bool = False
    """Plastic mulch along the rows."""
    sun_azimuth_deg: float = 140
    sun_height_deg: float = 60
    sunshine: float = 0.55
    """The share of the light that is direct."""


LEFT_OUT: dict[str, dict[str, Any]] = {
    "low sun": {"sun_height_deg": 20, "sunshine": 0.65},
    "black soil": {"soil": (50, 54, 58)},
    "plastic film": {"film": True},
    "narrow rows": {"row_m": 0.33, "plant_m": 0.36},
    "heavy straw": {"straws_m2": 900},
    "many weeds": {"weeds_m2": 45},
    "rolled leaves": {"breadth": 0.6, "droop": 0.55},
}
"""Each lies outside the ranges that `draw_conditions` has for training."""


def draw_conditions(rng: np.random.Generator, stages: tuple[float, float], left_out: str | None = None) -> Conditions:
    row_m = rng.uniform(0.4, 0.85)
    earth, blue = rng.random(), rng.random()
    tint = np.array([0.98 - 0.38 * earth, rng.normal(0.98 - 0.1 * earth, 0.015), 1])
    if rng.random() < 0.2:  # red and yellow earths
        tint = np.array([rng.uniform(0.65, 0.9), 1, 0]) * rng.uniform(0.5, 0.8) + np.array([0, 0, 1])
    drawn = Conditions(
        stage=rng.uniform(*stages),
        unevenness=rng.uniform(0.15, 0.7),
        row_m=row_m,
        plant_m=max(0.13, 1 / row_m / rng.uniform(4.5, 9.5)),
        heading_deg=rng.uniform(0, 360),
        skipped=rng.uniform(0, 0.2),
        doubled=rng.uniform(0, 0.03),
        size=rng.uniform(0.7, 1.2),
        breadth=rng.uniform(0.75, 1.45),
        droop=rng.uniform(0.7, 1.3),
        foliage=tuple(np.array([0.3 + 0.5 * blue, 1, rng.uniform(0.55, 0.8)]) * rng.uniform(105, 215)),
        soil=tuple(tint * rng.uniform(75, 210)),
        roughness=rng.uniform(0.25, 1.5),
        straws_m2=rng.uniform(0, 500 if rng.random() < 0.25 else 15),
        weeds_m2=rng.uniform(0, 30 if rng.random() < 0.35 else 3),
        sun_azimuth_deg=rng.uniform(0, 360),
        sun_height_deg=rng.uniform(28, 80),
        sunshine=rng.uniform(0, 0.15) if rng.random() < 0.3 else rng.uniform(0.35, 0.8),
    )
    return replace(drawn, **LEFT_OUT[left_out]) if left_out else drawn

"""What measurements on the ground say of ears, ear mass and yield."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fieldmap.core.arrays import Array
from fieldmap.crops.wheat.mass import HARVESTED, EarMass
from fieldmap.fields.grid import Grid
from fieldmap.stats.intervals import student_factor

Measurement = Mapping[str, Any]

STANDARD_MOISTURE_PCT = 13
FEWEST_QUADRATS = 3
QUADRAT_SCATTER, SAMPLE_SCATTER = 0.12, 0.1
"""How much quadrats stray from the map, and grain samples from each other, until there are enough to tell."""
HARVEST_SD = 0.015
"""Of a weighbridge and a moisture meter together."""


def of_kind(measurements: Sequence[Measurement], kind: str) -> list[Measurement]:
    return [one for one in measurements if one["kind"] == kind]


def at_standard_moisture(mass: float, moisture_pct: float) -> float:
    return mass * (100 - moisture_pct) / (100 - STANDARD_MOISTURE_PCT)


def quadrat_factor(quadrats: Sequence[Measurement], grid: Grid, density: Array) -> tuple[float, float] | None:
    """Ears on the ground for each ear on the map, and its relative error. None with too few quadrats.

    A quadrat with a place is compared with its cell, and one without with the field's mean.
    """
    mean = np.average(density, weights=grid.areas_m2)
    pairs = []
    for quadrat in quadrats:
        cells = grid.locate(quadrat["xy"])
        if (cells >= 0).all():  # not on ground that was left out
            pairs.append((quadrat["ears"], quadrat["area_m2"] * (density[cells[0]] if len(cells) else mean)))
    counted, mapped = np.reshape(pairs, (-1, 2)).T
    if len(pairs) < FEWEST_QUADRATS or not (counted.sum() > 0 and mapped.sum() > 0):
        return None
    return ratio_of_sums(counted, mapped, QUADRAT_SCATTER)


def threshed_mass(samples: Sequence[Measurement], zones: Array, ears: Array) -> tuple[Array, EarMass]:
    """Each cell's ear mass, and the field's. `ears` is each cell's number of ears.

    A zone with samples of its own takes their mass, and any other takes that of all the samples. A field's own
    samples overrule those made for its variety.
    """
    samples = [one for one in samples if one["field_id"] is not None] or samples
    grain_g = np.array([at_standard_moisture(one["grain_g"], one["moisture_pct"]) * HARVESTED for one in samples])
    threshed, sampled_zone = (
        np.array([one["ears"] for one in samples]),
        np.array([one["zone"] or "" for one in samples]),
    )
    grams, variance = np.zeros(len(zones)), 0.0
    shares = ears / ears.sum() if ears.any() else np.full(len(ears), 1 / len(ears))
    has_own = np.isin(zones, sampled_zone)
    groups = [(zones == zone, sampled_zone == zone) for zone in set(zones[has_own])]
    for cells, chosen in [*groups, (~has_own, np.ones(len(samples), bool))]:
        mass_g, sd = ratio_of_sums(grain_g[chosen], threshed[chosen], SAMPLE_SCATTER)
        grams[cells] = mass_g
        variance += (shares[cells].sum() * mass_g * sd) ** 2
    mean_g = float(shares @ grams)
    return grams, EarMass(mean_g, float(np.sqrt(variance)) / mean_g, assumed=False)


def harvested_t(loads: Sequence[Measurement]) -> float:
    return sum(at_standard_moisture(load["harvest_t"], load["moisture_pct"]) for load in loads)


def ratio_of_sums(top: Array, bottom: Array, usual_scatter: float) -> tuple[float, float]:
    """The ratio of two sums and its relative error. The usual scatter counts as three more samples."""
    ratio = top.sum() / bottom.sum()
    freedom = len(top) + 2
    scatter = np.sqrt((np.square((top - ratio * bottom) / top.mean()).sum() + 3 * usual_scatter**2) / freedom)
    return float(ratio), float(student_factor(freedom) * scatter / np.sqrt(len(top)))

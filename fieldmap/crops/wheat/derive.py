"""From counted ears to density, yield and their intervals."""

import math

import numpy as np

from fieldmap.core.arrays import Array, Points
from fieldmap.core.units import M2_PER_HA, T_HA_PER_G_M2
from fieldmap.crops.base import Derived, FieldSurvey, Sighting
from fieldmap.crops.wheat.layers import EAR_DENSITY, YIELD_MAP
from fieldmap.crops.wheat.mass import ear_mass
from fieldmap.stats.intervals import Estimate, interval
from fieldmap.stats.surface import estimate_surface

USUAL_VARIATION = 0.15
"""Between photos of one field, as a fraction of its mean."""
ZONE_STEP = 0.1
ASSUMED = "The yield is assumed: it rests on a default ear mass. Weigh the grain of 100 ears to narrow it."


def derive(survey: FieldSurvey) -> Derived:
    grid, errors = survey.grid, survey.card["errors"]
    tally = survey.tally(_each_ear)["ears"]
    usual_sd = USUAL_VARIATION * max(tally.total.sum() / tally.weight.sum(), 10)
    surface = estimate_surface(grid.centres, grid.areas_m2, tally, usual_sd=usual_sd)

    # The whole flight shares these errors, so no amount of ground shrinks them. Density goes with length squared.
    shared = {"model": errors["new_site_sd"], "scale": 2 * survey.scale_sd}
    miscount_sd = np.sqrt(errors["variance_per_ear"] * (surface.total.sum() + 1)) / surface.observed_m2.sum()
    density = Estimate(surface.mean, {"sampling": math.hypot(surface.mean_sd, miscount_sd)}, shared)
    mass = ear_mass(survey.settings)
    t_ha_per_ear = mass.grams * T_HA_PER_G_M2
    per_ha = density.times(t_ha_per_ear, ear_mass=mass.relative_sd)
    whole = per_ha.times(grid.area.area / M2_PER_HA)

    miscounts = np.sqrt(errors["variance_per_ear"] * (surface.total + 1)) / np.maximum(surface.observed_m2, 1e-6)
    cell_sd = np.hypot(surface.sd, miscounts * surface.measured)
    low, high = interval(surface.value, cell_sd, math.hypot(*shared.values()))
    yield_low, yield_high = interval(surface.value, cell_sd, math.hypot(*per_ha.relative.values()))
    cells = {"geometry": grid.cells, "measured": surface.measured}
    counts = {"ears": np.where(surface.observed_m2 > 0, surface.total, np.nan), "observed_m2": surface.observed_m2}
    return Derived(
        summary=density.columns("ears_m2")
        | per_ha.columns("yield_t_ha")
        | whole.columns("yield_t")
        | {"ear_mass_g": mass.grams, "yield_assumed": mass.assumed, "note": ASSUMED if mass.assumed else None},
        layers={
            EAR_DENSITY.name: cells | counts | {"ears_m2": surface.value, "ears_m2_low": low, "ears_m2_high": high},
            YIELD_MAP.name: cells
            | {
                "yield_t_ha": surface.value * t_ha_per_ear,
                "yield_t_ha_low": yield_low * t_ha_per_ear,
                "yield_t_ha_high": yield_high * t_ha_per_ear,
                "zone": _zones(surface.value, surface.mean),
                "yield_assumed": np.full(len(grid), mass.assumed),
            },
        },
        budgets={"ears_m2": density.budget, "yield_t_ha": per_ha.budget, "yield_t": whole.budget},
    )


def _each_ear(sighting: Sighting) -> tuple[Points, dict[str, Array]]:
    points = sighting.load()["xy"]
    return points, {"ears": np.ones(len(points))}


def _zones(values: Array, mean: float) -> Array:
    return np.select([values < mean * (1 - ZONE_STEP), values > mean * (1 + ZONE_STEP)], ["low", "high"], "average")

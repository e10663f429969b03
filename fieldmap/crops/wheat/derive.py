"""From counted ears to density, yield and their intervals."""

import math
from dataclasses import dataclass, replace

import numpy as np

from fieldmap.core.arrays import Array, Points
from fieldmap.core.layers import Rows
from fieldmap.core.units import M2_PER_HA, T_HA_PER_G_M2
from fieldmap.crops.base import Derived, FieldSurvey, Sighting
from fieldmap.crops.wheat import ground
from fieldmap.crops.wheat.doubt import widening
from fieldmap.crops.wheat.frames.mean import around_mean, frame_tally, sampling_note
from fieldmap.crops.wheat.layers import EAR_DENSITY, YIELD_MAP
from fieldmap.crops.wheat.mass import EarMass, ear_mass
from fieldmap.stats.intervals import Estimate, interval
from fieldmap.stats.surface import Surface, estimate_surface

USUAL_VARIATION = 0.15
"""Between photos of one field, as a fraction of its mean."""
ZONE_STEP = 0.1
JUDGED_PHOTOS = 100
"""Enough to tell how hard the model finds a field."""
ASSUMED = "The yield is assumed: it rests on a default ear mass. Weigh the grain of 100 ears to narrow it."
FEW_QUADRATS = "The quadrats are not used yet: at least three are needed."
BY_QUADRATS = "Ears are corrected by quadrats counted on the ground."
BY_GRAIN = "The ear mass comes from threshed grain."
BY_HARVEST = "The yield is scaled to the harvested weight."


@dataclass(frozen=True)
class _Map:
    """A figure for the field and for each cell. Cells share the field's relative errors, and add their own."""

    field: Estimate
    cells: Array
    cells_sd: Array

    def times(self, factor: float, cell_factors: Array | None = None, **relative: float) -> "_Map":
        each = factor if cell_factors is None else cell_factors
        return _Map(self.field.times(factor, **relative), self.cells * each, self.cells_sd * each)

    def columns(self, name: str) -> Rows:
        low, high = interval(self.cells, self.cells_sd, math.hypot(*self.field.relative.values()))
        return {name: self.cells, f"{name}_low": low, f"{name}_high": high}


def derive(survey: FieldSurvey) -> Derived:
    grid, surface = survey.grid, _surface(survey)
    density, density_note = _with_quadrats(survey, _visible(survey, surface))
    # From the photos alone, so that a grain sample stays in the zone that it was taken from.
    zones = _zones(surface.value, surface.mean)
    per_ha, mass, yield_note = _yield(survey, density, zones)
    whole = per_ha.field.times(grid.area.area / M2_PER_HA)

    summary = density.field.columns("ears_m2") | per_ha.field.columns("yield_t_ha") | whole.columns("yield_t")
    frames_note = sampling_note(survey) if survey.frame_m else None
    notes = " ".join(filter(None, (frames_note, density_note, yield_note))) or None
    cells = {"geometry": grid.cells, "measured": surface.measured}
    counts = {"ears": np.where(surface.observed_m2 > 0, surface.total, np.nan), "observed_m2": surface.observed_m2}
    marks = {"zone": zones, "yield_assumed": np.full(len(grid), mass.assumed)}
    return Derived(
        summary | {"ears_m2_raw": surface.mean, "ear_mass_g": mass.grams, "yield_assumed": mass.assumed, "note": notes},
        {
            EAR_DENSITY.name: cells | counts | density.columns("ears_m2"),
            YIELD_MAP.name: cells | marks | per_ha.columns("yield_t_ha"),
        },
        {"ears_m2": density.field.budget, "yield_t_ha": per_ha.field.budget, "yield_t": whole.budget},
    )


def _surface(survey: FieldSurvey) -> Surface:
    grid, tally = survey.grid, frame_tally(survey) if survey.frame_m else survey.tally(_each_ear)["ears"]
    usual_sd = USUAL_VARIATION * max(tally.total.sum() / tally.weight.sum(), 10)
    surface = estimate_surface(grid.centres, grid.areas_m2, tally, usual_sd=usual_sd)
    return around_mean(surface, tally, grid.areas_m2, USUAL_VARIATION) if survey.frame_m else surface


def _each_ear(sighting: Sighting) -> tuple[Points, dict[str, Array]]:
    points = sighting.load()["xy"]
    return points, {"ears": np.ones(len(points))}


def _visible(survey: FieldSurvey, surface: Surface) -> _Map:
    """The ears that show from above: the model's count, corrected by the user's checks."""
    errors = survey.card["errors"]

    def miscount_sd(ears: Array, area_m2: Array) -> Array:
        return np.sqrt(errors["variance_per_ear"] * (ears + 1)) / np.maximum(area_m2, 1e-6)

    cells_sd = np.hypot(surface.sd, miscount_sd(surface.total, surface.observed_m2) * surface.measured)
    # The whole flight shares the relative errors, so more ground never shrinks them. Density goes with length squared.
    added, relative = {"interpolation": surface.mean_sd}, {"scale": 2 * survey.scale_sd}
    checked = survey.corrections.get("ears_m2")
    if checked is None:
        added["sampling"] = float(miscount_sd(surface.total.sum(), surface.observed_m2.sum()))
        relative["model"] = errors["new_site_sd"] * _widening(survey)
        return _Map(Estimate(surface.mean, added, relative), surface.value, cells_sd)
    added = {"interpolation": surface.mean_sd * checked.factor, "review": checked.sd}
    field = Estimate(float(checked(surface.mean)), added, relative)
    return _Map(field, np.asarray(checked(surface.value)), np.hypot(cells_sd * checked.factor, checked.sd))


def _widening(survey: FieldSurvey) -> float:
    some = [sighting.load() for sighting in survey.sightings[:: len(survey.sightings) // JUDGED_PHOTOS + 1]]
    missed = sum(int(np.sum(arrays.get("near_misses", 0))) for arrays in some)
    return widening(survey.card, sum(len(arrays["xy"]) for arrays in some), missed)


def _with_quadrats(survey: FieldSurvey, visible: _Map) -> tuple[_Map, str | None]:
    """Counts on the ground take in hidden ears, and stand in for the model's and the scale's errors too."""
    quadrats = ground.of_kind(survey.measurements, "quadrat")
    found = ground.quadrat_factor(quadrats, survey.grid, visible.cells)
    if found is None:
        return visible, FEW_QUADRATS if quadrats else None
    factor, sd = found
    field = Estimate(visible.field.value, {"interpolation": visible.field.added["interpolation"]})
    return replace(visible, field=field).times(factor, quadrats=sd), BY_QUADRATS


def _yield(survey: FieldSurvey, density: _Map, zones: Array) -> tuple[_Map, EarMass, str | None]:
    mass = ear_mass(survey.settings)
    grams, note = np.full(len(zones), mass.grams), ASSUMED if mass.assumed else None
    if samples := ground.of_kind(survey.measurements, "grain"):
        (grams, mass), note = ground.threshed_mass(samples, zones, density.cells * survey.grid.areas_m2), BY_GRAIN
    per_ha = density.times(mass.grams * T_HA_PER_G_M2, grams * T_HA_PER_G_M2, ear_mass=mass.relative_sd)
    loads = ground.of_kind(survey.measurements, "harvest")
    if not loads or not per_ha.field.value:
        return per_ha, mass, note
    factor = ground.harvested_t(loads) / (survey.grid.area.area / M2_PER_HA) / per_ha.field.value
    weighed = replace(per_ha, field=Estimate(per_ha.field.value)).times(factor, harvest=ground.HARVEST_SD)
    return weighed, EarMass(mass.grams * factor, mass.relative_sd, assumed=False), BY_HARVEST


def _zones(values: Array, mean: float) -> Array:
    return np.select([values < mean * (1 - ZONE_STEP), values > mean * (1 + ZONE_STEP)], ["low", "high"], "average")

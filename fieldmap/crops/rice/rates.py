"""One rate over a field, with its errors."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fieldmap.core.arrays import Array
from fieldmap.crops.base import FieldSurvey
from fieldmap.crops.rice.census import Census
from fieldmap.crops.rice.layers import DAMAGED, FLOATING, MISSING
from fieldmap.stats.correction import Correction
from fieldmap.stats.intervals import rate_interval
from fieldmap.stats.surface import Surface, estimate_surface

RATES = {"miss": MISSING, "floating": FLOATING, "damaged": DAMAGED}
USUAL_SD = 0.03
"""How much a rate differs between photos of one field."""
SLIP_VARIANCE = 0.01
"""Of each position, for being misjudged by chance. It matters only where positions are few."""


@dataclass(frozen=True)
class Rate:
    """As fractions of planting positions, corrected by the user's checks if there are enough."""

    name: str
    survey: FieldSurvey
    surface: Surface
    areas_m2: Array
    """The ground of each cell that can hold rice."""
    checked: Correction | None

    @classmethod
    def of(cls, name: str, census: Census, areas_m2: Array, checked: Correction | None = None) -> "Rate":
        tally, centres = census.tally(RATES[name], checked), census.survey.grid.centres
        surface = estimate_surface(centres, areas_m2, tally, usual_sd=USUAL_SD, limits=(0, 1))
        if checked and name != "miss":
            gaps = census.tally(MISSING)  # the checks' error is of a share of the hills, not of the positions
            checked = replace(checked, sd=checked.sd * (1 - gaps.total.sum() / gaps.weight.sum()))
        return cls(name, census.survey, surface, areas_m2, checked)

    @property
    def positions(self) -> int:
        return int(self.surface.weight.sum())

    @property
    def mean(self) -> float:
        """Seen ground counts by its positions, and the rest by its area."""
        surface = self.surface
        unseen = (self.areas_m2 - surface.observed_m2).clip(0) * self.positions / surface.observed_m2.sum()
        return float(np.clip((surface.total.sum() + surface.value @ unseen) / (self.positions + unseen.sum()), 0, 1))

    def budget(self) -> dict[str, float]:
        """The standard errors of the mean by cause."""
        if self.checked:
            return {"interpolation": self.surface.mean_sd, "review": self.checked.sd}
        chance, model = math.sqrt(SLIP_VARIANCE / self.positions), float(self._shared_sd(self.mean))
        return {"interpolation": self.surface.mean_sd, "sampling": chance, "model": model}

    def whole_field(self) -> dict[str, float]:
        figures = self._percentages(self.mean, math.hypot(*self.budget().values()), self.positions)
        return {column: float(pct) for column, pct in figures.items()}

    def cells(self, most: Array) -> dict[str, Array]:
        """No cell's rate is above `most`, and where that is NaN there is none."""
        surface, positions = self.surface, np.maximum(self.surface.weight, 1)
        rates = np.minimum(surface.value.clip(0), most)
        variance = surface.sd**2 + surface.measured * SLIP_VARIANCE / positions + self._shared_sd(rates) ** 2
        return self._percentages(rates, np.sqrt(variance), positions)

    def _shared_sd(self, rate: Any) -> Any:
        if self.checked:
            return self.checked.sd
        card, sightings = self.survey.card, self.survey.sightings
        coarse = [sighting.gsd_mm > card["coarsest_classified_mm"] for sighting in sightings]
        coarse_share = float(np.average(coarse, weights=[sighting.share.area for sighting in sightings]))
        return model_sd(card["errors"], self.name, rate, coarse_share)

    def _percentages(self, rate: Any, sd: Any, positions: Any) -> dict[str, Any]:
        # At a rate of 0, only the number of trials sets the width; the model's error must not vanish with it.
        ends = rate_interval(rate, sd, np.minimum(positions, 2 / np.maximum(sd, 1e-9)))
        return {
            f"{self.name}_pct{end}": 100 * part for end, part in zip(("", "_low", "_high"), (rate, *ends), strict=True)
        }


def model_sd(errors: Mapping[str, float], name: str, rate: Any, coarse_share: float = 0) -> Any:
    """The error that a whole flight shares, so that no number of hills shrinks it."""
    added = errors[f"{name}_sd"]
    if name == "miss":
        added += coarse_share * (errors["coarse_miss_sd"] - added)
    return np.hypot(added, errors["relative_sd"] * np.minimum(rate, 1 - rate))

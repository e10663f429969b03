"""Thermal time, and the leaf stage that it gives a watered crop."""

import datetime
import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

LONGEST_GAP_DAYS = 3
EMERGENCE_SD_CD = 15
PHYLLOCHRON_SD = 0.07
"""A fraction. Around the default it spans the usual 39 to 50 °C·d."""


@dataclass(frozen=True)
class Response:
    """How a variety answers to warmth. Each field is a setting of the same name."""

    base_temperature: float = 8
    ceiling_temperature: float = 34
    warmth_to_emerge: float = 75
    """°C·d from sowing to the first leaf tip."""
    phyllochron: float = 44.5
    """°C·d between leaf tips."""

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Response":
        return cls(**{field.name: settings[field.name] for field in fields(cls) if field.name in settings})

    def thermal_time(self, weather: Mapping[str, Any], sown: datetime.date, until: datetime.date) -> float | None:
        """°C·d from the day of sowing up to the morning of `until`. Short gaps are filled; a longer one gives None."""
        celsius = np.array(weather["celsius"], float).clip(self.base_temperature, self.ceiling_temperature)
        degrees = celsius.mean(axis=1) - self.base_temperature
        known = np.flatnonzero(np.isfinite(degrees))
        wanted = (sown - datetime.date.fromisoformat(weather["first"])).days + np.arange((until - sown).days)
        lacking = np.convolve(~np.isin(np.append(wanted, known[0]), known), np.ones(LONGEST_GAP_DAYS + 1))
        return float(np.interp(wanted, known, degrees[known]).sum()) if lacking.max() <= LONGEST_GAP_DAYS else None

    def leaf_stage(self, degree_days: float) -> tuple[float, float]:
        """Leaf tips that a watered plant has put out, and the standard error from sowing depth and variety."""
        since = (degree_days - self.warmth_to_emerge) / self.phyllochron
        return 1 + since, math.hypot(EMERGENCE_SD_CD / self.phyllochron, since * PHYLLOCHRON_SD)

"""How evenly a field was planted."""

from dataclasses import dataclass, field

import numpy as np
from scipy.ndimage import gaussian_filter1d

from fieldmap.core.arrays import Array
from fieldmap.crops.rice.stored import NO_ROW


@dataclass
class Spacings:
    """Running sums over the images, so that no hill need be kept."""

    _steps: Array = field(default_factory=lambda: np.zeros(3))
    """How many distances are doubles, single spacings, and span a gap."""
    _singles_m: Array = field(default_factory=lambda: np.zeros(2))
    """The sum of the single spacings, and of their squares."""
    _rows: list[tuple[float, int]] = field(default_factory=list)
    _bearings: Array = field(default_factory=lambda: np.zeros(180))

    def add(self, arrays: dict[str, Array], counted: Array) -> None:
        linked = counted & (arrays["step_mm"] > 0)
        step_m = arrays["step_mm"][linked] / 1000
        kind = np.digitize(1000 * step_m / arrays["spacing_mm"][linked], [0.5, 1.5])
        self._steps += np.bincount(kind, minlength=3)
        self._singles_m += [step_m[kind == 1].sum(), (step_m[kind == 1] ** 2).sum()]
        bearings = arrays["bearing_deg"][counted]
        self._bearings += np.bincount(bearings[bearings != NO_ROW], minlength=180)
        if linked.any():
            self._rows.append((float(arrays["row_spacing_m"][0]), int(linked.sum())))

    @property
    def known(self) -> bool:
        return bool(self._steps[1] > 0)

    @property
    def hill_m(self) -> float:
        return float(self._singles_m[0] / self._steps[1])

    @property
    def row_m(self) -> float:
        spacings, hills = np.transpose(self._rows)
        return float(np.quantile(spacings, 0.5, weights=hills, method="inverted_cdf"))

    @property
    def bearing_deg(self) -> float:
        """The mean of the bearings near the commonest, so that headlands do not pull it."""
        turn = (np.arange(180) - gaussian_filter1d(self._bearings, 5, mode="wrap").argmax() + 90) % 180 - 90
        return float((np.average(turn, weights=self._bearings * (abs(turn) < 20)) - turn[0]) % 180)

    def summary(self) -> dict[str, float]:
        if not self.known:
            return {}
        spread_m = max(self._singles_m[1] / self._steps[1] - self.hill_m**2, 0) ** 0.5
        return {
            "row_spacing_m": self.row_m,
            "hill_spacing_m": self.hill_m,
            "row_bearing_deg": self.bearing_deg,
            "spacing_cv_pct": 100 * spread_m / self.hill_m,
            "spacing_even_pct": 100 * self._steps[1] / self._steps.sum(),
            "double_pct": 100 * self._steps[0] / self._steps.sum(),
        }

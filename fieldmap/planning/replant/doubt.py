"""How many gaps a zone may really hold, from the errors of the survey that it was found in."""

import json
import math
from dataclasses import dataclass

from fieldmap.core.figures import budget_of
from fieldmap.core.layers import Rows
from fieldmap.crops.rice.rates import SLIP_VARIANCE
from fieldmap.planning.replant.interpolated import RATES
from fieldmap.stats.intervals import Z95, rate_interval

RUN_GAPS = 3
"""Gaps come in runs, so the number on unseen ground varies as if they came this many at a time. An assumption."""
THIN_SD = 0.3
"""Rows are harder to follow where many hills are gone, so a zone is misjudged by more than its field. As `relative`."""
SPACING_SD = 0.02
"""How far a machine that comes back may plant from the field's density, as a share of it. An assumption."""
MACHINE_ENDS = (1 - Z95 * SPACING_SD, 1 + Z95 * SPACING_SD)


@dataclass(frozen=True)
class Doubt:
    """The standard errors that all of a field shares: the model's, or what a user's checks left of it."""

    added: float
    """As a share of the positions."""
    relative: float
    """As a share of the gaps, or of the hills that still stand if those are fewer."""

    @classmethod
    def of(cls, survey: Rows, card: str) -> "Doubt":
        errors, budgets = json.loads(card)["errors"], [budget_of(survey, rate) for rate in RATES.values()]
        added = math.hypot(*(budget.get(cause, 0) for budget in budgets for cause in ("model", "review"))) / 100
        if not added:  # the photos only graze the field, so it has no figures of its own
            return cls(errors["coarse_miss_sd"], errors["relative_sd"])
        rate = sum(survey[rate] or 0 for rate in RATES.values()) / 100
        return cls(added, min(errors["relative_sd"], added / max(rate, 1e-9)))

    def gaps(self, gaps: float, positions: float, estimated: float, estimated_sd: float) -> tuple[float, float]:
        """The 95% interval. Of the gaps, `estimated` come from interpolated rates, with that standard error."""
        positions = max(positions, gaps) + 1  # cells on the boundary hold gaps but no ground
        shared = math.hypot(self.added * positions, math.hypot(self.relative, THIN_SD) * min(gaps, positions - gaps))
        chance = SLIP_VARIANCE * positions + RUN_GAPS * estimated
        sd = math.sqrt(shared**2 + chance + estimated_sd**2)
        low, high = rate_interval(gaps / positions, sd / positions, positions)
        return float(low * positions), float(high * positions)

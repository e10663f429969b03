"""How far an ear model may be off at a new farm. Wheat that it counts badly gives it many near misses."""

from collections.abc import Mapping
from typing import Any

from fieldmap.core.arrays import Array

NEAR_MISS = 0.5
"""The least score of a near miss, as a fraction of the counting threshold."""
STEADYING_EARS = 20
"""A few ears say little, so this many usual ones are added to them."""
MOST_WIDENING = 4


def near_misses(scores: Array, threshold: float) -> int:
    return int(((scores >= NEAR_MISS * threshold) & (scores < threshold)).sum())


def widening(card: Mapping[str, Any], ears: float, missed: float) -> float:
    """What the card's `new_site_sd` is multiplied by: near misses for each ear, against the model's usual rate."""
    if not (usual := card.get("near_misses_per_ear")):
        return 1
    return min(max((missed / usual + STEADYING_EARS) / (ears + STEADYING_EARS), 1), MOST_WIDENING)

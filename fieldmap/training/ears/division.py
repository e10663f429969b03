"""Which photos train, which set the threshold, and which sites are left out to measure the error at a new farm."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fieldmap.training.labels import LabelledPhoto

SMALL_SHARE = 0.2


@dataclass(frozen=True)
class Division:
    seen: list[LabelledPhoto]
    aside: list[LabelledPhoto]
    """Every twelfth photo of the large sites. Nothing trains on them."""
    left_out: list[LabelledPhoto]


def divide(photos: Sequence[LabelledPhoto], leave_out: bool = False) -> Division:
    """With `leave_out`, every other small site is left out. The small sites together hold at most a fifth of all."""
    sizes = Counter(photo.site for photo in photos if len(photo.boxes))
    ranked = sorted(sizes, key=lambda site: (sizes[site], site))
    small = ranked[: int((np.cumsum([sizes[site] for site in ranked]) <= SMALL_SHARE * len(photos)).sum())]
    left_out = set(small[::2] if leave_out else ())
    aside = [photo for photo in photos if photo.site not in small][::12]
    kept = {id(photo) for photo in aside}
    return Division(
        [photo for photo in photos if id(photo) not in kept and photo.site not in left_out],
        aside,
        [photo for photo in photos if photo.site in left_out],
    )

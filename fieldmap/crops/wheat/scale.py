"""A photo's scale from the size of its ears: good enough to count by, but not to give an area."""

import numpy as np

from fieldmap.core.arrays import Pixels
from fieldmap.crops.wheat.detect import Ears, find_ears
from fieldmap.imagery.decode import resample
from fieldmap.models.model import Model

TRIED_GSD_MM = 2.25 * 0.7 ** np.arange(11)
USUAL_GSD_MM, COARSEST_GSD_MM = 1.5, 2.4
REACH_MM, SMALLEST_MM = 336, 72


def likely_gsd_mm(image: Pixels, model: Model) -> float:
    """The resolution at which the ears look as large as those that the model learned from."""
    working_mm = model.card["working_gsd_mm"]

    def look(gsd_mm: float) -> Ears:
        reach = int(REACH_MM / gsd_mm)
        y, x = np.array(image.shape[:2]) // 2
        middle = image[max(0, y - reach) : y + reach, max(0, x - reach) : x + reach]
        return find_ears(resample(middle, gsd_mm / working_mm), model)

    tried = {gsd_mm: look(gsd_mm) for gsd_mm in TRIED_GSD_MM if min(image.shape[:2]) * gsd_mm >= SMALLEST_MM}
    if not tried:
        return USUAL_GSD_MM
    # By the best few ears, so that a scale is not favoured for showing more ground.
    gsd_mm = max(tried, key=lambda gsd_mm: np.sort(tried[gsd_mm].scores)[-8:].sum())
    if len(tried[gsd_mm].scores) < 3:
        return min(gsd_mm, USUAL_GSD_MM)
    seen_mm = np.median(np.sqrt(tried[gsd_mm].sizes.prod(axis=1))) * working_mm
    return float(min(gsd_mm * np.clip(model.card["usual_ear_mm"] / seen_mm, 0.7, 1.4), COARSEST_GSD_MM))

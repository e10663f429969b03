"""A maize run's time against decoding its photos, for 20 MP photos that do not overlap.

python benchmarks/maize_speed.py [MODEL]
"""

import sys

import numpy as np
from against_decoding import time_run

from fieldmap.core.arrays import Pixels
from fieldmap.imagery.cameras import CAMERAS
from fieldmap.imagery.decode import resample
from fieldmap.imagery.view import Attitude, View
from fieldmap.simulate.maize.conditions import Conditions
from fieldmap.simulate.maize.top import scene


def photograph(view: View) -> Pixels:
    """One drawn square of field, repeated across the photo."""
    square = resample(scene(Conditions(), 3, 2, np.random.default_rng(0)).image, 2 / view.gsd_mm)
    repeats = view.lens.width // len(square) + 1
    return np.tile(square, (repeats, repeats, 1))[: view.lens.height, : view.lens.width]


if __name__ == "__main__":
    model = sys.argv[1] if sys.argv[1:] else "default"
    for height_m in (7, 12, 17):
        view = View(CAMERAS["p4rtk"].lens, Attitude(), 0, 0, height_m)
        time_run("maize", model, view, photograph(view), quality=95, heights_apart=2)

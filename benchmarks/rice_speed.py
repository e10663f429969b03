"""How fast rice is analysed: hills classed a second, and whole runs against decoding them.

python benchmarks/rice_speed.py [MODEL]
"""

import sys

import numpy as np
import shapely
from against_decoding import clocks, time_run

from fieldmap.core.parallel import in_order, threads
from fieldmap.crops.rice.classify import Detail, classify
from fieldmap.imagery.lens import Lens
from fieldmap.imagery.view import Attitude, View
from fieldmap.models.model import Model, find_model
from fieldmap.simulate.rice.conditions import Conditions
from fieldmap.simulate.rice.paddy import Paddy
from fieldmap.simulate.rice.scene import bare_canvas, plant
from fieldmap.simulate.rice.stand import Transplanter

PHANTOM_4_RTK = Lens(5472, 3648, 3650, 3650, 2736, 1824, (-0.27, 0.11, 0, 0, -0.03))


def hills_a_second(model: Model) -> np.ndarray:
    """By the wall clock on all cores, and for each second of one core. Cutting the crops is included."""
    rng, area, gsd_mm = np.random.default_rng(0), shapely.box(0, 0, 3, 3), model.card["working_gsd_mm"]
    stand = Transplanter().plant(area, rng)
    image, places = plant(bare_canvas(area, gsd_mm, Conditions(), rng), stand, Conditions(), (1.5, 1.5, 3))

    def once(_: int) -> int:
        return len(classify(Detail.of(image, gsd_mm), places * gsd_mm / 1000, np.zeros(len(places)), model))

    once(0)
    started = clocks()
    return sum(in_order(once, range(4 * threads()))) / (clocks() - started)


if __name__ == "__main__":
    chosen = find_model("hills", *sys.argv[1:2])
    print("hills classed a second: {:.0f} on all cores, {:.0f} on one".format(*hills_a_second(chosen)))
    for height_m in (3, 7, 18):
        view = View(PHANTOM_4_RTK, Attitude(0), 0, 0, height_m)
        ground = view.footprint().buffer(0.5)
        image = Paddy(Transplanter().plant(ground, np.random.default_rng(0)), ground).photograph(view)
        time_run("rice", str(chosen.folder), view, image, quality=97, heights_apart=1.5)

"""Time and memory to derive the layers of one large paddy from its stored positions.

python benchmarks/rice_scale.py [HECTARES]
"""

import functools
import sys
import time
import tracemalloc

import numpy as np
import shapely

from fieldmap.crops.base import FieldSurvey, Sighting
from fieldmap.crops.rice.derive import derive
from fieldmap.crops.rice.layers import MISSING
from fieldmap.fields.grid import Grid, default_cell_m
from fieldmap.models.model import find_model
from fieldmap.simulate.drone import FARM
from fieldmap.simulate.rice.sightings import sight, tile
from fieldmap.simulate.rice.stand import Stand, Transplanter

WIDTH_M, HEIGHT_M = 21.0, 14.0
"""The share of a 20 MP photo at 5 mm/px."""


def repeated_paddy(hectares: float) -> tuple[FieldSurvey, float]:
    """A paddy in which one share repeats, so that neighbours see the same hills, and its true miss rate."""
    rng, share = np.random.default_rng(0), shapely.box(0, 0, WIDTH_M, HEIGHT_M)
    stand = Transplanter(hill_spacing_m=0.14, sway_m=0, join_sd_m=0).plant(share, rng)
    shifts = [(x * WIDTH_M, y * HEIGHT_M) for x in (-1, 0, 1) for y in (-1, 0, 1)]
    around = functools.reduce(Stand.__add__, (Stand(stand.xy + shift, stand.state, stand.seed) for shift in shifts))
    arrays = sight(around, np.array([share]), rng, pose_sd_m=0)[0].load()
    side = round((hectares * 10_000 / share.area) ** 0.5)
    field = shapely.box(0, 0, side * WIDTH_M, side * HEIGHT_M)

    def load(shift: np.ndarray) -> dict[str, np.ndarray]:
        return {name: array + shift if name.endswith("xy") else array.copy() for name, array in arrays.items()}

    sightings = [
        Sighting(part, 0, 5, 0.01, functools.partial(load, part.bounds[:2] + rng.normal(0, 0.03, 2)))
        for part in tile(field, WIDTH_M, HEIGHT_M)
    ]
    grid = Grid(field, default_cell_m(field.area))
    survey = FieldSurvey("A", None, FARM, grid, sightings, {}, find_model("hills").card)
    return survey, 100 * float(np.mean(stand.state == MISSING))


if __name__ == "__main__":
    paddy, true_pct = repeated_paddy(float(sys.argv[1]) if sys.argv[1:] else 30)
    tracemalloc.start()
    started = time.process_time()
    summary = derive(paddy).summary
    print(f"{summary['positions']:,} positions, {summary['miss_pct']:.2f}% missing ({true_pct:.2f}% in truth)")
    print(f"{time.process_time() - started:.0f} s of CPU, {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB at most")

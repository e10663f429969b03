"""How often the intervals of replanting zones hold the true number of gaps, from simulated photos onwards.

python benchmarks/replant_intervals.py [PADDIES]
"""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import geopandas
import numpy as np
import shapely

from fieldmap.crops.rice.layers import FLOATING, MISSING
from fieldmap.imagery.lens import Lens
from fieldmap.planning.replant import Settings, make_plan
from fieldmap.simulate.drone import FARM, Drone, strips
from fieldmap.simulate.rice.conditions import draw_conditions
from fieldmap.simulate.rice.paddy import Paddy
from fieldmap.simulate.rice.stand import Transplanter
from fieldmap.survey.run import run

LENS, HEIGHT_M = Lens(1600, 1200, 1600, 1600, 800, 600, (-0.1, 0.03, 0, 0, 0)), 6.4
FIELD = shapely.box(0, 0, 22, 16)


def trial(folder: Path, seed: int) -> Iterator[tuple[bool, int, int, int]]:
    """Each zone's mark of being measured, its interval and its truth: under full cover, then with half the photos."""
    rng, ground = np.random.default_rng(seed), FIELD.buffer(3)
    stand = Transplanter(bearing_deg=rng.uniform(0, 180), floating=0.01).plant(ground, rng)
    for centre, reach_m in zip(rng.random((7, 2)) * FIELD.bounds[2:], rng.uniform(0.8, 3, 7), strict=True):
        thinning = rng.uniform(0.3, 0.9) * np.exp(-((np.hypot(*(stand.xy - centre).T) / reach_m) ** 4))
        stand = stand.spoil(thinning, MISSING, rng)
    paddy = Paddy(stand, ground, draw_conditions(rng, True))
    photos = Drone().fly(folder / "all", strips(FIELD, LENS, HEIGHT_M, 0.15, seed=seed), paddy.photograph, seed)
    shutil.copytree(folder / "all", folder / "half", ignore=lambda *_: [path.name for path in photos[::2]])
    geopandas.GeoSeries([FARM.unproject(FIELD)], crs=4326).to_file(folder / "field.geojson")
    gaps = stand.xy[np.isin(stand.state, (MISSING, FLOATING))]
    for name in ("all", "half"):
        run(folder / name, folder / f"{name}.gpkg", fields=folder / "field.geojson", crop="rice", canopy_m=0)
        for zone in make_plan(folder / f"{name}.gpkg", Settings(machine=False)).zones.itertuples():
            true = shapely.contains_xy(FARM.project(zone.geometry), gaps).sum()
            yield zone.measured, zone.hills_low, zone.hills_high, true


if __name__ == "__main__":
    zones = []
    for number in range(int(sys.argv[1]) if sys.argv[1:] else 8):
        with tempfile.TemporaryDirectory() as scratch:
            zones += trial(Path(scratch), number)
    for title, measured in (("Measured", True), ("Estimated", False)):
        _, low, high, true = np.reshape([zone for zone in zones if zone[0] == measured], (-1, 4)).T
        held, width = np.mean((low <= true) & (true <= high)), np.median((high - low) / true.clip(1))
        print(f"{title}: {len(true)} zones, {held:.0%} hold the truth; the median width is {width:.0%} of it")

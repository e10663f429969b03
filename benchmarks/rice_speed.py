"""How fast rice is analysed: hills classed a second, and whole runs against decoding them.

python benchmarks/rice_speed.py [MODEL]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import geopandas
import numpy as np
import shapely

from fieldmap.core.parallel import in_order, threads
from fieldmap.crops.rice.classify import Detail, classify
from fieldmap.imagery.lens import Lens
from fieldmap.imagery.view import Attitude, View
from fieldmap.models.model import Model, find_model
from fieldmap.simulate.drone import FARM, Drone
from fieldmap.simulate.rice.conditions import Conditions
from fieldmap.simulate.rice.paddy import Paddy
from fieldmap.simulate.rice.scene import bare_canvas, plant
from fieldmap.simulate.rice.stand import Transplanter

PHANTOM_4_RTK = Lens(5472, 3648, 3650, 3650, 2736, 1824, (-0.27, 0.11, 0, 0, -0.03))
PHOTOS = 32


def clocks() -> np.ndarray:
    return np.array([time.perf_counter(), sum(os.times()[:4])])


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


def run_over_decoding(model: Model, height_m: float, folder: Path) -> np.ndarray:
    """One drawn 20 MP photo is laid down again and again, so that nothing overlaps. The run is a new process."""
    view, rng = View(PHANTOM_4_RTK, Attitude(0), 0, 0, height_m), np.random.default_rng(0)
    ground = view.footprint().buffer(0.5)
    image = Paddy(Transplanter().plant(ground, rng), ground).photograph(view)
    image = cv2.add(image, rng.standard_normal(image.shape, np.float32) * 2.5, dtype=cv2.CV_8U)
    views = [View(PHANTOM_4_RTK, Attitude(0), 0, 1.5 * height_m * number, height_m) for number in range(PHOTOS)]
    photos = Drone(quality=97).fly(folder / "photos", views, lambda view: image)
    field = FARM.unproject([shapely.MultiPolygon([view.footprint() for view in views]).envelope])
    geopandas.GeoDataFrame({"name": ["A"]}, geometry=field, crs=4326).to_file(folder / "fields.geojson")
    started = clocks()
    in_order(lambda path: cv2.imread(str(path)).shape, photos)
    decoded = clocks()
    options = ["--out", "farm.gpkg", "--fields", "fields.geojson", "--crop", "rice", "--model", model.folder]
    subprocess.run(
        [sys.executable, "-m", "fieldmap", "run", "photos", *options], check=True, cwd=folder, capture_output=True
    )
    return (clocks() - decoded) / (decoded - started)


if __name__ == "__main__":
    chosen = find_model("hills", *sys.argv[1:2])
    print("hills classed a second: {:.0f} on all cores, {:.0f} on one".format(*hills_a_second(chosen)))
    for height in (3, 7, 18):
        with tempfile.TemporaryDirectory() as scratch:
            ratios = run_over_decoding(chosen, height, Path(scratch))
        print(f"from {height} m, a run takes {ratios[0]:.1f} times as long as decoding ({ratios[1]:.1f} in CPU time)")

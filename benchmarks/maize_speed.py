"""A maize run's time against decoding its photos, for 20 MP photos that do not overlap.

python benchmarks/maize_speed.py [MODEL]
"""

import sys
import tempfile
import time
from pathlib import Path

import cv2
import geopandas
import numpy as np
import shapely

from fieldmap.core.parallel import in_order
from fieldmap.imagery.cameras import CAMERAS
from fieldmap.imagery.decode import resample
from fieldmap.imagery.view import Attitude, View
from fieldmap.simulate.drone import FARM, Drone
from fieldmap.simulate.maize.conditions import Conditions
from fieldmap.simulate.maize.top import scene
from fieldmap.survey.run import run

LENS, PHOTOS = CAMERAS["p4rtk"].lens, 16


def write_flight(folder: Path, height_m: float) -> list[Path]:
    """One drawn square of field, repeated across each photo, with a sensor's noise."""
    rng, views = (
        np.random.default_rng(0),
        [View(LENS, Attitude(), 0, 2 * height_m * n, height_m) for n in range(PHOTOS)],
    )
    square = resample(scene(Conditions(), 3, 2, rng).image, 2 / views[0].gsd_mm)
    repeats = LENS.width // len(square) + 1
    image = np.tile(square, (repeats, repeats, 1))[: LENS.height, : LENS.width]
    image = cv2.add(image, 2.5 * rng.standard_normal(image.shape, np.float32), dtype=cv2.CV_8U)
    outline = shapely.union_all([view.footprint() for view in views]).envelope
    geopandas.GeoSeries([FARM.unproject(outline)], crs=4326).to_file(folder / "field.geojson")
    return Drone(quality=95).fly(folder / "photos", views, lambda view: image)


if __name__ == "__main__":
    for height_m in (7, 12, 17):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            photos, times = write_flight(folder, height_m), [(time.perf_counter(), time.process_time())]
            in_order(lambda path: cv2.imread(str(path)).shape, photos)
            times.append((time.perf_counter(), time.process_time()))
            model = sys.argv[1] if sys.argv[1:] else None
            run(folder / "photos", folder / "farm.gpkg", fields=folder / "field.geojson", crop="maize", model=model)
            decoding, running = np.diff([*times, (time.perf_counter(), time.process_time())], axis=0)
            wall, cpu = running / decoding
            print(
                f"{height_m} m: {running[0] / PHOTOS:.2f} s a photo, {wall:.1f} times decoding ({cpu:.1f} in CPU time)"
            )

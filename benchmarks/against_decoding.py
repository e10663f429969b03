"""Timing a whole run, as a new process, against decoding its photos. Other benchmarks import it."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import shapely

from fieldmap.core.arrays import Pixels
from fieldmap.core.parallel import in_order
from fieldmap.imagery.view import View
from fieldmap.simulate.boundaries import write_boundaries
from fieldmap.simulate.drone import Drone

PHOTOS = 32


def clocks() -> np.ndarray:
    """Seconds by the wall clock, and of CPU time in this process and its children."""
    return np.array([time.perf_counter(), sum(os.times()[:4])])


def time_run(crop: str, model: str, view: View, image: Pixels, quality: int, heights_apart: float) -> None:
    """One photo, with a sensor's noise, is laid down again and again, so that nothing overlaps."""
    noise = 2.5 * np.random.default_rng(0).standard_normal(image.shape, np.float32)
    image = cv2.add(image, noise, dtype=cv2.CV_8U)
    views = [replace(view, north=heights_apart * view.distance_m * number) for number in range(PHOTOS)]
    with tempfile.TemporaryDirectory() as folder:
        photos = Drone(quality=quality).fly(Path(folder, "photos"), views, lambda view: image)
        field = shapely.MultiPolygon([view.footprint() for view in views]).envelope
        write_boundaries(Path(folder, "fields.geojson"), [{"name": "A"}], [field])
        options = ["--out", f"{folder}/farm.gpkg", "--fields", f"{folder}/fields.geojson", "--model", model]
        started = clocks()
        in_order(lambda path: cv2.imread(str(path)).shape, photos)
        decoded = clocks()
        command = [sys.executable, "-m", "fieldmap", "run", f"{folder}/photos", "--crop", crop, *options]
        subprocess.run(command, check=True, capture_output=True)
        running = clocks() - decoded
    wall, cpu = running / (decoded - started)
    print(f"from {view.distance_m:g} m: {running[0]:.1f} s, {wall:.1f} times decoding ({cpu:.1f} in CPU time)")

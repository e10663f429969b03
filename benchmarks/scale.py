"""Time and peak memory of whole commands, at ten times the photos, fields and cells.

python -m benchmarks.scale [photos] [inspect] [fields] [cells] [--megapixels 0.5] [--inspect-megapixels 20]

Every photo is one simulated picture under other tags, so a flight is written as fast as the disk allows. Its pairs
are matched but give no parallax. `inspect` needs about 10 GB in the temporary folder.
"""

import argparse
import datetime
import itertools
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import shapely

from fieldmap.imagery.lens import Lens
from fieldmap.imagery.view import Attitude, View
from fieldmap.simulate.drone import FARM, Drone
from fieldmap.simulate.wheat import CANOPY_M, WheatField

GSD_MM = 1.2
TABLES = b"\xff\xdb"  # in a JPEG from Pillow, the first marker after the tags


def fly(folder, count, megapixels, spacing_m=None):
    """Ten strips, with 30% overlap unless they are spaced. Returns the ground that they span."""
    width, height = (round(side * (megapixels / 6) ** 0.5 / 8) * 8 for side in (3000, 2000))
    lens = Lens(width, height, 3650, 3650, width / 2, height / 2, (-0.1, 0.02, 0, 0, 0))
    step_m = np.array(spacing_m or (0.7 * width * GSD_MM / 1000, 0.7 * height * GSD_MM / 1000))
    tile = WheatField(0).orthophoto((0, 0, 1.3, 1.3), GSD_MM)[0]
    picture = np.pad(tile, [(0, height), (0, width), (0, 0)], "symmetric")[:height, :width]
    scan, start = None, datetime.datetime(2026, 5, 20, 8)
    for number, (strip, stop) in enumerate(itertools.product(range(10), range(count // 10))):
        view = View(lens, Attitude(), *(step_m * [strip + 0.5, stop + 0.5]), 3650 * GSD_MM / 1000)
        path = folder / f"DJI_{number + 1:04d}.JPG"
        drone = Drone(CANOPY_M, start=start + datetime.timedelta(seconds=2 * number), quality=97)
        drone.save(path, picture[:8, :8] if scan else picture, view)
        tags, _, rest = path.read_bytes().partition(TABLES)
        scan = scan or rest
        path.write_bytes(tags + TABLES + scan)
    return shapely.box(0, 0, *(step_m * [10, count // 10]))


def write_fields(path, ground, count=1):
    edges_m = np.linspace(*ground.bounds[1::2], count + 1)
    strips = FARM.unproject(shapely.box(0, edges_m[:-1], ground.bounds[2], edges_m[1:]))
    path.write_text(json.dumps([{"geometry": strip.__geo_interface__} for strip in strips]), encoding="utf-8")
    return path


def measure(*arguments):
    """Seconds on the clock, seconds of processor time, and peak megabytes."""
    started, peak, cpu_s = time.perf_counter(), 0, 0
    with tempfile.TemporaryFile() as log:
        process = psutil.Popen([sys.executable, "-m", "fieldmap", *map(str, arguments)], stdout=log, stderr=log)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak, cpu_s = max(peak, process.memory_info().rss), sum(process.cpu_times()[:2])
            time.sleep(0.02)
        log.seek(0)
        if process.returncode:
            raise subprocess.SubprocessError(log.read().decode(errors="replace"))
    return time.perf_counter() - started, cpu_s, peak / 1e6


def run(folder, ground, fields=1, *options):
    boundaries = write_fields(folder / "fields.geojson", ground, fields)
    return measure("run", folder, "--fields", boundaries, "--crop", "wheat", "--out", folder / "farm.gpkg", *options)


def inspect(folder, count, options):
    boundaries = write_fields(folder / "fields.geojson", fly(folder, count, options.inspect_megapixels))
    return measure("inspect", folder, "--fields", boundaries, "--crop", "wheat")


def photos(folder, count, options):
    return run(folder, fly(folder, count, options.megapixels))


def fields(folder, count, options):
    """Ten metres by a hundred, each under one row of ten photos."""
    return run(folder, fly(folder, 10 * count, options.megapixels / 5, (10, 10)), count)


def cells(folder, count, options):
    """Of one metre, interpolated from 100 photos, and written to two layers."""
    return run(folder, fly(folder, 100, options.megapixels, [count**0.5 / 10] * 2), 1, "--cell", 1)


CASES = {"inspect": (inspect, 100), "photos": (photos, 100), "fields": (fields, 20), "cells": (cells, 100_000)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--megapixels", type=float, default=0.5, help="of the photos that are run")
    parser.add_argument("--inspect-megapixels", type=float, default=20)
    options = parser.parse_args()
    for name in options.cases:
        case, fewest = CASES[name]
        for count in (fewest, 10 * fewest):
            with tempfile.TemporaryDirectory() as folder:
                seconds, cpu_s, peak_mb = case(Path(folder), count, options)
            print(f"{name:8} {count:>9,} {seconds:6.1f} s {cpu_s:6.1f} s of CPU {peak_mb:6.0f} MB", flush=True)

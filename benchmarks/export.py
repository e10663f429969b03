"""Time and peak memory of each export format, on one layer of square cells.

python -m benchmarks.export [--cells 1000000] [--fields 200] [--store FILE] [FORMAT...]

With --store, the simulated farm is kept there for the next time.
"""

import argparse
import multiprocessing
import tempfile
import time
from pathlib import Path

import psutil
import shapely

from fieldmap.export.export import FORMATS, export
from fieldmap.store.opening import writing
from tests.export.farm import add_flight, field


def make_store(path: Path, cells: int, fields: int) -> None:
    side_m, across = round((cells / fields) ** 0.5), round(fields**0.5)
    corners = (((side_m + 5) * part for part in divmod(number, across)) for number in range(fields))
    boxes = [shapely.box(east, north, east + side_m, north + side_m) for east, north in corners]
    with writing(path) as store:
        add_flight(store, "May", "2026-05-10", "wheat", [field(f"Field {n}", 0, b) for n, b in enumerate(boxes)], 1)


def measure(store: Path, format: str) -> str:
    """In a new process, so that the peak is the format's own."""
    with tempfile.TemporaryDirectory(dir=store.parent) as out:
        options = {"layers": ["yield_map"]}
        worker = multiprocessing.get_context("spawn").Process(None, export, None, (store, format, Path(out)), options)
        started, peak, used = time.perf_counter(), 0, (0, 0)
        worker.start()
        watched = psutil.Process(worker.pid)
        while worker.is_alive():
            try:
                peak, used = max(peak, watched.memory_info().rss), watched.cpu_times()[:2]
            except psutil.Error:  # it has just ended
                break
            worker.join(0.02)
        worker.join()
        if worker.exitcode:
            raise SystemExit(f"{format} failed")
        seconds, size = time.perf_counter() - started, sum(path.stat().st_size for path in Path(out).iterdir())
    return f"| {format} | {seconds:.1f} | {sum(used):.1f} | {peak / 1e6:.0f} | {size / 1e6:.1f} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("formats", nargs="*", default=FORMATS)
    parser.add_argument("--cells", type=int, default=1_000_000)
    parser.add_argument("--fields", type=int, default=200)
    parser.add_argument("--store", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        farm = given.store or Path(folder, "farm.gpkg")
        if not farm.exists():
            make_store(farm, given.cells, given.fields)
        print("| Format | Seconds | CPU seconds | Peak MB | File MB |\n|---|---|---|---|---|")
        for name in given.formats:
            print(measure(farm, name), flush=True)

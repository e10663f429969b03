"""Time and peak memory of each export format, on one field of square cells.

python benchmarks/export.py [CELLS] [FORMAT...]
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from pathlib import Path

import shapely

sys.path.insert(0, str(Path(__file__).parents[1]))

from fieldmap.export.export import FORMATS, export
from fieldmap.store.opening import writing
from tests.export.farm import add_flight, field


def make_store(path: Path, cells: int) -> None:
    side_m = cells**0.5
    with writing(path) as store:
        add_flight(store, "May", "2026-05-10", "wheat", [field("Large", 0, shapely.box(0, 0, side_m, side_m))], 1)


def measure(store: Path, format: str) -> str:
    with tempfile.TemporaryDirectory(dir=store.parent) as out:
        start = time.process_time()
        files = export(store, format, Path(out), layers=["yield_map"])
        seconds, size_mb = time.process_time() - start, sum(path.stat().st_size for path in files) / 1e6
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return f"| {format} | {seconds:.1f} | {peak_mb:.0f} | {size_mb:.1f} |"


def main() -> None:
    cells, formats = int(sys.argv[1]) if sys.argv[1:] else 1_000_000, sys.argv[2:] or FORMATS
    # A new process for each, so that each peak is its own.
    with tempfile.TemporaryDirectory() as folder, multiprocessing.get_context("spawn").Pool(1, None, (), 1) as pool:
        store = Path(folder, "farm.gpkg")
        pool.apply(make_store, (store, cells))
        print(f"{cells:,} cells\n| Format | CPU s | Peak MB | File MB |\n|---|---|---|---|")
        for format in formats:
            print(pool.apply(measure, (store, format)), flush=True)


if __name__ == "__main__":
    main()

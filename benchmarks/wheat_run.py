"""Whole-process time of `inspect` and `run` on a folder of wheat photos, against decoding them.

python benchmarks/wheat_run.py PHOTOS [FIELDS]
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fieldmap.core.parallel import in_order
from fieldmap.imagery.decode import decode, find_images


def seconds(*arguments: object) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "fieldmap", *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - started


if __name__ == "__main__":
    folder, fields = Path(sys.argv[1]), ["--fields", *sys.argv[2:]] if sys.argv[2:] else []
    photos = find_images(folder)
    for _ in range(2):  # the first pass fills the disk cache
        started = time.perf_counter()
        in_order(lambda path: decode(path).shape, photos)
    print(f"{len(photos)} photos. Decoding: {time.perf_counter() - started:.1f} s")
    print(f"--help: {seconds('--help'):.2f} s")
    print(f"inspect: {seconds('inspect', folder, '--crop', 'wheat', *fields):.1f} s")
    with tempfile.TemporaryDirectory() as scratch:
        print(f"run: {seconds('run', folder, '--crop', 'wheat', *fields, '--out', Path(scratch, 'farm.gpkg')):.1f} s")

"""A wheat run against JPEG decoding alone and against YOLO26n, in one run on the same photos.

python benchmarks/peers.py PEERS [PHOTOS...] [--fields FILE]...

PEERS is a virtual environment of the peers' own, since Ultralytics is under the AGPL:

    python -m venv PEERS
    PEERS/bin/pip install ultralytics sahi openvino nncf onnx

Each PHOTOS is a folder of one flight, and each --fields its boundaries. Without any, two flights of 20 MP photos are
simulated, without overlap and at 70%, and kept in PEERS for the next time.

fieldmap is timed as a whole process that writes its maps. The peers only find boxes, with untrained weights, and
their start-up is left out. SAHI is timed on two photos and OpenVINO on 24 tiles, and both are scaled to the flight.
"""

import argparse
import itertools
import json
import shutil
import subprocess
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
from fieldmap.imagery.decode import find_images
from fieldmap.imagery.view import View
from fieldmap.simulate.drone import FARM, Drone, strips
from fieldmap.simulate.wheat.field import WheatField
from fieldmap.simulate.wheat.stand import CANOPY_M

DISTANCE_M = 4.4
SIMULATED = {"no overlap": (shapely.box(0, 0, 200, 68), -3), "70% overlap": (shapely.box(0, 0, 11.5, 10), 0.7)}


def simulate(folder: Path, area: shapely.Polygon, overlap: float) -> tuple[Path, Path]:
    """The flight's folder and its boundary, which is written last and so marks a finished flight."""
    boundary, wheat, rng = folder / "field.geojson", WheatField(), np.random.default_rng(0)

    def shoot(view: View) -> np.ndarray:
        image = wheat.photograph(view)
        return cv2.add(image, 2.5 * rng.standard_normal(image.shape, np.float32), dtype=cv2.CV_8U)

    if not boundary.exists():
        views = strips(area, CAMERAS["p4rtk"].lens, DISTANCE_M, overlap)
        print(f"Simulating {len(views)} photos in {folder}", file=sys.stderr)
        Drone(surface_m=CANOPY_M, quality=95).fly(folder, views, shoot)
        geopandas.GeoSeries([FARM.unproject(area)], crs=4326).to_file(boundary)
    return folder, boundary


def fieldmap_seconds(*arguments: object) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "fieldmap", *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - started


def run_seconds(*arguments: object) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        return fieldmap_seconds("run", *arguments, "--out", Path(scratch, "farm.gpkg"))


def decoding_seconds(photos: list[Path]) -> float:
    started = time.perf_counter()
    in_order(lambda path: cv2.imread(str(path)).shape, photos)
    return time.perf_counter() - started


def peer_seconds(peers: Path, peer: str, photos: list[Path]) -> dict[str, float]:
    """For one photo, in each of the peer's configurations."""
    python = shutil.which("python", path=peers / ("Scripts" if sys.platform == "win32" else "bin"))
    if python is None:
        sys.exit(f"{peers} is not a virtual environment. --help says how to make one.")
    command = [python, Path(__file__).with_name("peer_networks.py"), peer, peers / "networks", *photos[:2]]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()[-1])


def compare(peers: Path, flights: list[tuple[Path, Path | None]]) -> None:
    by_size = {}
    for folder, fields in flights:
        photos = find_images(folder)
        if (size := cv2.imread(str(photos[0])).shape) not in by_size:
            by_size[size] = peer_seconds(peers, "sahi", photos), peer_seconds(peers, "openvino", photos)
            print(f"\n| YOLO26n, for a photo of {size[1]} x {size[0]} | Seconds |\n|---|---|")
            for peer, timings in zip(("SAHI", "OpenVINO"), by_size[size], strict=True):
                print("\n".join(f"| {peer}, {name} | {seconds:.2f} |" for name, seconds in timings.items()))
        sahi, openvino = by_size[size]
        fastest = min(openvino, key=openvino.get)
        arguments = [folder, "--crop", "wheat", *(["--fields", fields] if fields else [])]
        # The first pass of each fills the caches of the disk and of compiled networks.
        decoding = [decoding_seconds(photos) for _ in range(2)][-1]
        ours = [run_seconds(*arguments) for _ in range(2)][-1]
        rows = {
            "`fieldmap run`": ours,
            "`fieldmap inspect`": fieldmap_seconds("inspect", *arguments),
            "JPEG decoding alone": decoding,
            f"YOLO26n in OpenVINO ({fastest}), with decoding": decoding + openvino[fastest] * len(photos),
            "YOLO26n with SAHI": min(sahi.values()) * len(photos),
        }
        print(f"\n| {folder.name}, {len(photos)} photos | Seconds | Times `fieldmap run` |\n|---|---|---|")
        print("\n".join(f"| {name} | {seconds:.1f} | {seconds / ours:.2f} |" for name, seconds in rows.items()))
    print(f"\n`fieldmap --help`: {fieldmap_seconds('--help'):.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("peers", type=Path)
    parser.add_argument("photos", type=Path, nargs="*")
    parser.add_argument("--fields", type=Path, action="append", default=[])
    options = parser.parse_args()
    if len(options.fields) > len(options.photos):
        parser.error("each --fields belongs to one folder of photos")
    given = list(itertools.zip_longest(options.photos, options.fields))
    compare(options.peers, given or [simulate(options.peers / name, *flight) for name, flight in SIMULATED.items()])

"""Input past a limit is refused by a process that has too little memory to take it in."""

import io
import json
import os
import struct
import subprocess
import sys
import zipfile
import zlib

import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine
from PIL import Image

from fieldmap.simulate.drone import FARM, Drone
from tests import ground

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the cap")
CAP_BYTES = 700 * 10**6
CAPPED = f"""
import resource
resource.setrlimit(resource.RLIMIT_DATA, ({CAP_BYTES}, {CAP_BYTES}))
from fieldmap.cli.main import main
main()
"""


def capped(*arguments):
    command = [sys.executable, "-X", "utf8", "-c", CAPPED, *map(str, arguments)]
    done = subprocess.run(
        command, capture_output=True, encoding="utf-8", env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def photo(tmp_path_factory):
    return Drone().fly(tmp_path_factory.mktemp("card"), ground.strip([4]), ground.shoot)[0]


def geojson(path, shapes):
    path.write_text(json.dumps([{"geometry": shape.__geo_interface__} for shape in shapes]), encoding="utf-8")


def sparse(path):
    with path.open("wb") as file:
        file.truncate(5 * 10**9)


def bomb(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("a.kml", "w") as file,
    ):
        for _ in range(210):
            file.write(bytes(10**6))


def many_vertices(path):
    """Nearly as large a file as is read at all."""
    ring = ",".join(["[116.52,33.21]"] * 60_000)
    feature = f'{{"geometry":{{"type":"Polygon","coordinates":[[{ring}]]}}}}'
    path.write_text(f"[{','.join([feature] * 100)}]", encoding="utf-8")


def many_vertices_in_kml(path):
    ring = f"<LinearRing><coordinates>{'116.52,33.21 ' * 6_000_000}</coordinates></LinearRing>"
    path.write_text(f"<kml><Placemark>{ring}</Placemark></kml>", encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        ("large.geojson", sparse, "limit of 100 MB"),
        ("large.csv", sparse, "over the limit"),
        ("bomb.kmz", bomb, "unpacks to more"),
        ("bomb.xlsx", bomb, "unpacks to more"),
        ("vertices.geojson", many_vertices, "2,000,000 vertices"),
        ("vertices.kml", many_vertices_in_kml, "2,000,000 vertices"),
        (
            "ring.json",
            lambda path: geojson(path, [shapely.box(116, 33, 116.1, 33.1).segmentize(3e-6)]),
            "100,000 in one",
        ),
        ("fields.json", lambda path: geojson(path, [shapely.Point(116, 33)] * 50_001), "50,000 features"),
        ("wide.json", lambda path: geojson(path, [shapely.box(116, 33, 117, 34)]), "limit of 50 km"),
        ("cells.json", lambda path: geojson(path, [FARM.unproject(shapely.box(0, 0, 3e4, 3e4))]), "larger --cell"),
        ("rows.csv", lambda path: path.write_text("lon,lat\n" + "1,2\n" * 7_000_000, "utf-8"), "200,000 rows"),
    ],
)
def test_boundaries(tmp_path, photo, name, write, message):
    write(fields := tmp_path / name)
    said = capped("run", photo, "--fields", fields, "--crop", "wheat", "--cell", 1, "--out", tmp_path / "farm.gpkg")
    assert message in said
    assert list(tmp_path.iterdir()) == [fields]


def test_pictures_that_claim_billions_of_pixels(tmp_path, photo):
    size = b"\x08" + struct.pack(">HH", 480, 640)
    (tmp_path / "a.jpg").write_bytes(photo.read_bytes().replace(size, b"\x08" + struct.pack(">HH", 65000, 65000)))
    Image.new("RGB", (1, 1)).save(png := io.BytesIO(), "PNG")
    header = b"IHDR" + struct.pack(">II", 10**6, 10**6) + png.getvalue()[24:29]
    (tmp_path / "b.png").write_bytes(
        png.getvalue()[:12] + header + zlib.crc32(header).to_bytes(4) + png.getvalue()[33:]
    )
    assert "a.jpg, b.png. The image has over 250 megapixels" in capped("inspect", tmp_path)
    assert "250 megapixels" in capped("count", "ears", tmp_path, "--gsd", 1)


@pytest.mark.parametrize(
    ("side_px", "tile_px", "message"), [(40_000, 32_768, "pieces too large"), (4_000_000, 4096, "too large to read")]
)
def test_mosaics(tmp_path, side_px, tile_px, message):
    layout = {"tiled": True, "blockxsize": tile_px, "blockysize": tile_px, "sparse_ok": True, "compress": "deflate"}
    place = FARM.crs, Affine(0.001, 0, 0, 0, -0.001, 0)
    rasterio.open(path := tmp_path / "a.tif", "w", "GTiff", side_px, side_px, 3, *place, np.uint8, **layout).close()
    assert message in capped("run", path, "--crop", "wheat", "--out", tmp_path / "farm.gpkg")

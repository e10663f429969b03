"""Real photos, tag dumps and orthomosaics, each with its right result or its message."""

import json
import re
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
import rasterio
from pyproj import Transformer

from fieldmap.core.errors import FieldmapError
from fieldmap.imagery.aids import Aids
from fieldmap.imagery.patch import Needs
from fieldmap.imagery.photo import interpret
from fieldmap.imagery.sources import open_imagery
from fieldmap.imagery.tags import Tags
from fieldmap.imagery.view import View
from fieldmap.survey.inspect import inspect
from fieldmap.survey.run import run


def test_projection_agrees_with_bundle_adjustment(data):
    """Points of the surface model are put in each photo by the adjusted camera, and back on the ground by ours."""
    folder = data / "geo/flights/p4rtk_tuniu"
    (truth,) = json.loads((folder / "truth/reconstruction.json").read_text())
    (lens,) = truth["cameras"].values()
    width, height = lens["width"], lens["height"]
    matrix = np.array([[lens["focal_x"], 0, lens["c_x"]], [0, lens["focal_y"], lens["c_y"]], [0, 0, 1 / width]]) * width
    matrix[:2, 2] += width / 2, height / 2
    distortion = np.array([lens[name] for name in ("k1", "k2", "p1", "p2", "k3")])
    centres = pd.read_csv(folder / "truth/odm_xyz_opk.csv", sep=" ", quotechar="'", index_col="filename")
    with rasterio.open(folder / "truth/dsm.tif") as dsm:
        levels = dsm.read(1, masked=True)
        rows, columns = np.argwhere(np.isfinite(levels.filled(np.nan)))[::97].T
        points = np.column_stack([*dsm.xy(rows, columns), levels.data[rows, columns]])
        to_lonlat = Transformer.from_crs(dsm.crs, 4326, always_xy=True)

    flight = open_imagery(folder / "images")
    on_ground = flight.frame.xy(np.column_stack(to_lonlat.transform(*points[:, :2].T)))
    assert len(flight.photos) == 4
    for photo, place in zip(flight.photos, flight.frame.xy(flight.lonlat), strict=True):
        offsets = points - centres.loc[photo.path.stem, ["x", "y", "z"]].to_numpy(float)
        seen = offsets @ cv2.Rodrigues(np.array(truth["shots"][photo.path.stem]["rotation"]))[0].T
        inside = (seen[:, 2] > 0) & (abs(seen[:, :2] / seen[:, 2:]) < [0.8, 0.52]).all(axis=1)
        pixels = cv2.projectPoints(seen[inside], np.zeros(3), np.zeros(3), matrix, distortion)[0][:, 0]
        spread = View(photo.lens, photo.attitude, 0, 0, 1).to_ground(pixels)
        ours = np.column_stack([spread, -np.ones(len(spread))])
        true = np.column_stack([on_ground[inside] - place, points[inside, 2] - photo.altitude_m])
        cosines = (ours * true).sum(axis=1) / np.linalg.norm(ours, axis=1) / np.linalg.norm(true, axis=1)
        assert inside.sum() > 100
        assert np.degrees(np.arccos(cosines)).max() < 1.6


def test_the_real_phantom_4_photos_are_oblique(data):
    found = inspect(data / "geo/flights/p4rtk_tuniu/images")
    assert [(photo.rtk, "oblique, 30°" in photo.reason) for photo in found.photos] == [("fixed", True)] * 4


def test_the_pixels_tell_which_of_brightons_photos_face_backwards(data):
    found = inspect(data / "geo/flights/phantom3_brighton")
    turns = [abs(photo.yaw_correction_deg or 0) for photo in found.used]
    assert turns == pytest.approx([0] * 4 + [180] * 4, abs=8)
    assert [photo.gsd_mm for photo in found.used] == pytest.approx([43] * 8, rel=0.03)
    assert {photo.rtk for photo in found.used} == {"none"}


def test_a_fixed_wing_with_standard_tags(data, tmp_path):
    folder = data / "geo/flights/sensefly_seneca"
    assert [photo.gsd_mm for photo in inspect(folder).used] == pytest.approx([82, 90, 91, 90], rel=0.02)
    with pytest.raises(FieldmapError, match="too coarse"):
        run(folder, tmp_path / "farm.gpkg", crop="wheat")


def test_a_thermal_frame_is_skipped(data):
    assert ["thermal" in photo.reason for photo in inspect(data / "geo/cameras").photos] == [True]


@pytest.mark.parametrize(
    ("name", "focal_px", "tilt_deg"),
    [("DJI Phantom 4 (1).jpg", 2320, 1.6), ("DJI Phantom 4 (3).jpg", 2320, 60.2), ("Issue 44.jpg", 7050, None)],
)
def test_tag_dumps(data, name, focal_px, tilt_deg):
    text = (data / f"geo/cameras/dumps/{name}.txt").read_text(encoding="utf-8")
    values = {key: value.strip() for key, value in re.findall(r"\] ([^=\n]+) = (.*)", text)}
    xmp = {key.partition(":")[2].lower(): value for key, value in values.items() if key.startswith("drone-dji:")}
    exif = {key.lower().replace(" ", ""): value for key, value in values.items()}
    exif["focallengthin35mmfilm"] = values["Focal Length 35"]
    size = (int(values[f"Exif Image {side}"].split()[0]) for side in ("Width", "Height"))
    photo = interpret(Path(name), "", Tags(*size, "RGB", False, exif, xmp))
    assert photo.lens.focal_px == pytest.approx(focal_px, rel=0.02)
    assert photo.lon < 0 < photo.lat
    assert tilt_deg is None or photo.attitude.tilt_deg == pytest.approx(tilt_deg)


@pytest.mark.parametrize(
    ("name", "bands", "gsd_mm", "seen"),
    [
        ("deepness_maize/dummy_fotomap_small.tif", None, 20, 1),
        ("plantcv/rgb.tif", None, 22, 0.41),
        ("plantcv/615.tif", (3, 2, 1), 35.5, 0.41),
        ("d2s_multispectral/test_multispectral.tif", (3, 2, 1), 20.8, None),
    ],
)
def test_orthomosaics_that_can_be_read(data, tmp_path, name, bands, gsd_mm, seen):
    path, needs = data / "geo/orthos" / name, Needs.of_bare_ground()
    (block,) = open_imagery(path, Aids(bands=bands)).place(needs).sources
    patch = block.read(block.countable(), needs)
    assert block.gsd_mm == pytest.approx(gsd_mm, rel=0.01)
    assert seen is None or patch.seen.area / block.countable().area == pytest.approx(seen, abs=0.02)
    assert 60 < patch.image[patch.image.any(axis=2)].mean() < 200
    with pytest.raises(FieldmapError, match="too coarse"):
        run(path, tmp_path / "farm.gpkg", crop="wheat", bands=bands)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("plantcv/gray.tif", "no red, green and blue"),
        ("plantcv/rgb_uint16.tif", "no coordinate system"),
        ("plantcv/615.tif", "5 bands.*--bands"),
        ("d2s_multispectral/test_multispectral.tif", "6 bands.*--bands"),
    ],
)
def test_orthomosaics_that_need_the_user(data, name, message):
    with pytest.raises(FieldmapError, match=message):
        open_imagery(data / "geo/orthos" / name)

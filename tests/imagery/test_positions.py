import contextlib
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from fieldmap.core.errors import FieldmapError
from fieldmap.imagery.positions import read_positions
from fieldmap.imagery.positions.position import Position
from fieldmap.imagery.view import Attitude
from tests.damage import damaged

GEO = "EPSG:4326\n# a comment\nDJI_0001.JPG 116.5 33.2 40.5 90 0 0 0.02 0.04 label\nDJI_0002.JPG 116.6 33.2 41 0 0 0\n"
PPK = "照片名称,纬度,经度,大地高(m),水平精度(cm),解状态\ndji_0001,33.3,116.7,42,2,固定解\nDJI_0002.JPG,,,,,\n"


def marks(lat, flag=50):
    return "".join(
        f"{number}\t{282400 + 2 * number}.669\t[2404]\t   101,N\t   -7,E\t   129,V\t{lat:.8f},Lat\t"
        f"{116 + number / 10:.8f},Lon\t39.231,Ellh\t0.012000, 0.015000, 0.030000\t{flag},Q\r\n"
        for number in (1, 2)
    )


def read(folder, photos, files, table=None):
    """Positions by photo name, after writing the files."""
    for name in [*photos, *files]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        content = files.get(name, "")
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    found = read_positions([folder / name for name in photos], folder, table and folder / table)
    return {path.relative_to(folder).as_posix(): position for path, position in found.items()}


def latitudes(*arguments):
    return {name: position.lat for name, position in read(*arguments).items()}


def test_no_files(tmp_path):
    assert read(tmp_path, ["DJI_0001.JPG"], {"empty_Timestamp.MRK": ""}) == {}


@pytest.mark.parametrize(
    ("photo", "file"),
    [
        ("100_0005_0002.JPG", "100_0005_Timestamp.MRK"),
        ("DJI_0002.JPG", "100_0005_Timestamp.MRK"),
        ("DJI_20260520100133_0002_D.JPG", "DJI_202605201000_003_East_Timestamp.MRK"),
        ("DJI_20260520100133_0002.JPG", "DJI_202605201000_003_Timestamp.mrk"),
    ],
)
def test_marks(tmp_path, photo, file):
    expected = Position(116.2, 33.2, 39.231, 0.015, False)
    assert read(tmp_path, [photo], {file: marks(33.2, 34) + "3\t2824"}) == {photo: expected}


def test_sorties_are_kept_apart(tmp_path):
    files = {
        "a/1_Timestamp.MRK": marks(31),
        "b/1_Timestamp.MRK": marks(32),
        "p4/100_0001_Timestamp.MRK": marks(33),
        "p4/100_0002_Timestamp.MRK": marks(34),
        "m3/DJI_202605201000_001_Timestamp.MRK": marks(35),
        "m3/DJI_202605201008_002_Timestamp.MRK": marks(36),
        "both/1_Timestamp.MRK": marks(37),
        "both/2_Timestamp.MRK": marks(38),
    }
    expected = {
        "a/DJI_0001.JPG": 31,
        "b/DJI_0001.JPG": 32,
        "p4/100_0001_0002.JPG": 33,
        "p4/100_0002_0002.JPG": 34,
        "m3/DJI_20260520100130_0001_V.JPG": 35,
        "m3/DJI_20260520100930_0001_V.JPG": 36,
    }
    without = ["c/DJI_0001.JPG", "p4/100_0003_0001.JPG", "m3/DJI_20260520110000_0002_V.JPG", "both/DJI_0001.JPG"]
    assert latitudes(tmp_path, [*expected, *without], files) == expected


def test_geo_txt(tmp_path):
    assert read(tmp_path, ["x/DJI_0001.JPG", "x/DJI_0002.JPG"], {"geo.txt": GEO}) == {
        "x/DJI_0001.JPG": Position(116.5, 33.2, 40.5, 0.02, None, Attitude(90)),
        "x/DJI_0002.JPG": Position(116.6, 33.2, 41),
    }


@pytest.mark.parametrize("crs", ["WGS84 UTM 50N", "EPSG:32650", "+proj=utm +zone=50 +datum=WGS84 +units=m"])
def test_projected_geo_txt_beside_an_images_folder(tmp_path, crs):
    (position,) = read(tmp_path / "images", ["a b.jpg"], {"../geo.txt": f"{crs}\na b.JPG\t500000\t0\n"}).values()
    assert (position.lon, position.lat, position.altitude_m) == (pytest.approx(117), pytest.approx(0), None)


@given(st.floats(0, 360), st.floats(-40, 60), st.floats(-40, 40))
def test_aircraft_angles_become_the_same_rotation(yaw, pitch, roll):
    pitch, roll = round(pitch, 2), round(roll, 2)
    ahead, right, down = Rotation.from_euler("ZYX", [yaw, pitch, roll], degrees=True).as_matrix().T
    east_north_up = np.column_stack([right, -ahead, down])[[1, 0, 2]] * [[1], [1], [-1]]
    np.testing.assert_allclose(Attitude.of_airframe(yaw, pitch, roll).rotation, east_north_up, atol=1e-6)


def test_the_users_table_wins(tmp_path):
    photos, files = ["DJI_0001.JPG", "DJI_0002.JPG"], {"1.MRK": marks(31), "geo.txt": GEO, "ppk.csv": PPK.encode("gbk")}
    found = read(tmp_path, photos, files, "ppk.csv")
    assert found["DJI_0001.JPG"] == Position(116.7, 33.3, 42, 0.02, fixed=True)
    assert found["DJI_0002.JPG"].lon == 116.6
    assert latitudes(tmp_path, photos, files, "1.MRK") == dict.fromkeys(photos, 31)


def test_a_tables_angles_are_taken_only_from_a_gimbal(tmp_path):
    table = "image,lat,lon,yaw,pitch,roll\na,33,116,10,-89,0\nb,33,116,10,-4,2\n"
    found = read(tmp_path, ["a.jpg", "b.jpg"], {"t.csv": table}, "t.csv")
    assert [position.attitude for position in found.values()] == [Attitude(10, -89), None]


def test_fix_codes_that_were_saved_as_decimals(tmp_path):
    found = read(tmp_path, ["a.jpg", "b.jpg"], {"t.csv": "image,lat,lon,Q\na,33,116,1.0\nb,33,116,5.0\n"}, "t.csv")
    assert [position.fixed for position in found.values()] == [True, False]


def test_equal_names_in_two_folders(tmp_path):
    photos = ["a/DJI_0001.JPG", "b/DJI_0001.JPG", "b/DJI_0002.JPG"]
    table = "image,lat,lon\nD:\\card\\A\\DJI_0001.JPG,31,116\nb/DJI_0001.JPG,32,116\na/DJI_0002.JPG,33,116\n"
    assert latitudes(tmp_path, photos, {"t.csv": table}, "t.csv") == {photos[0]: 31, photos[1]: 32}
    assert latitudes(tmp_path, photos, {"a/t.csv": PPK}, "a/t.csv") == {photos[0]: 33.3}
    for name, content in (("t.csv", PPK), ("t.MRK", marks(31))):
        with pytest.raises(FieldmapError, match="several folders"):
            read(tmp_path, photos, {name: content}, name)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", PPK.replace("dji_0001", "other"), "lists none of the photos"),
        ("t.csv", PPK + "DJI_0001.JPG,33.4,116.7\n", "two different positions"),
        ("t.csv", PPK.replace("纬度,经度", "经度,纬度"), "swapped"),
        ("t.MRK", "text", "holds no positions"),
        ("geo.txt", GEO.replace("EPSG:4326\n", ""), "does not start with a projection"),
        ("geo.txt", GEO.replace("4326", "1"), "cannot be placed"),
        ("geo.txt", GEO.replace("116.6", "east"), "line 4"),
    ],
)
def test_messages(tmp_path, name, content, message):
    with pytest.raises(FieldmapError, match=message):
        read(tmp_path, ["DJI_0001.JPG"], {name: content}, name)


@pytest.mark.parametrize(("name", "whole"), [("t.MRK", marks(33)), ("geo.txt", GEO), ("t.csv", PPK)], ids="mgp")
@given(st.data())
def test_a_damaged_file_gives_positions_or_a_message(tmp_path, name, whole, data):
    with contextlib.suppress(FieldmapError):
        for position in read(tmp_path, ["DJI_0001.JPG"], {name: data.draw(damaged(whole.encode()))}, name).values():
            assert abs(position.lat) <= 90 and abs(position.lon) <= 180 and math.isfinite(position.altitude_m or 0)


def test_a_real_exiftool_table(data, tmp_path):
    photo = tmp_path / "task-ne" / "DJI_20251002120847_0345_D.JPG"
    position = read_positions([photo], tmp_path, data / "geo/cameras/dumps/image_metadata.csv")[photo]
    assert (position.lon, position.lat) == pytest.approx((115.4618306, -8.29425), abs=1e-7)
    assert (position.altitude_m, position.attitude) == (1131.876, None)

import contextlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from fieldmap.core.errors import UnusableImage
from fieldmap.imagery.aids import Aids
from fieldmap.imagery.decode import decode, decode_upright
from fieldmap.imagery.flight import PhotoFlight
from fieldmap.imagery.lens import is_sound
from fieldmap.imagery.photo import interpret
from fieldmap.imagery.quality import judge, sharpness, top_strip
from fieldmap.imagery.sources import open_imagery
from fieldmap.imagery.tags import Tags, parse_xmp
from fieldmap.simulate.drone import Drone
from tests import ground
from tests.damage import damaged

PLACE = {"gpslatitude": "33.2", "gpslongitude": "116.5", "gimbalpitchdegree": "-90", "gimbalyawdegree": "10"}
DEWARP = {"dewarpdata": "2018-09-07;3657,3650,-4,23,-0.267,0.112,0.0009,0.0001,-0.033", "dewarpflag": "0"}


def photo(size, exif, xmp=None, name="DJI_0001.JPG", mode="RGB"):
    return interpret(Path(name), "", Tags(*size, mode, False, exif, PLACE | (xmp or {})))


@pytest.mark.parametrize(
    ("size", "exif", "xmp", "focal_px"),
    [
        ((5472, 3648), {"model": "FC6310R", "focallength": 8.8}, DEWARP, 3653.5),
        ((1368, 912), {"model": "FC6310R", "focallength": 8.8}, DEWARP, 913.4),
        ((4864, 3648), {"model": "FC6310R", "focallength": 8.8}, DEWARP, 3653.5),
        ((5472, 3648), {"model": "L1D-20c", "focallength": 10.26}, {}, 4253),
        ((5280, 3956), {"model": "M3E", "focallength": 12.29}, {"calibratedfocallength": "3725.15"}, 3725),
        ((4000, 3000), {"model": "M3E", "focallength": 29.9, "focallengthin35mmfilm": 162}, {}, 18700),
        ((4000, 3000), {"model": "M3E", "focallength": 29.9, "digitalzoomratio": 2}, {}, 37400),
        ((8192, 5460), {"model": "ZenmuseP1", "focallength": 35}, {}, 7987),
        ((8064, 6048), {"model": "FC3582", "focallength": 6.7}, {}, 5587),
        ((4000, 2250), {"model": "FC3170", "focallength": 4.5}, {}, 2812),
        ((5280, 3956), {"model": "other", "focallengthin35mmfilm": 24}, {}, 3660),
        (
            (1200, 900),
            {"focallength": 4.3, "focalplanexresolution": 16393, "exifimagewidth": 4000, "exifimageheight": 3000},
            {},
            832.6,
        ),
    ],
)
def test_focal_length(size, exif, xmp, focal_px):
    assert photo(size, exif, xmp).lens.focal_px == pytest.approx(focal_px, rel=0.01)


def test_a_dewarped_photo_has_no_distortion():
    assert not any(photo((5472, 3648), {}, DEWARP | {"dewarpflag": "1"}).lens.distortion)


@pytest.mark.parametrize(("flag", "status"), [("50", "fixed"), ("34", "float"), ("16", "none"), ("0", "none")])
def test_rtk_status(flag, status):
    assert photo((5472, 3648), {}, DEWARP | {"rtkflag": flag}).rtk == status


def test_a_gimbal_that_reports_only_zeros_is_taken_to_look_down():
    zeros = {"gimbalpitchdegree": "0", "gimbalyawdegree": "0", "gimbalrolldegree": "0", "flightyawdegree": "75"}
    found = photo((5472, 3648), {}, DEWARP | zeros)
    assert (found.attitude.yaw, found.attitude.tilt_deg, found.yaw_trusted) == (75, 0, False)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"mode": "I;16", "name": "DJI_20260101_0001_MS_G.TIF"}, "single band"),
        ({"name": "DJI_20260101_0001_T.JPG"}, "thermal"),
        ({"exif": {"exifimagewidth": 5472, "exifimageheight": 3000}}, "cropped"),
        ({"xmp": {}}, "no focal length"),
        ({"xmp": DEWARP | {"gpslatitude": "0", "gpslongitude": "0"}}, "no position"),
    ],
)
def test_frames_that_cannot_be_counted(change, reason):
    with pytest.raises(UnusableImage, match=reason):
        photo(**{"size": (5472, 3648), "exif": {}, "xmp": DEWARP} | change)


def test_xmp_attributes_and_elements_read_alike():
    assert parse_xmp(b'<d drone-dji:RtkFlag="50"/>') == parse_xmp(b"<a><drone-dji:RtkFlag> 50 </drone-dji:RtkFlag></a>")


junk = st.one_of(st.text(max_size=8), st.floats().map(str), st.integers().map(str))
XMP_NAMES = [*PLACE, *DEWARP, "calibratedfocallength", "calibratedopticalcenterx", "calibratedopticalcentery", "pitch"]
EXIF_NAMES = ["focallength", "exifimagewidth", "exifimageheight", "datetimeoriginal", "digitalzoomratio", "gpslatitude"]


@given(
    st.dictionaries(st.sampled_from(XMP_NAMES), junk),
    st.dictionaries(st.sampled_from(EXIF_NAMES), junk | st.floats() | st.binary() | st.tuples(st.floats(), junk)),
)
def test_any_tags_give_a_sound_photo_or_a_reason(xmp, exif):
    with contextlib.suppress(UnusableImage):
        found = photo((5472, 3648), exif, DEWARP | xmp)
        assert is_sound(found.lens) and abs(found.lat) <= 90


@pytest.fixture(scope="module")
def jpeg(tmp_path_factory):
    return Drone().fly(tmp_path_factory.mktemp("one"), ground.strip([4]), ground.shoot)[0]


@given(st.lists(st.tuples(st.integers(0, 1600), st.integers(0, 255)), min_size=1, max_size=12))
def test_a_damaged_header_is_listed_and_never_crashes(jpeg, changes):
    data = bytearray(jpeg.read_bytes())
    for place, byte in changes:
        data[place] = byte
    (path := jpeg.with_name("damaged.jpg")).write_bytes(data)
    placement = open_imagery(path).place(ground.NEEDS)
    assert bool(placement.sources) != bool(placement.listings[path].reason)


def test_a_photo_whose_exif_is_damaged_is_placed_by_its_xmp(jpeg):
    count = b"\x87\x69\0\4\0\0\0\1"  # of the pointer to the camera's own tags
    (path := jpeg.with_name("damaged.jpg")).write_bytes(jpeg.read_bytes().replace(count, count[:6] + b"9e", 1))
    assert (open_imagery(path).lonlat == open_imagery(jpeg).lonlat).all()
    assert decode_upright(path).shape == (480, 640, 3)


@given(st.data())
def test_a_damaged_tiff_is_listed_and_never_crashes(jpeg, data):
    with Image.open(jpeg) as image:
        exif = image.getexif()
        exif[700] = image.info["xmp"]
        image.resize((8, 6)).save(tiff := jpeg.with_name("damaged.tif"), exif=exif)
    tiff.write_bytes(data.draw(damaged(tiff.read_bytes())))
    placement = PhotoFlight.open(tiff, Aids()).place(ground.NEEDS)
    assert bool(placement.sources) != bool(placement.listings[tiff].reason)


def test_a_file_cut_short_is_refused(jpeg, tmp_path):
    (cut := tmp_path / "cut.jpg").write_bytes(jpeg.read_bytes()[:-20_000])
    assert top_strip(cut, 640, 480) is None
    with pytest.raises(UnusableImage, match="cut short"):
        decode(cut)


def test_the_top_strip_is_the_top_of_the_photo(jpeg):
    assert abs(top_strip(jpeg, 640, 480).astype(int) - decode(jpeg)[:256]).mean() < 1


def test_a_loose_photo_is_turned_as_a_viewer_shows_it(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (40, 20)).save(tmp_path / "a.jpg", exif=exif)
    assert decode_upright(tmp_path / "a.jpg").shape == (40, 20, 3)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda image: cv2.blur(image, (9, 1)), "blurred"),
        (lambda image: cv2.filter2D(image, -1, np.eye(25) / 25), "blurred"),
        (lambda image: cv2.GaussianBlur(image, (0, 0), 3), "blurred"),
        (lambda image: cv2.add(image, (170, 170, 170)), "burnt"),
        (lambda image: image // 16, "black"),
    ],
)
def test_spoilt_photos(jpeg, spoil, reason):
    assert judge(decode(jpeg), 1) == sharpness(decode(jpeg))
    with pytest.raises(UnusableImage, match=reason):
        judge(spoil(decode(jpeg)), 1)

import pickle

import numpy as np
import pytest
import rasterio.warp
import shapely
from affine import Affine

from fieldmap.core.errors import FieldmapError
from fieldmap.imagery.aids import Aids
from fieldmap.imagery.geotiff import ortho
from fieldmap.imagery.sources import open_imagery, restore
from fieldmap.simulate.drone import FARM
from tests import ground

TRANSFORM = Affine(0.008, 0, 0, 0, -0.008, 3.2)
PICTURE = ground.soil()[:400, :400]
RGB = np.moveaxis(PICTURE[..., ::-1], 2, 0)
HALF = np.broadcast_to(np.arange(400) < 200, (1, 400, 400))


def read(path, **aids):
    (block,) = open_imagery(path, Aids(**aids)).place(ground.NEEDS).sources
    return restore(block.describe()).read(block.countable(), ground.NEEDS)


@pytest.mark.parametrize(
    ("bands", "options", "aids"),
    [
        (RGB, {"tiled": True}, {}),
        (RGB.astype("u2") * 257, {}, {}),
        (RGB.astype("u2") * 16, {}, {}),
        (RGB.astype("f") / 255, {}, {}),
        (RGB[::-1], {"descriptions": ["Blue", "Green", "Red"]}, {}),
        (RGB[[2, 1, 0, 1, 1]], {"descriptions": ["475 nm", "560 nm", "668 nm", "Red edge", "NIR"]}, {}),
        (RGB[[2, 1, 0, 1, 1]], {"photometric": "MINISBLACK"}, {"bands": (3, 2, 1)}),
    ],
)
def test_any_depth_and_band_order_gives_the_picture(tmp_path, bands, options, aids):
    patch = read(ground.write_raster(tmp_path / "a.tif", bands, TRANSFORM, **options), **aids)
    assert abs(patch.image[:399, :399].astype(int) - PICTURE[:399, :399]).mean() < 1.5
    assert patch.seen.area == pytest.approx(3.2**2, rel=0.001)


@pytest.mark.parametrize(
    ("bands", "options"),
    [
        (np.vstack([RGB, HALF * np.uint8(255)]), {"alpha": "YES"}),
        (np.vstack([RGB, HALF * np.uint8(255)]), {"photometric": "MINISBLACK", "alpha": "UNSPECIFIED"}),
        (RGB * HALF, {"nodata": 0}),
        (RGB * HALF, {}),
        (np.where(HALF, RGB, 255).astype("u1"), {}),
        (np.where(HALF, RGB / 255, np.nan).astype("f"), {}),
        (np.where(HALF, RGB / 255, -10000).astype("f"), {"nodata": -10000}),
    ],
)
def test_masked_ground_is_unobserved(tmp_path, bands, options):
    patch = read(ground.write_raster(tmp_path / "a.tif", bands, TRANSFORM, **options))
    assert patch.seen.area == pytest.approx(3.2**2 / 2, rel=0.001)
    assert not patch.image[:, 202:].any()


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "EPSG:4548", "+proj=utm +zone=50 +datum=WGS84 +units=us-ft"])
def test_any_crs_and_unit_gives_the_same_ground(tmp_path, crs):
    corners = np.column_stack(rasterio.warp.transform(FARM.crs, crs, [0, 3.2, 0], [3.2, 3.2, 0]))
    (a, d), (b, e) = (corners[1:] - corners[0]) / 400
    path = ground.write_raster(tmp_path / "a.tif", RGB, Affine(a, b, corners[0, 0], d, e, corners[0, 1]), crs)
    patch = read(path)
    assert patch.source_gsd_mm == pytest.approx(8, rel=0.001)
    seen = FARM.project(open_imagery(path).frame.unproject(patch.seen))
    assert seen.symmetric_difference(shapely.box(0, 0, 3.2, 3.2)).area < 0.02


@pytest.mark.parametrize(
    ("bands", "options", "message"),
    [
        (RGB, {"crs": None}, "no coordinate system"),
        (RGB[:1], {}, "no red, green and blue"),
        (RGB[[0, 1, 2, 0, 0]], {"photometric": "MINISBLACK"}, "--bands"),
    ],
)
def test_mosaics_that_cannot_be_read(tmp_path, bands, options, message):
    with pytest.raises(FieldmapError, match=message):
        read(ground.write_raster(tmp_path / "a.tif", bands, TRANSFORM, **options))


def test_a_striped_file_is_cut_into_flat_blocks_that_a_worker_can_read_too(tmp_path, monkeypatch):
    monkeypatch.setattr(ortho, "BLOCK_PX", 100)
    monkeypatch.setattr(ortho, "CACHE_BYTES", 2 * 50 * 1200)  # fifty rows, and as much again to spare
    path = ground.write_raster(tmp_path / "a.tif", RGB, TRANSFORM, compress="lzw")
    blocks = open_imagery(path).place(ground.NEEDS).sources
    assert len({block.shared for block in blocks}) == 1
    for block in blocks:
        left, top, right, bottom = block.box
        assert bottom - top <= 50
        for reader in (block, pickle.loads(pickle.dumps(block))):
            image = reader.read(block.countable(), ground.NEEDS).image[: bottom - top - 1, : right - left - 1]
            assert abs(image.astype(int) - PICTURE[top : bottom - 1, left : right - 1]).mean() < 1.5


def test_a_virtual_raster_named_as_a_geotiff_is_not_followed(tmp_path):
    (path := tmp_path / "a.tif").write_text('<VRTDataset rasterXSize="9" rasterYSize="9"><VRTRasterBand/></VRTDataset>')
    with pytest.raises(FieldmapError, match="not a GeoTIFF"):
        open_imagery(path)

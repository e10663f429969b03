"""Each data format, read back by a reader that had no part in writing it."""

import datetime
import json
import shutil
import sqlite3
import subprocess
import zipfile
from contextlib import closing
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pyproj
import pytest
import rasterio
import shapefile
import shapely
from hypothesis import given
from hypothesis import strategies as st
from PIL import TiffImagePlugin

from fieldmap import crops
from fieldmap.core import themes
from fieldmap.core.files import spreadsheet_cell
from fieldmap.export import spreadsheets, table
from fieldmap.export.export import export
from fieldmap.export.key import short_names
from fieldmap.store import geometry
from tests.export.farm import DIRECTIONS, FORMULA, MARKUP, PATH, read_csv, stored, system_python, validate_gpkg
from tests.export.test_language import LAYERS as DECLARED

LAYERS = ["field_summary", "yield_map", "ear_density", "transplant_quality", "hills", "drought", "fields", "photos"]
KML = {"": "http://www.opengis.net/kml/2.2"}


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(table, "BATCH", 100)


def assert_same(farm, layer, records, shapes=None, crs=4326):
    """Values may come back as text, but a missing one must be missing, and a number must be the same number."""
    expected = stored(farm, layer)
    assert len(records) == len(expected) > 0
    for record, row in zip(records, expected, strict=True):
        for name, value in row.items():
            if name in ("fid", "geometry"):
                continue
            found = record.get(name)
            if value is None:
                assert found in (None, ""), name
            elif isinstance(value, str):
                assert (str(found)[:10] if isinstance(found, datetime.date) else found) == value
            else:
                number = {"True": 1, "False": 0}.get(found, found)
                assert float(number) == pytest.approx(value, rel=1e-12, abs=1e-12), name
    move = pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform
    for shape, row in zip(shapes or (), expected, strict=shapes is not None):
        if row["geometry"] is None:
            assert shape is None
        else:
            assert shapely.transform(shape, move, interleaved=False).hausdorff_distance(row["geometry"]) < 1e-8
            assert shape.is_valid


@pytest.mark.parametrize("crs", [4326, 4490, 4548])
def test_gpkg(farm, tmp_path, crs):
    (path,) = export(farm, "gpkg", tmp_path, crs=str(crs))
    with closing(sqlite3.connect(path)) as connection:
        connection.row_factory = sqlite3.Row
        assert {row[0] for row in connection.execute("SELECT srs_id FROM gpkg_geometry_columns")} == {crs}
        for layer in LAYERS:
            records = [dict(row) for row in connection.execute(f"SELECT * FROM {layer}")]
            assert_same(farm, layer, records, list(geometry.decode(row["geom"] for row in records)), crs)
        assert connection.execute("SELECT count(*) FROM layer_styles WHERE f_table_name = 'drought'").fetchone()[0] == 4
    validate_gpkg(path)


@pytest.mark.parametrize("crs", [4326, 4548])
def test_geojson(farm, tmp_path, crs):
    export(farm, "geojson", tmp_path, crs=f"EPSG:{crs}")
    for layer in LAYERS:
        found = json.loads((tmp_path / f"farm_{layer}.geojson").read_text("utf-8"))
        records = [feature["properties"] for feature in found["features"]]
        shapes = [feature["geometry"] and shapely.geometry.shape(feature["geometry"]) for feature in found["features"]]
        assert_same(farm, layer, records, shapes, crs)
        assert "crs" not in found if crs == 4326 else found["crs"]["properties"]["name"].endswith("4548")


def test_shapefiles_with_their_key(farm, tmp_path):
    export(farm, "shp", tmp_path, crs="cgcs2000-gk")
    key, long = (read_csv(tmp_path / f"farm_shapefile_{name}.csv") for name in ("key", "long_text"))
    for layer in LAYERS:
        names = {row["shapefile_name"]: row["column"] for row in key if row["layer"] == layer}
        with shapefile.Reader(tmp_path / f"farm_{layer}.shp") as file:
            records = [{names[short]: value for short, value in row.as_dict().items()} for row in file.records()]
            shapes = [shapely.geometry.shape(shape) if shape.points else None for shape in file.shapes()]
        for row in (row for row in long if row["layer"] == layer):
            records[int(row["fid"])][row["column"]] = row["text"]
        assert_same(farm, layer, records, shapes, pyproj.CRS((tmp_path / f"farm_{layer}.prj").read_text()))
    assert pyproj.CRS((tmp_path / "farm_fields.prj").read_text()).name.endswith("CM 117E")
    assert (tmp_path / "farm_fields.cpg").read_text() == "UTF-8"
    assert [row["text"] for row in long if row["layer"] == "replant_zones"] == [DIRECTIONS]


def test_short_names_are_stable():
    names = ["yield_t_ha", "yield_t_ha_low", "yield_t_low", "ears_m2_high", "observed_m2", "floating_pct_low"]
    assert short_names(names) == ["yield_t_ha", "yldtha_lo", "yield_t_lo", "ears_m2_hi", "observed_m", "fltngpc_lo"]
    summary = {column.name for crop in crops.NAMES for column in crops.summary_of(crop)}
    for layer in DECLARED:
        names = sorted(
            {column.name for column in layer.columns} | (summary if layer.name == "field_summary" else set())
        )
        assert short_names(names) == [short_names([name])[0] for name in names]


@given(st.lists(st.text("aA_承包人 ", max_size=14) | st.sampled_from(["a" * 12 + "_low", "a" * 13 + "_low"])))
def test_short_names_fit_and_differ(names):
    short = short_names(names)
    assert len({name.lower() for name in short}) == len(names)
    assert all(0 < len(name.encode()) <= 10 for name in short)


def kml_shape(mark):
    def points(element):
        return [tuple(map(float, pair.split(","))) for pair in element.text.split()]

    rings = [list(map(points, polygon.iterfind(".//coordinates", KML))) for polygon in mark.iterfind(".//Polygon", KML)]
    point = mark.find(".//Point/coordinates", KML)
    if point is not None:
        return shapely.Point(points(point))
    return shapely.MultiPolygon([(outer, holes) for outer, *holes in rings]) if rings else None


@pytest.mark.parametrize("format", ["kml", "kmz"])
def test_kml(farm, tmp_path, format):
    export(farm, format, tmp_path)
    for layer in LAYERS:
        path = tmp_path / f"farm_{layer}.{format}"
        root = ElementTree.fromstring(
            zipfile.Path(path, "doc.kml").read_bytes() if format == "kmz" else path.read_bytes()
        )
        marks = root.findall(".//Placemark", KML)
        records = [{data.get("name"): data.text for data in mark.iterfind(".//SimpleData", KML)} for mark in marks]
        assert_same(farm, layer, records, list(map(kml_shape, marks)))
        assert not any("<img" in mark.findtext("description", "", KML) for mark in marks)  # balloons are HTML
        if layer == "yield_map":
            tints = {f"#{s.get('id')}": s.findtext("PolyStyle/color", "", KML) for s in root.iterfind(".//Style", KML)}
            found = [tints[mark.findtext("styleUrl", "", KML)] for mark in marks]
            values = [row["yield_t_ha"] for row in stored(farm, layer)]
            expected = themes.colours(crops.layers_of("wheat")[0].themes[0], values)
            assert [f"#{tint[6:]}{tint[4:6]}{tint[2:4]}" for tint in found] == list(expected)


@pytest.mark.skipif(not shutil.which("ogr2ogr"), reason="needs GDAL's programs")
def test_gdal_reads_the_kmz(farm, tmp_path):
    (path,) = export(farm, "kmz", tmp_path, layers=["drought"])
    subprocess.run(["ogr2ogr", tmp_path / "read.geojson", path], check=True, capture_output=True)
    features = json.loads((tmp_path / "read.geojson").read_text("utf-8"))["features"]
    assert_same(farm, "drought", [feature["properties"] for feature in features])


def test_csv(farm, tmp_path):
    export(farm, "csv", tmp_path, crs="utm", language="zh")
    for layer in LAYERS:
        records = read_csv(tmp_path / f"farm_{layer}.csv")
        assert FORMULA not in {record.get("field") for record in records}
        unquoted = [
            record | {"field": FORMULA} if record.get("field") == f"'{FORMULA}" else record for record in records
        ]
        assert_same(farm, layer, unquoted)
    assert (tmp_path / "farm_fields.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    record, row = read_csv(tmp_path / "farm_yield_map.csv")[0], stored(farm, "yield_map")[0]
    lonlat = float(record["longitude"]), float(record["latitude"])
    assert (record["field"], record["crs"]) == (spreadsheet_cell(FORMULA), "EPSG:32650")
    assert row["geometry"].distance(shapely.Point(lonlat)) < 1e-8
    expected = pyproj.Transformer.from_crs(4326, 32650, always_xy=True).transform(*lonlat)
    assert (float(record["x"]), float(record["y"])) == pytest.approx(expected, abs=1e-3)
    key = {row["column"]: row for row in read_csv(tmp_path / "farm_columns.csv")}
    assert (key["yield_t_ha_low"]["unit"], key["yield_t_ha_low"]["description"][:2]) == ("吨/公顷", "产量")


def test_xlsx_continues_on_more_sheets(farm, tmp_path, monkeypatch):
    monkeypatch.setattr(spreadsheets, "SHEET_ROWS", 150)
    (path,) = export(farm, "xlsx", tmp_path)
    book = openpyxl.load_workbook(path)
    assert "yield_map (2)" in book.sheetnames
    for layer in LAYERS:
        sheets = [list(sheet.values) for sheet in book if sheet.title.split()[0] == layer]
        assert_same(farm, layer, [dict(zip(header, row, strict=True)) for header, *rows in sheets for row in rows])
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n", "b", "d"}
    assert {FORMULA, MARKUP, PATH} <= {cell.value for cell in book["fields"]["A"]}


@pytest.mark.parametrize("crs", [None, "EPSG:4326", "EPSG:4490", "EPSG:4548"])
def test_geotiff(farm, tmp_path, crs):
    files = export(farm, "geotiff", tmp_path, crs=crs)
    assert len(files) == 8
    for path in files:
        with rasterio.open(path) as file:
            tags, pixels = file.tags(), file.read(masked=True)
            assert crs is None or file.crs.to_string() == crs
            move = pyproj.Transformer.from_crs(4326, file.crs.to_wkt(), always_xy=True).transform
            rows = stored(farm, tags["layer"], flight=tags["flight"], field=tags["field"])
            hole = shapely.Polygon(stored(farm, "fields", field=tags["field"])[0]["geometry"].geoms[0].interiors[0])
            assert pixels.mask[:, *file.index(*move(*hole.centroid.coords[0]))].all()
            largest = max(row["geometry"].area for row in rows)
            for row in (row for row in rows if crs is None or row["geometry"].area > 0.9 * largest):
                found = pixels[:, *file.index(*move(*row["geometry"].centroid.coords[0]))].filled(np.nan)
                for band, name in enumerate(file.descriptions):
                    value = row[name]
                    if isinstance(value, str):
                        assert file.tags(band + 1)[f"class_{found[band]:.0f}"] == value
                    else:
                        assert found[band] == pytest.approx(np.nan if value is None else value, 1e-6, nan_ok=True)
    system_python("osgeo_utils", "-m", "osgeo_utils.samples.validate_cloud_optimized_geotiff", files[0])


def test_pillow_reads_a_geotiffs_nodata_and_pixel_size(farm, tmp_path):
    (path,) = export(farm, "geotiff", tmp_path, layers=["drought"])
    with path.open("rb") as file:
        tags = TiffImagePlugin.ImageFileDirectory_v2(file.read(8))
        file.seek(tags.next)
        tags.load(file)
        assert (tags[42113], tags[33550][:2]) == ("-9999", (2, 2))

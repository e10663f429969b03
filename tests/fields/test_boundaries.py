import contextlib
import json
import zipfile

import geopandas
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from fieldmap.core.errors import FieldmapError
from fieldmap.fields import gcj02
from fieldmap.fields.boundaries import outline, read_fields
from fieldmap.imagery.frame import Frame
from tests.damage import damaged

FRAME = Frame(116.52, 33.21)
HOLED = shapely.box(0, 0, 100, 80).difference(shapely.box(10, 10, 20, 20))
PARTED = shapely.MultiPolygon([shapely.box(200, 0, 250, 20), shapely.box(200, 30, 250, 50)])
CORNERS = "field,lat,lon\nA,33,116\nA,33,116.001\nA,33.001,116.001\nA,33.001,116\n"
CORNERS_M2 = 10365


def farm(crs="EPSG:4326"):
    shapes = shapely.force_3d(FRAME.unproject([HOLED, PARTED]), 31)
    columns = {"名称": ["东田", "李家垟"], "品种": ["郑麦", None], "mass": [1.5, np.nan]}
    return geopandas.GeoDataFrame(columns, geometry=shapes, crs="EPSG:4326").to_crs(crs)


def assert_farm(fields):
    assert [field.name for field in fields] == ["东田", "李家垟"]
    assert [field.attributes for field in fields] == [{"品种": "郑麦", "mass": 1.5}, {"品种": None, "mass": None}]
    for field, shape in zip(fields, (HOLED, PARTED), strict=True):
        assert not field.boundary.has_z
        assert FRAME.project(field.boundary).symmetric_difference(shape).area < 0.5


def geojson(folder, *shapes, names=(), unproject=FRAME.unproject, **properties):
    features = [
        {"type": "Feature", "properties": {"Name": name, **properties}, "geometry": unproject(shape).__geo_interface__}
        for shape, name in zip(shapes, names or [None] * len(shapes), strict=True)
    ]
    return written(folder / "f.geojson", json.dumps({"type": "FeatureCollection", "features": features}))


def written(path, text):
    path.write_text(text, "utf-8")
    return path


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def kml(extra=""):
    outer, inner = (
        "<LinearRing><coordinates>{}</coordinates></LinearRing>".format(" ".join(f"{x}, {y},5" for x, y in ring.coords))
        for ring in shapely.get_rings(FRAME.unproject(HOLED))
    )
    return (
        '<kml xmlns="http://earth.google.com/kml/2.1"><Folder><Placemark><name>东田</name><ExtendedData>'
        f'<Data name="crop"><value>rice</value></Data></ExtendedData>{extra}<Polygon><outerBoundaryIs>{outer}'
        f"</outerBoundaryIs><innerBoundaryIs>{inner}</innerBoundaryIs></Polygon></Placemark></Folder></kml>"
    )


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:4490", "EPSG:4527", "EPSG:32650", "EPSG:3857"])
@pytest.mark.parametrize("suffix", [".gpkg", ".geojson", ".shp"])
def test_formats_and_systems(tmp_path, suffix, crs):
    farm(crs).to_file(tmp_path / f"farm{suffix}")
    assert_farm(read_fields(tmp_path / f"farm{suffix}"))


@pytest.mark.parametrize("name", ["农场 #1.gpkg", "new! farm.gpkg", "a;b.GPKG"])
def test_odd_file_names(tmp_path, name):
    farm().to_file(tmp_path / "farm.gpkg")
    assert_farm(read_fields((tmp_path / "farm.gpkg").rename(tmp_path / name)))


@pytest.mark.parametrize("code_page", [None, "936", "GB2312", "UTF-8", "System"])
def test_gbk_shapefile_in_a_zip(tmp_path, code_page):
    farm().to_file(tmp_path / "farm.shp", encoding="gbk")
    files = {
        f"../地块/farm{part.upper()}": (tmp_path / f"farm{part}").read_bytes() for part in (".shp", ".shx", ".dbf")
    }
    files |= {"__MACOSX/._farm.shp": b"junk"} | ({"../地块/farm.cpg": code_page} if code_page else {})
    assert_farm(read_fields(zipped(tmp_path / "farm.zip", files)))


def test_a_shapefile_with_parts_missing(tmp_path):
    farm("EPSG:32650").to_file(tmp_path / "farm.shp")
    (tmp_path / "farm.prj").unlink()
    with pytest.raises(FieldmapError, match=r"\(CRS\) is missing.*\.prj"):
        read_fields(tmp_path / "farm.shp")
    with pytest.raises(FieldmapError, match=r"farm\.shp in .*farm\.zip lacks its \.shx"):
        read_fields(zipped(tmp_path / "farm.zip", {"farm.shp": (tmp_path / "farm.shp").read_bytes()}))


def test_layers_of_a_geopackage(tmp_path):
    path = tmp_path / "farm.gpkg"
    for layer in ("ponds", "cells"):
        farm().iloc[:1].to_file(path, layer=layer)
    with pytest.raises(FieldmapError, match=r"several layers.*ponds, cells"):
        read_fields(path)
    farm().to_file(path, layer="fields")
    assert_farm(read_fields(path))


def test_kml_and_kmz(tmp_path):
    for path in (written(tmp_path / "f.kml", kml()), zipped(tmp_path / "f.kmz", {"doc.kml": kml()})):
        (field,) = read_fields(path)
        assert (field.name, field.attributes, round(field.area_m2)) == ("东田", {"crop": "rice"}, 7900)


def test_gcj02_is_undone_where_the_file_says_so(tmp_path):
    def shifted(shape):
        return shapely.transform(FRAME.unproject(shape), gcj02.from_wgs84)

    (field,) = read_fields(geojson(tmp_path, HOLED, unproject=shifted, crs="GCJ-02"))
    assert FRAME.project(field.boundary).hausdorff_distance(HOLED) < 0.01
    (field,) = read_fields(written(tmp_path / "f.ovkml", kml("<OvCoordType>GCJ02</OvCoordType>")))
    assert 300 < FRAME.project(field.boundary).distance(HOLED) < 700


def test_names_come_out_unique(tmp_path):
    fields = read_fields(geojson(tmp_path, *[HOLED] * 7, names=["A", "a", "A (2)", " ", "Field 4", 7.0, "x\n\x1by"]))
    assert [field.name for field in fields] == ["A", "a (3)", "A (2)", "Field 4 (2)", "Field 4", "7", "x y"]
    assert [field.named for field in fields] == [True] * 3 + [False] + [True] * 3


@pytest.mark.parametrize(
    ("wkt", "area_m2"),
    [
        ("POLYGON ((0 0, 20 20, 20 0, 0 20, 0 0))", 200),
        ("POLYGON ((0 0, 20 0, 20 20, 10 20, 15 10, 5 10, 10 20, 0 20, 0 0))", 350),
        ("MULTIPOLYGON (((0 0, 20 0, 20 10, 0 10, 0 0)), ((10 0, 30 0, 30 10, 10 10, 10 0)))", 300),
        ("LINESTRING (0 0, 20 0, 20 10, 0 10)", 200),
        ("MULTILINESTRING ((0 0, 20 0, 20 10), (0 0, 0 10, 20 10), (2 2, 4 2, 4 4, 2 4, 2 2))", 196),
        ("GEOMETRYCOLLECTION (POINT (50 50), POLYGON ((0 0, 20 0, 20 10, 0 0)))", 100),
    ],
)
def test_outlines_are_mended(tmp_path, wkt, area_m2):
    (field,) = read_fields(geojson(tmp_path, shapely.from_wkt(wkt)))
    assert field.boundary.is_valid and field.area_m2 == pytest.approx(area_m2, abs=0.1)


def test_roads_gates_and_routes_are_not_fields(tmp_path, caplog):
    road = shapely.LineString([(0, -5), (110, -5), (110, 90)])
    assert len(read_fields(geojson(tmp_path, HOLED, road, shapely.Point(0, 0)))) == 1
    assert "left out 2" in caplog.text
    route = shapely.LineString([(x, 500 * ((x + end) % 2)) for x in range(0, 90, 9) for end in (0, 1)] + [(100, 250)])
    with pytest.raises(FieldmapError, match="no field outline"):
        read_fields(geojson(tmp_path, route))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (CORNERS, ["A"]),
        ("lat,lon\n33.001,116\n33.001,116.001\n33,116\n33,116.001\n", ["Field 1"]),
        ("地块,北纬,东经\n东,33°,116°\n,33°,116°0′3.6″\n,33°0′3.6″,116°0′3.6″\n,33°0′3.6″,116°\n", ["东"]),
        ("name;point;lat;lon\nA;3;33,001;116,001\na;1;33;116\nA;2;33;116,001\nA;4;33,001;116\n", ["A"]),
        (
            "name,point,lat,lon\nA,4.0,33.001,116.001\nA,1.0,33,116\nA,3.0,33,116.001\nA,5.0,33.001,116\n"
            "A,2.0,33,116.0005\n",
            ["A"],
        ),
        (CORNERS + "A,33,116\n" + CORNERS.replace("116", "117"), ["A", "A (2)"]),
        (CORNERS + CORNERS.replace("A", "B") + CORNERS.replace("116", "117"), ["A", "B", "A (2)"]),
    ],
)
def test_tables_of_corners(tmp_path, text, names):
    fields = read_fields(written(tmp_path / "corners.csv", text))
    assert [field.name for field in fields] == names
    assert [field.area_m2 for field in fields] == pytest.approx([CORNERS_M2] * len(names), rel=1e-3)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("f.csv", CORNERS.replace("lat,lon", "lon,lat"), "swapped"),
        ("f.csv", CORNERS + "B,34,116\n", "line 6: field 'B' needs three corners"),
        ("f.csv", CORNERS + "A,,116\n", "line 6: the latitude is missing"),
        ("f.csv", CORNERS + "A,33.0005,116.002\n", "crosses itself"),
        ("f.csv", CORNERS.replace("33.001", "38.001"), "km across"),
        ("f.geojson", '{"type": "FeatureCollection", "features": []}', "no field outline"),
        ("f.geojson", '{"features": [{"geometry": {"rings": []}}]}', "not valid GeoJSON"),
        ("f.geojson", "[" * 100_000, "not valid GeoJSON"),
        ("f.kml", '<!DOCTYPE kml [<!ENTITY a "b">]><kml>&a;</kml>', "entities"),
        ("f.kmz", "text", "damaged"),
        ("f.dwg", "text", "not a kind of boundary file"),
    ],
    ids=lambda value: value[:20],
)
def test_messages(tmp_path, name, text, message):
    with pytest.raises(FieldmapError, match=f"{name}.*{message}"):
        read_fields(written(tmp_path / name, text))


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".geojson", ".kml", ".csv", ".vrt"])
def test_a_file_cannot_point_gdal_at_another(tmp_path, suffix):
    farm().to_file(tmp_path / "other.gpkg")
    farm().to_file(tmp_path / "f.shp")
    source = f"<SrcDataSource>{tmp_path / 'other.gpkg'}</SrcDataSource>"
    link = f'<OGRVRTDataSource><OGRVRTLayer name="other">{source}</OGRVRTLayer></OGRVRTDataSource>'
    for start in ("", "SQLite format 3\0", "\0\0\x27\x0a"):
        (tmp_path / f"f{suffix}").write_bytes((start + link).encode())
        with pytest.raises(FieldmapError):
            read_fields(tmp_path / f"f{suffix}")


def test_limits(tmp_path, monkeypatch):
    with pytest.raises(FieldmapError, match="crosses itself too often"):
        read_fields(geojson(tmp_path, shapely.Polygon(np.random.default_rng(0).uniform(0, 99, (3000, 2)))))
    with pytest.raises(FieldmapError, match="unpacks to more"):
        read_fields(zipped(tmp_path / "f.kmz", {f"{number}.png": "" for number in range(10_001)}))
    monkeypatch.setattr(outline, "MOST_VERTICES", 9)
    with pytest.raises(FieldmapError, match="vertices"):
        read_fields(geojson(tmp_path, HOLED))


def assert_sound(path):
    with contextlib.suppress(FieldmapError):
        for field in read_fields(path):
            assert field.name and field.boundary.is_valid and field.boundary.area > 0
            assert field.boundary.geom_type in ("Polygon", "MultiPolygon")


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=4, max_size=12))
def test_any_ring_gives_valid_fields_or_a_message(tmp_path, points):
    for shape in (shapely.Polygon(points), shapely.LineString(points)):
        assert_sound(geojson(tmp_path, shape))


@pytest.mark.parametrize("name", ["f.geojson", "f.kml", "f.kmz", "f.csv", "f.shp", "f.dbf", "f.prj", "f.gpkg"])
def test_a_damaged_file_gives_valid_fields_or_a_message(tmp_path, name):
    geojson(tmp_path, HOLED, PARTED), written(tmp_path / "f.kml", kml()), written(tmp_path / "f.csv", CORNERS)
    zipped(tmp_path / "f.kmz", {"doc.kml": kml()})
    farm().to_file(tmp_path / "f.shp"), farm().to_file(tmp_path / "f.gpkg")

    @given(damaged((tmp_path / name).read_bytes()))
    def check(content):
        (tmp_path / name).write_bytes(content)
        assert_sound(tmp_path / name)

    check()


REAL = {
    "boundaries/dji_kmz/mapping3d.kmz": (["Field 1"], 73_609, (113.938, 22.580)),
    "boundaries/kml/flightarea.kml": (["Field 1"], 122_672, (8.683, 50.857)),
    "boundaries/shapefile/ofpetrial/boundary-irregular1.shp": (["Kane 1 East"], 577_159, (-95.040, 45.633)),
    "boundaries/shapefile/ofpetrial/boundary-simple1.shp": (["Field 1"], 327_337, (-16.698, 39.123)),
    "boundaries/shapefile/ofpetrial/field_boundary_with_holes.shp": (["Field 1"], 559_057, (-98.988, 43.575)),
    "orthos/deepness_maize/dummy_fotomap_area.gpkg": (["Field 1"], 195.85, (17.039, 52.356)),
    "orthos/deepness_maize/dummy_fotomap_area_3857.gpkg": (["Field 1"], 195.85, (17.039, 52.356)),
    "orthos/plantcv/square_crop.geojson": (["Field 1"], 1.599, (-90.463, 38.848)),
    "orthos/plantcv/square_crop_with_plot_ids.geojson": (["888", "889"], 1.599, (-90.463, 38.848)),
}


@pytest.mark.parametrize("name", REAL)
def test_real_files(data, name):
    names, area_m2, place = REAL[name]
    fields = read_fields(data / "geo" / name)
    assert [field.name for field in fields] == names
    assert fields[0].area_m2 == pytest.approx(area_m2, rel=1e-3)
    assert fields[0].boundary.centroid.coords[0] == pytest.approx(place, abs=1e-3)
    assert bool(fields[0].boundary.interiors) == ("holes" in name or "deepness" in name)


def test_a_real_waypoint_mission_has_no_outline(data):
    with pytest.raises(FieldmapError, match=r"Seed\.kmz holds no field outline.*mapping mission"):
        read_fields(data / "geo/boundaries/dji_kmz/Seed.kmz")

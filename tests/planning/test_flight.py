import csv
import itertools
import re
import zipfile
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from fieldmap.cli.app import app
from fieldmap.cli.commands import plan as _  # noqa: F401
from fieldmap.core.errors import FieldmapError
from fieldmap.fields.boundaries import read_fields
from fieldmap.fields.field import Field
from fieldmap.imagery.cameras import CAMERAS, identify
from fieldmap.imagery.frame import Frame
from fieldmap.imagery.view import Attitude, View
from fieldmap.models.model import write_card
from fieldmap.planning.flight.card import make_card
from fieldmap.planning.flight.files import write_plan
from fieldmap.planning.flight.plan import plan_flight
from fieldmap.planning.flight.request import USUAL, Request
from fieldmap.planning.flight.setup import Setup

FRAME = Frame(116.52, 33.21)
NEEDS = [need for crop in USUAL for need in Request(crop, "m3e").needs()]
SQUARE = shapely.affinity.rotate(shapely.box(0, 0, 160, 110), 25)
AWKWARD = shapely.from_wkt(
    "MULTIPOLYGON (((0 0, 200 0, 200 60, 80 60, 80 160, 0 160, 0 0), (30 20, 60 20, 60 45, 30 45, 30 20)),"
    "((220 0, 260 0, 260 70, 220 70, 220 0)))"
)
WPML = "{http://www.dji.com/wpmz/1.0.6}"


def plan(*shapes, crop="wheat", camera="m3e", name="F", **options):
    fields = [Field(f"{name}{number}", FRAME.unproject(shape)) for number, shape in enumerate(shapes)]
    return plan_flight(fields, Request(crop, camera, **options))


def places(mission):
    return FRAME.xy(np.array([(point.lon, point.lat) for point in mission.waypoints]))


def views(stage):
    """The photos that an aircraft would take, from the waypoints alone."""
    found = []
    for mission in stage.missions:
        xy = places(mission)
        for index, point in enumerate(mission.waypoints):
            spots = [xy[index]] * point.photo
            if point.photo_every_m:
                steps = round(np.hypot(*(xy[index + 1] - xy[index])) / point.photo_every_m)
                spots += list(np.linspace(xy[index], xy[index + 1], steps + 1)[1:-1])
            distance_m = point.height_m - stage.setup.need.surface_m
            found += [View(stage.setup.camera.lens, Attitude(point.heading_deg), *at, distance_m) for at in spots]
    return found


def assert_safe(planned, ground):
    for stage in planned.stages:
        allowed = ground.buffer(0.05 - stage.setback_m)
        assert len(views(stage)) == stage.photos
        for mission in stage.missions:
            points, xy = mission.waypoints, places(mission)
            assert min(points[0].height_m, points[-1].height_m) >= stage.transit_m
            assert mission.seconds <= planned.battery_s + 1
            assert 2 <= len(points) <= (65_535 if planned.camera.aircraft.wpml else 99)
            for (one, other), ends in zip(itertools.pairwise(points), itertools.pairwise(xy), strict=True):
                assert 0.6 < np.hypot(np.hypot(*(ends[1] - ends[0])), one.height_m - other.height_m) < 2000
                assert (one.photo_every_m or 99) / one.speed_m_s >= planned.camera.aircraft.interval_s
                if min(one.height_m, other.height_m) < stage.transit_m:
                    assert allowed.covers(shapely.MultiPoint(ends).convex_hull)


@pytest.mark.parametrize("camera", CAMERAS.values(), ids=list(CAMERAS))
def test_every_camera_reaches_every_crops_resolution(camera):
    assert identify(camera.exif_models[0], camera.focal_mm) == camera
    for need in NEEDS:
        setup = Setup.choose(need, camera)
        assert camera.aircraft.clearance_m - 1e-6 <= setup.distance_m < 120
        assert setup.gsd_mm == pytest.approx(need.gsd_mm, rel=0.03) or setup.distance_m < 6.1
        assert max(setup.step_m / setup.along_m, setup.pair_m / setup.across_m) <= 0.65
        assert need.pattern == "sample" or 1000 * setup.speed_m_s / setup.shutter <= setup.blur_mm


def test_heights_by_hand():
    # 1.3 mm x 5472 px x 8.8 mm / 13.2 mm is 4.74 m, above 0.8 m of wheat.
    assert plan(SQUARE, camera="p4rtk").stages[0].setup.height_m == 5.5
    assert plan(SQUARE, camera="m3e-tele").stages[0].setup.height_m == 25
    assert [stage.setup.height_m for stage in plan(SQUARE, crop="水稻").stages] == [18.6, 3.7]


@pytest.mark.parametrize(("crop", "camera"), [("rice", "m3e"), ("maize", "p4rtk"), ("rice", "m3e-tele")])
def test_cover_leaves_no_gap_and_reports_what_it_sees(crop, camera):
    planned = plan(SQUARE, crop=crop, camera=camera)
    stage = planned.stages[0]
    seen = shapely.union_all([view.countable() for view in views(stage)])
    assert SQUARE.buffer(-stage.setback_m).difference(seen).area < 1
    assert -0.001 < seen.intersection(SQUARE).area / SQUARE.area - stage.counted_share < 0.03
    assert_safe(planned, SQUARE)


def test_samples_are_spread_and_paired():
    stage = plan(AWKWARD).stages[0]
    photos = views(stage)
    for one, other in zip(photos[::2], photos[1::2], strict=True):
        assert 0.4 <= np.hypot(*(one.nadir - other.nadir)) / one.distance_m <= 0.6
        assert one.footprint().intersection(other.footprint()).area > 0.35 * one.footprint().area
    apart_m = (AWKWARD.area / (len(photos) / 2)) ** 0.5
    assert shapely.MultiPoint([view.nadir for view in photos]).buffer(1.2 * apart_m).covers(AWKWARD)


def test_the_number_of_samples_gives_the_precision():
    def count(**options):
        return len(plan(shapely.box(0, 0, 900, 900), **options).stages[0].routes[0].legs)

    assert count(precision=50) == 5
    means = np.random.default_rng(0).normal(100, 20, (4000, count(precision=4, variation=20))).mean(axis=1)
    assert 0.94 < np.mean(abs(means - 100) < 4) < 0.965


@pytest.mark.parametrize("options", [{}, {"crop": "rice"}, {"pattern": "cover", "camera": "p4rtk"}])
def test_edges_and_holes_are_crossed_at_the_transit_height(options):
    assert_safe(plan(AWKWARD, **options), AWKWARD)


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.integers(0, 90), st.integers(0, 90), st.integers(3, 40)), min_size=1, max_size=4),
    st.sampled_from(list(USUAL)),
    st.sampled_from(list(CAMERAS)),
    st.sampled_from([0, 2.5]),
    st.sampled_from([5, 19, 30]),
)
def test_any_field_is_flown_safely(discs, crop, camera, setback, transit_height):
    ground = shapely.union_all([shapely.Point(x, y).buffer(radius + setback, 2) for x, y, radius in discs])
    options = {"setback": setback, "transit_height": transit_height, "battery_minutes": 9}
    assert_safe(plan(ground, crop=crop, camera=camera, **options), ground)


def test_a_walked_outline_keeps_the_setback():
    angles = np.linspace(0, 2 * np.pi, 1200, endpoint=False)
    radii = 80 + np.random.default_rng(0).uniform(0, 0.4, (1200, 1))
    ground = shapely.Polygon(radii * np.column_stack([np.cos(angles), np.sin(angles)]))
    assert_safe(plan(ground, crop="maize"), ground)


def test_a_plan_keeps_within_its_models_limits(tmp_path):
    def setup(most_blur_mm, coarsest_gsd_mm=3, **options):
        limits = {"most_blur_mm": most_blur_mm, "coarsest_gsd_mm": coarsest_gsd_mm}
        model = write_card(tmp_path, {"job": "ears", "working_gsd_mm": 1} | limits).folder
        return plan(SQUARE, camera="p1-35", pattern="cover", model=model, **options).stages[0].setup

    strict, lenient = setup(1), setup(2)
    assert (strict.speed_m_s, strict.shutter) == (2, 2000)
    assert lenient.speed_m_s == 4 and 1000 * lenient.speed_m_s / lenient.shutter <= 2
    assert 1000 * setup(None).speed_m_s / 2000 == pytest.approx(strict.gsd_mm, abs=0.05)
    assert setup(1, coarsest_gsd_mm=1.1).gsd_mm <= 1.1
    assert setup(1, coarsest_gsd_mm=5, gsd=4).gsd_mm == pytest.approx(4, rel=0.01)
    with pytest.raises(FieldmapError, match=r"too coarse to count\. Ask for 2\.9"):
        setup(1, gsd=3)


def test_fields_are_joined_only_when_asked_and_near():
    shapes = [shapely.box(x, 0, x + 40, 60) for x in (0, 3000, 45, 90)]
    assert len(plan(*shapes, crop="maize").missions) == 4
    joined = plan(*shapes, crop="maize", join=True)
    assert [mission.fields for mission in joined.missions] == [["F0", "F2", "F3"], ["F1"]]
    assert_safe(joined, shapely.union_all(shapes))


def test_a_narrow_field_is_named():
    planned = plan(SQUARE, shapely.box(300, 0, 309, 200))
    assert any("no room to fly: F1" in line for line in make_card(planned, "en").advice)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gsd": 9}, "too coarse"),
        ({"camera": "kite"}, "Give one of: p4rtk"),
        ({"crop": "kale"}, "wheat, rice, maize"),
        ({"setback": 80}, "no room"),
        ({"setback": float("nan")}, "--setback"),
        ({"low_gsd": 1}, "one height"),
        ({"m350": True}, "Matrice 350"),
        ({"pattern": "cover", "battery_minutes": 5, "transit_height": 120}, "too short"),
    ],
)
def test_messages(options, message):
    with pytest.raises(FieldmapError, match=message):
        plan(SQUARE, **options)


def test_limits():
    for options in ({"pattern": "cover"}, {"precision": 0.2}):
        with pytest.raises(FieldmapError, match="over"):
            plan(shapely.box(0, 0, 9000, 9000), **options)


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: ElementTree.fromstring(archive.read(name)) for name in archive.namelist()}


def test_wpml_holds_the_mission(tmp_path):
    planned = plan(AWKWARD, crop="rice", camera="m3m")
    write_plan(planned, tmp_path)
    for mission in planned.missions:
        files = parts(tmp_path / "missions" / f"{mission.name}.kmz")
        for name, height in (("wpmz/template.kml", "height"), ("wpmz/waylines.wpml", "executeHeight")):
            marks = files[name].findall(".//{*}Placemark")
            for index, (mark, point) in enumerate(zip(marks, mission.waypoints, strict=True)):
                lonlat = [float(value) for value in mark.findtext(".//{*}coordinates").split(",")]
                assert lonlat == pytest.approx([point.lon, point.lat], abs=1e-8)
                assert (mark.findtext(f"{WPML}index"), float(mark.findtext(WPML + height))) == (
                    str(index),
                    point.height_m,
                )
                actions = [action.text for action in mark.iter(f"{WPML}actionActuatorFunc")]
                assert actions.count("takePhoto") == point.photo + bool(point.photo_every_m)
            groups = [int(group.text) for group in files[name].iter(f"{WPML}actionGroupId")]
            assert groups == list(range(len(groups)))
            assert files[name].findtext(".//{*}gimbalPitchRotateAngle") == "-90"


def test_wpml_has_every_element_of_a_real_waypoint_mission(data, tmp_path):
    def paths(element, above=""):
        here = f"{above}/{element.tag}"
        return {here}.union(*(paths(child, here) for child in element))

    write_plan(plan(SQUARE, camera="m3m"), tmp_path)
    ours, real = parts(tmp_path / "missions/001-F0-sample.kmz"), parts(data / "geo/boundaries/dji_kmz/Seed.kmz")
    assert list(ours) == list(real)
    for name in real:
        lacking = {path.rpartition("}")[2] for path in paths(real[name]) - paths(ours[name])}
        assert lacking <= {"returnMode", "samplingRate", "scanningMode", "modelColoringEnable"}  # A laser scanner's.
        for tag in ("droneEnumValue", "droneSubEnumValue", "payloadEnumValue", "heightMode", "executeHeightMode"):
            assert ours[name].findtext(f".//{WPML}{tag}") == real[name].findtext(f".//{WPML}{tag}")


def test_names_stay_text(tmp_path):
    card = write_plan(plan(AWKWARD, name="=../<b>东&", camera="p4rtk"), tmp_path)
    assert "<b>东" not in card.read_text("utf-8")
    (field,) = read_fields(tmp_path / "flight-plan.kml")
    assert (field.name, round(field.area_m2)) == ("=../<b>东&0", AWKWARD.area)
    with (tmp_path / "flight-waypoints.csv").open(encoding="utf-8-sig") as file:
        ours = list(csv.DictReader(file))
    with (tmp_path / "missions/001-b-东-0-sample.csv").open(encoding="utf-8-sig") as file:
        litchi = list(csv.DictReader(file))
    assert ours[0]["field"].startswith("'=")
    assert [(row["latitude"], row["height_m"], row["photo"] == "1") for row in ours[: len(litchi)]] == [
        (row["latitude"], row["altitude(m)"], row["actiontype2"] == "1") for row in litchi
    ]


def test_another_plans_missions_are_not_mixed_in(tmp_path):
    for _again in range(2):
        write_plan(plan(SQUARE), tmp_path)
    with pytest.raises(FieldmapError, match="another plan"):
        write_plan(plan(SQUARE, crop="maize"), tmp_path)


@pytest.mark.parametrize(("crop", "camera"), [("rice", "mini3pro"), ("wheat", "m3e-tele")])
def test_the_chinese_card_has_no_english_sentences(tmp_path, crop, camera):
    planned = plan(SQUARE, shapely.box(300, 0, 309, 200), crop=crop, camera=camera)
    page = write_plan(planned, tmp_path, "zh").read_text("utf-8")
    text = re.sub(r"<style>.*</style>|<[^>]*>", " ", page.replace(planned.camera.title, ""), flags=re.S)
    names = {"fieldmap", "inspect", "run", "canopy", "height", "missions", "Pilot", "Litchi", "cover", "sample", "min"}
    assert set(re.findall(r"[A-Z]?[a-z]{3,}", text)) <= names and "未经真机试飞" in text


def test_command(tmp_path):
    path = tmp_path / "fields.geojson"
    path.write_text(shapely.to_geojson(FRAME.unproject(SQUARE)))
    options = ["--fields", str(path), "--crop", "wheat", "--camera", "M3E", "--field", "field 1"]
    result = CliRunner().invoke(app, ["plan", *options, "--out", str(tmp_path / "plan")])
    assert result.exit_code == 0 and "5.6 m" in result.stdout and "have not been flown" in result.stdout
    assert (tmp_path / "plan/missions/001-Field-1-sample.kmz").exists()

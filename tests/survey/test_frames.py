import datetime
import json
import shutil

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from fieldmap.cli.main import app
from fieldmap.core.errors import FieldmapError
from fieldmap.imagery.decode import decode
from fieldmap.imagery.lens import Lens
from fieldmap.imagery.listing import OUTSIDE
from fieldmap.imagery.quad import UNIT
from fieldmap.imagery.view import Attitude, View
from fieldmap.simulate.drone import FARM, Drone
from fieldmap.simulate.wheat import WheatField
from fieldmap.simulate.wheat.frames import from_hand, photograph_frame, save_from_phone
from fieldmap.store.opening import reading
from fieldmap.survey import review
from fieldmap.survey.closeup import closeup
from fieldmap.survey.count_ears import count_ears
from fieldmap.survey.frame_places import Places
from fieldmap.survey.run import run
from tests.survey.conftest import write_fields

WHEAT, SIDE_M, DAY = WheatField(5, 500, wavelength_m=40), 0.5, datetime.date(2026, 5, 22)
FIELD = shapely.box(0, 0, 40, 30)
CENTRES = np.array([(8, 7), (9, 8), (31, 8), (20, 15), (8, 23), (38, 24)], float)
TAGGED = np.array([(8, 7), (8, 7), (31, 8), (20, 15), (8, 23), (44, 24)], float)
"""Two share one fix, and the last one's is beyond the boundary."""


def square(centre):
    return shapely.Polygon(centre + (UNIT - 0.5) * SIDE_M)


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    """A folder of phone photos, and the view of each."""
    folder, rng = tmp_path_factory.mktemp("walk") / "照片", np.random.default_rng(1)
    views = [from_hand(centre, SIDE_M, rng) for centre in CENTRES]
    for number, (view, centre, tagged) in enumerate(zip(views, CENTRES, TAGGED, strict=True)):
        image = photograph_frame(WHEAT, view, centre, SIDE_M, rng)
        save_from_phone(folder / f"{number}.jpg", image, tagged, DAY)
    save_from_phone(folder / "untagged.jpg", image, None, DAY)
    save_from_phone(folder / "neighbours.jpg", image, np.array([60.0, 24]), DAY)
    save_from_phone(folder / "canopy.jpg", WHEAT.photograph(views[0]), TAGGED[0], DAY)
    shutil.copy(folder / "3.jpg", folder / "3 (1).jpg")
    return folder, views


@pytest.fixture(scope="module")
def counted(walk):
    return count_ears([walk[0]], frame_m=SIDE_M)


@pytest.fixture(scope="module")
def mapped(walk):
    store = walk[0].with_name("farm.gpkg")
    fields = write_fields(store.with_name("fields.geojson"), {"east": FIELD})
    return store, run(walk[0], store, fields=fields, frame_m=SIDE_M, ear_mass=1.4)


def test_only_the_ears_inside_are_counted(walk, counted):
    assert list(counted.skipped) == ["canopy.jpg"]
    found, truth = 0, 0
    for number, (view, centre) in enumerate(zip(walk[1], CENTRES, strict=True)):
        one = counted.photos[f"{number}.jpg"]
        x, y, x0, y0, x1, y1, _ = one.objects.values()
        assert len(x) == one.figures["count"] == one.figures["per_m2"] * SIDE_M**2
        assert one.figures["per_m2_low"] < one.figures["per_m2"] < one.figures["per_m2_high"]
        assert shapely.contains_xy(square(centre).buffer(0.003), *view.to_ground(np.column_stack([x, y])).T).all()
        assert ((x0 < x) & (x < x1) & (y0 < y) & (y < y1)).all()
        found, truth = found + len(x), truth + len(WHEAT.ears(square(centre).bounds))
    assert found == pytest.approx(truth, rel=0.15)


def test_marked_pictures_are_never_counted(walk, tmp_path, monkeypatch):
    shutil.copy(walk[0] / "0.jpg", tmp_path)
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        result = CliRunner().invoke(app, ["count", "ears", ".", "--frame", "0.5", "--csv", "counts.csv"])
        assert result.exit_code == 0
        assert len((tmp_path / "counts.csv").read_text(encoding="utf-8").splitlines()) == 2
    (picture,) = (tmp_path / "marked").iterdir()
    assert max(decode(picture).shape) >= 1600
    assert (tmp_path / "0.jpg").read_bytes() == (walk[0] / "0.jpg").read_bytes()


@pytest.mark.parametrize(
    ("options", "message"),
    [({"frame_m": 100}, "in metres"), ({"frame_m": 0}, "in metres"), ({"frame_m": 1, "gsd_mm": 1}, "not both")],
)
def test_a_wrong_scale_is_refused(walk, options, message):
    with pytest.raises(FieldmapError, match=message):
        count_ears([walk[0]], **options)


def test_the_yield_is_mean_density_times_area_times_ear_mass(mapped, counted):
    store, result = mapped
    (row,) = result.fields
    mean = np.mean([counted.photos[f"{number}.jpg"].figures["per_m2"] for number in range(6)])
    assert row["observed_m2"] == pytest.approx(6 * SIDE_M**2, rel=1e-3)
    assert row["ears_m2"] == pytest.approx(mean, rel=0.02)
    assert row["yield_t"] == pytest.approx(row["ears_m2"] * FIELD.area * 1.4e-6, rel=1e-3)
    assert {"interpolation", "model", "scale", "ear_mass"} <= set(json.loads(row["budget"])["yield_t"])
    assert row["note"] is None
    with reading(store) as opened:
        cells = opened.rows("ear_density")
    areas_m2 = shapely.area(FARM.project(list(cells["geometry"])))
    assert np.average(cells["ears_m2"], weights=areas_m2) == pytest.approx(row["ears_m2"], rel=1e-3)
    assert 5 <= sum(cells["measured"]) <= 6


def test_each_skipped_photo_has_its_reason(mapped):
    reasons = {photo["photo"]: photo["reason"] for photo in mapped[1].photos if photo["status"] == "skipped"}
    assert reasons.pop("neighbours.jpg") == OUTSIDE
    assert reasons.pop("3 (1).jpg") == "It is a duplicate of 3.jpg."
    assert "no position" in reasons.pop("untagged.jpg")
    assert "No whole sampling frame" in reasons.pop("canopy.jpg")
    assert not reasons


def test_frames_can_be_looked_at_and_checked(mapped, tmp_path):
    store, (row,) = shutil.copy(mapped[0], tmp_path / "farm.gpkg"), mapped[1].fields
    cell = FARM.unproject(shapely.box(19, 14, 21, 16))
    seen = closeup(store, row["flight"], "wheat", cell, cell.centroid)
    assert (seen.photos, seen.sharp) == (["3.jpg"], True)
    review.draw_patches(store, row["flight"], row["field_id"], 8, seed=0)
    for number in review.read_sample(store, row["flight"], row["field_id"]).waiting:
        review.answer(store, number, review.read_patch(store, number).marks[::2])
    with reading(store) as opened:
        (checked,) = opened.records("field_summary")
    assert checked["ears_m2"] == pytest.approx(row["ears_m2"] / 2, rel=0.15)


def test_a_drones_frame_is_placed_where_it_lies_and_counted_once(tmp_path):
    centre, lens = np.array([20.5, 15.2]), Lens.pinhole(1200, 900, 2000)
    views = [View(lens, Attitude(yaw), east, 15, 3.4) for yaw, east in ((70, 20.2), (250, 20.7))]
    rng = np.random.default_rng(0)
    Drone().fly(tmp_path / "card", views, lambda view: photograph_frame(WHEAT, view, centre, SIDE_M, rng))
    fields = write_fields(tmp_path / "fields.geojson", {"east": FIELD})
    result = run(tmp_path / "card", tmp_path / "farm.gpkg", fields=fields, frame_m=SIDE_M)
    first, second = result.photos
    assert shapely.get_coordinates(FARM.project(first["geometry"]).centroid)[0] == pytest.approx(centre, abs=0.06)
    assert second["reason"] == "Another photo shows the same frame."
    assert "fewer than five frames" in result.fields[0]["note"]
    assert result.fields[0]["yield_t"] > 0


def test_a_run_with_no_frame_or_another_crop_is_refused(walk, tmp_path):
    with pytest.raises(FieldmapError, match=r"canopy\.jpg: No whole sampling frame"):
        run(walk[0] / "canopy.jpg", tmp_path / "farm.gpkg", frame_m=1)
    with pytest.raises(FieldmapError, match="does not apply to rice"):
        run(walk[0], tmp_path / "farm.gpkg", frame_m=1, crop="rice")
    assert not list(tmp_path.iterdir())


@given(st.lists(st.tuples(st.floats(-6, 6), st.floats(-6, 6)), min_size=1, max_size=15))
def test_frames_lie_whole_in_one_field_and_clear_of_each_other(wanted):
    fields = [shapely.Polygon([(0, 0), (30, 9), (9, 30)]), shapely.Polygon([(0, 0), (9, 30), (-20, 20)])]
    places = Places(shapely.GeometryCollection(fields), SIDE_M)
    squares = [square(places.take(np.array(point))) for point in wanted]
    assert all(any(field.contains(one) for field in fields) for one in squares)
    assert shapely.union_all(squares).area == pytest.approx(len(wanted) * SIDE_M**2)

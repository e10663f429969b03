import json
import shutil

import cv2
import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely

from fieldmap.core.errors import FieldmapError
from fieldmap.simulate.drone import FARM
from fieldmap.store.opening import reading
from fieldmap.survey import review
from fieldmap.survey.calibrate import calibrate, list_measurements, undo
from fieldmap.survey.labels import export_labels
from fieldmap.survey.measurements import Measurement, read_measurements
from fieldmap.survey.review import answer, checks_needed, draw_patches, read_patch, read_sample, withdraw

FLIGHT, FIELD = "2026-05-20 存储卡", "东田 1"


def summary(farm):
    with reading(farm.store) as store:
        return store.records("field_summary", flight=FLIGHT)[0]


def cells(farm, name):
    return geopandas.read_file(farm.store, layer=name).to_crs(FARM.crs)


@pytest.fixture
def checked(farm):
    """A user who finds that every fifth dot is not an ear."""
    draw_patches(farm.store, FLIGHT, 1, 10, seed=0)
    for check in read_sample(farm.store, FLIGHT, 1).waiting[:9]:
        marks = read_patch(farm.store, check).marks
        answer(farm.store, check, marks[: round(0.8 * len(marks))])
    return farm


def test_the_models_dots_lie_on_the_ears_in_the_picture(farm):
    draw_patches(farm.store, FLIGHT, 1, 4, seed=1)
    for check in read_sample(farm.store, FLIGHT, 1).waiting:
        patch = read_patch(farm.store, check)
        picture = cv2.imdecode(np.frombuffer(patch.picture, "u1"), cv2.IMREAD_GRAYSCALE)
        x, y, _ = np.array(patch.marks).astype(int).T
        assert picture[y, x].mean() > picture.mean() + 35


def test_checks_correct_the_figures_and_can_be_undone(checked, surveyed):
    before, after = surveyed[1].fields[0], summary(checked)
    assert after["ears_m2"] == pytest.approx(0.8 * before["ears_m2"], rel=0.015)
    assert after["yield_t"] == pytest.approx(0.8 * before["yield_t"], rel=0.015)
    assert (after["ears_m2_raw"], after["checks"]) == (before["ears_m2"], 9)
    assert "model" not in json.loads(after["budget"])["ears_m2"]
    assert after["ears_m2_high"] / after["ears_m2"] < before["ears_m2_high"] / before["ears_m2"]
    mapped = cells(checked, "ear_density")
    assert np.average(mapped.ears_m2, weights=mapped.area) == pytest.approx(after["ears_m2"], rel=0.005)

    withdraw(checked.store, FLIGHT, 1)
    assert summary(checked)["ears_m2"] == before["ears_m2"]
    withdraw(checked.store, FLIGHT, 1, False)
    assert summary(checked)["ears_m2"] == after["ears_m2"]


def test_a_large_field_follows_the_eighth_answer_and_the_last(farm, monkeypatch):
    monkeypatch.setattr(review, "QUICK_IMAGES", 8)
    draw_patches(farm.store, FLIGHT, 1, 10, seed=0)
    followed = []
    for check in read_sample(farm.store, FLIGHT, 1).waiting:
        answer(farm.store, check, read_patch(farm.store, check).marks)
        followed.append(summary(farm)["checks"])
    assert followed[6:] == [None, 8, 8, 10]


def test_answers_outlast_a_new_run_a_second_tab_and_the_card(checked, tmp_path):
    factor = summary(checked)["ears_m2"] / summary(checked)["ears_m2_raw"]
    row = checked.run(cell_m=1).fields[0]
    assert (row["checks"], row["ears_m2"] / row["ears_m2_raw"]) == (9, pytest.approx(factor))

    shutil.rmtree(checked.photos)
    (last,) = read_sample(checked.store, FLIGHT, 1).waiting
    answer(checked.store, last, [(450, 450, 0)])
    answer(checked.store, last, None)
    with reading(checked.store) as store:
        assert len(store.records("answers", check_id=last)) == 2
    assert summary(checked)["checks"] == 9
    with pytest.raises(FieldmapError, match="Put the photos back"):
        draw_patches(checked.store, FLIGHT, 1)

    (folder,) = export_labels(checked.store, tmp_path / "labels")
    images, boxes = pd.read_csv(folder / "images.csv"), pd.read_csv(folder / "boxes.csv")
    assert len(images) == len(list((folder / "images").iterdir())) == 9
    assert (boxes.image == images.image[0]).sum() == len(read_patch(checked.store, 1).marks)


def test_how_many_more_checks_a_precision_needs():
    row = {"checks": 30, "budget": json.dumps({"ears_m2": {"review": 20, "scale": 6}})}
    assert checks_needed(row, "ears_m2", 45) == 0
    assert checks_needed(row, "ears_m2", 1.96 * np.hypot(10, 6)) == pytest.approx(83, abs=2)
    assert checks_needed(row, "ears_m2", 10) is None


def test_quadrats_add_the_hidden_ears(farm, surveyed):
    seen = cells(farm, "ear_density").query("observed_m2 > 0.1")[:5]
    places = FARM.lonlat(shapely.get_coordinates(seen.centroid))
    quadrats = [
        Measurement("quadrat", lonlat=tuple(place), ears=1.2 * density / 4, area_m2=0.25)
        for place, density in zip(places, seen.ears_m2, strict=True)
    ]
    assert calibrate(farm.store, quadrats[:2]) == 2
    assert "at least three" in summary(farm)["note"]
    assert calibrate(farm.store, quadrats) == 3
    assert summary(farm)["yield_t"] == pytest.approx(1.2 * surveyed[1].fields[0]["yield_t"])
    assert farm.run().fields[0]["ears_m2"] == pytest.approx(1.2 * surveyed[1].fields[0]["ears_m2"])
    undo(farm.store, [row["fid"] for row in list_measurements(farm.store)])
    assert summary(farm)["ears_m2"] == surveyed[1].fields[0]["ears_m2"]
    assert len(list_measurements(farm.store)) == 5


def test_threshed_grain_gives_the_mass_by_variety_and_zone(farm):
    farm.run(variety="济麦22")
    wet = Measurement("grain", variety="济麦 22", ears=100, grain_g=174, moisture_pct=25)
    calibrate(farm.store, [wet])
    assert summary(farm)["ear_mass_g"] == pytest.approx(1.5 * 0.85)
    grams = {"low": 100, "average": 150, "high": 200}
    calibrate(
        farm.store,
        [Measurement("grain", FIELD, zone=z, ears=100, grain_g=g, moisture_pct=13) for z, g in grams.items()],
    )
    mapped = cells(farm, "yield_map")
    per_ear = mapped.yield_t_ha / cells(farm, "ear_density").ears_m2 * 100
    assert per_ear.dropna().tolist() == pytest.approx((mapped.zone.map(grams) / 100 * 0.85)[per_ear.notna()].tolist())
    assert np.average(mapped.yield_t_ha, weights=mapped.area) == pytest.approx(summary(farm)["yield_t_ha"], rel=0.005)


def test_the_harvest_sets_the_yield(farm):
    calibrate(farm.store, [Measurement("harvest", "东田\u3000１", harvest_t=0.001, moisture_pct=13)] * 2)
    row, mapped = summary(farm), cells(farm, "yield_map")
    assert row["yield_t"] == pytest.approx(0.002)
    assert row["yield_t_high"] == pytest.approx(0.002 * 1.03, rel=0.001)
    assert mapped.yield_t_ha @ mapped.area / 10_000 == pytest.approx(0.002, rel=0.005)


@pytest.mark.parametrize(
    ("text", "tonnes"),
    [
        ("field,harvest_t,moisture_pct\nA,2.5,14", 2.5),
        ("Field;Harvest (kg);Moisture\nA;2500;0,14", 2.5),
        ("field,harvest_kg,moisture\nA,2500,14%", 2.5),
        ("收获记录\n\n名称,实收产量（斤）,水分（%）\nA,5000,14", 2.5),
    ],
)
def test_tables_in_the_units_that_people_use(tmp_path, text, tonnes):
    (path := tmp_path / "a.csv").write_text(text, encoding="utf-8")
    assert read_measurements(path, "harvest") == [Measurement("harvest", "A", harvest_t=tonnes, moisture_pct=14)]


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        ("harvest", f"field,harvest (t/ha),moisture\n{FIELD},7,14", "unit"),
        ("harvest", f"field,harvest,moisture\n{FIELD},2500,14", "more than"),
        ("harvest", "field,harvest,moisture\nother,2,14", "No field named"),
        ("grain", f"field,ears,grain,moisture\n{FIELD},100,150,14\n{FIELD},100,0.15,14", "line 3"),
        ("quadrat", f"field,ears,area\n{FIELD},120,", "area_m2 is missing"),
        ("quadrat", f"field,ears (/m2),area\n{FIELD},480,0.25", "density"),
        ("quadrat", "ears,area,lat,lon\n120,0.25,33.3,116.52", "outside"),
    ],
)
def test_a_bad_table_changes_nothing(farm, tmp_path, kind, text, message):
    (path := tmp_path / "a.csv").write_text(text, encoding="utf-8")
    before = farm.store.read_bytes()
    with pytest.raises(FieldmapError, match=message):
        calibrate(farm.store, read_measurements(path, kind))
    assert farm.store.read_bytes() == before

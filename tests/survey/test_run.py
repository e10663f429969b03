import datetime
import os
import shutil
import subprocess
import sys

import geopandas
import numpy as np
import pytest
import shapely
from PIL import Image, ImageFilter

from fieldmap.core.errors import FieldmapError
from fieldmap.simulate.drone import FARM, Drone, strips
from fieldmap.simulate.wheat import CANOPY_M
from fieldmap.store.opening import reading, writing
from fieldmap.store.totals import one_per_season
from fieldmap.survey.derive import derive
from fieldmap.survey.edits import leave_out
from fieldmap.survey.inspect import inspect
from tests.ground import write_raster
from tests.survey.conftest import LENS, PLOT, WHEAT, write_fields


def layer(farm, name):
    return geopandas.read_file(farm.store, layer=name).to_crs(FARM.crs)


def true_density(area):
    return shapely.contains_xy(area, *WHEAT.ears(area.bounds).T).sum() / area.area


def blur(path):
    with Image.open(path) as image:
        image.filter(ImageFilter.GaussianBlur(6)).save(path, exif=image.getexif(), xmp=image.info["xmp"])


def test_the_map_and_totals_are_true_to_the_simulation(surveyed):
    farm, result = surveyed
    (summary,) = result.fields
    assert (result.flight, summary["field"], summary["date"]) == ("2026-05-20 存储卡", "东田 1", "2026-05-20")
    assert summary["observed_m2"] == pytest.approx(PLOT.area, rel=0.005)
    assert summary["ears_m2"] == pytest.approx(true_density(PLOT), rel=0.15)
    assert summary["ears_m2_low"] < true_density(PLOT) < summary["ears_m2_high"]
    assert summary["yield_t_ha"] == pytest.approx(summary["ears_m2"] * 0.015)
    assert summary["yield_t"] == pytest.approx(summary["yield_t_ha"] * PLOT.area / 10_000, rel=0.001)
    cells = layer(farm, "ear_density")
    assert cells.union_all().symmetric_difference(PLOT).area < 0.01
    assert cells.ears.sum() == pytest.approx(summary["ears_m2"] * PLOT.area, rel=0.005)
    whole = cells[cells.area > 0.2]
    assert np.corrcoef(whole.ears_m2, [true_density(cell) for cell in whole.geometry])[0, 1] > 0.9
    assert set(layer(farm, "yield_map").zone) >= {"low", "high"}


def test_an_orthomosaic_gives_the_same_and_its_mask_is_not_empty_ground(farm):
    image, transform = WHEAT.orthophoto(PLOT.buffer(0.2).bounds, 1.5)
    alpha = np.full((1, *image.shape[:2]), 255, "u1")
    alpha[:, :, : int((~transform @ (0.5, 0))[0])] = 0
    ortho = write_raster(
        farm.store.with_name("a.tif"), np.vstack([np.moveaxis(image[..., ::-1], 2, 0), alpha]), transform
    )
    result = farm.run(imagery=ortho, date=datetime.date(2026, 5, 22))
    cells = layer(farm, "ear_density").query("flight == @result.flight")
    seen = PLOT - shapely.box(-1, -1, 0.5, 2)
    assert result.fields[0]["observed_m2"] == pytest.approx(seen.area, rel=0.01)
    assert cells.ears.sum() / cells.observed_m2.sum() == pytest.approx(true_density(seen), rel=0.15)
    masked = cells[cells.centroid.x < 0.49]
    assert not masked.measured.any() and (masked.ears_m2 > 100).all()


def test_a_sparse_flight_is_interpolated_and_a_grazed_field_gets_no_figure(farm):
    field, beside = shapely.box(10, 0, 22, 9), shapely.box(-30, 0, 10, 60)
    views = strips(field, LENS, 3.4, -2)
    Drone(surface_m=CANOPY_M).fly(photos := farm.store.with_name("sparse"), views, WHEAT.photograph)
    edge = min(view.east for view in views)
    write_fields(
        farm.fields,
        {"whole": field, "grazed": shapely.affinity.translate(beside, edge - 10), "far": shapely.box(200, 0, 210, 9)},
    )
    result = farm.run(imagery=photos, cell_m=1, canopy_m=CANOPY_M)
    whole, grazed = result.fields
    assert whole["ears_m2_low"] < true_density(field) < whole["ears_m2_high"]
    assert grazed["ears_m2"] is None and "no whole-field figure" in grazed["note"]
    cells = layer(farm, "ear_density").query("field == 'whole'")
    assert cells.area.sum() == pytest.approx(field.area, rel=0.001)
    assert 0 < cells.measured.mean() < 0.3
    assert cells[cells.observed_m2 == 0].ears.isna().all()
    assert layer(farm, "ear_density").query("field == 'grazed'").measured.all()


def test_a_cards_litter_changes_nothing_and_a_second_run_doubles_nothing(farm, surveyed):
    first = (farm.photos / "DJI_0001.JPG").read_bytes()
    litter = {"DJI_0001 (1).JPG": first, "empty.JPG": b"", "head.JPG": first[:300], "raw.DNG": b"II*\0"}
    for name, content in (litter | {"._DJI_0001.JPG": b"\0" * 99, "notes.txt": b"windy"}).items():
        (farm.photos / name).write_bytes(content)
    Image.new("RGB", (40, 30)).save(farm.photos / "phone.jpg")
    cells = len(layer(farm, "yield_map"))
    result = farm.run()
    assert result.flight == surveyed[1].flight
    assert result.fields[0]["yield_t_ha"] == pytest.approx(surveyed[1].fields[0]["yield_t_ha"])  # the ear mass is kept
    assert {photo["photo"] for photo in result.photos if photo["reason"]} == {*litter, "phone.jpg"}
    assert (len(layer(farm, "yield_map")), len(layer(farm, "field_summary")), len(layer(farm, "fields"))) == (
        cells,
        1,
        1,
    )


def test_a_spoilt_photo_gives_its_ground_to_its_neighbours(farm):
    blur(farm.photos / "DJI_0002.JPG")
    result = farm.run()
    assert ["blurred" in photo["reason"] for photo in result.photos if photo["reason"]] == [True]
    others = layer(farm, "photos").query("status == 'used' and flight == @result.flight").union_all().intersection(PLOT)
    assert result.fields[0]["observed_m2"] == pytest.approx(others.area, rel=0.01)


def test_inspect_names_the_photo_to_retake(farm):
    assert inspect(farm.photos, crop="wheat").problems == []
    for name in ("DJI_0001.JPG", "DJI_0002.JPG"):
        blur(farm.photos / name)
    found = inspect(farm.photos, crop="wheat")
    assert [photo.path.name for photo in found.retakes] == ["DJI_0001.JPG", "DJI_0002.JPG"]
    assert "Retake" in found.problems[0]


def test_part_of_a_flight_from_another_folder_does_not_replace_it(farm):
    part = farm.store.with_name("other") / "存储卡/DCIM/100MEDIA"
    shutil.copytree(farm.photos, part, ignore=shutil.ignore_patterns("*0001*"))
    assert farm.run(imagery=part).flight == "2026-05-20 存储卡 (2)"
    assert len(layer(farm, "field_summary")) == 2


def test_the_same_card_run_for_another_field_keeps_the_first_fields_results(farm):
    write_fields(farm.fields, {"beside": shapely.box(2.02, 0, 2.5, 1.5)})
    farm.run()
    assert sorted(layer(farm, "field_summary").field) == ["beside", "东田 1"]


def test_an_earlier_survey_left_on_the_card_is_not_mixed_in_or_replaced(farm, surveyed):
    later = Drone(surface_m=CANOPY_M, start=datetime.datetime(2026, 5, 27, 9))
    later.fly(farm.photos.with_name("101MEDIA"), strips(PLOT, LENS, 3.4, 0.4), WHEAT.photograph)
    result = farm.run(imagery=farm.photos.parent)
    assert [("--date 2026-05-20" in photo["reason"]) for photo in result.photos if photo["reason"]] == [True] * 9
    assert farm.run(imagery=farm.photos.parent, date=datetime.date(2026, 5, 20)).flight == surveyed[1].flight
    assert sorted(layer(farm, "field_summary").flight) == ["2026-05-20 存储卡", "2026-05-27 存储卡"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_file_name_that_is_not_text(farm):
    (farm.photos / "DJI_0001.JPG").rename(farm.photos / os.fsdecode("麦.JPG".encode("gbk")))
    assert {photo["status"] for photo in farm.run().photos} == {"used"}


@pytest.mark.parametrize(
    ("options", "grams", "assumed"), [({}, 1.19, True), ({"grains_per_ear": 31.8, "kernel_mass": 39.5}, 1.0677, False)]
)
def test_ear_mass_from_its_parts_or_assumed(farm, surveyed, options, grams, assumed):
    farm.store.unlink()
    (row,), (weighed,) = farm.run(**options).fields, surveyed[1].fields
    assert (row["ear_mass_g"], row["yield_assumed"]) == (pytest.approx(grams, abs=1e-4), assumed)
    assert row["yield_t_high"] / row["yield_t"] > weighed["yield_t_high"] / weighed["yield_t"] + 0.1 * assumed


def test_crop_and_settings_come_from_attributes_or_a_table(farm):
    write_fields(
        farm.fields, {"东田 1": PLOT, "beans": shapely.box(3, 0, 5, 2)}, 作物=["冬小麦", "soy"], Ear_Mass=[1.1, None]
    )
    assert [row["ear_mass_g"] for row in farm.run(crop=None).fields] == [1.1]
    (table := farm.store.with_name("seasons.csv")).write_bytes(
        "名称;品种;穗粒重(g)\n东田 1;济麦22;1,25\n".encode("gbk")
    )
    assert [(row["variety"], row["ear_mass_g"]) for row in farm.run(crop=None, seasons=table).fields] == [
        ("济麦22", 1.25)
    ]


def test_without_boundaries_the_stores_fields_or_the_flown_area_are_used(farm):
    (row,) = farm.run(fields=None, crop=None, margin_m=0.1).fields
    assert (row["field"], row["area_m2"]) == ("东田 1", pytest.approx(1.8 * 1.3 - 0.6 * 0.7, rel=0.001))
    farm.store.unlink()
    (row,) = farm.run(fields=None).fields
    assert (row["field"], row["area_m2"]) == (
        "Flown area",
        pytest.approx(layer(farm, "photos").union_all().area, rel=0.01),
    )


def test_a_second_planting_in_one_year_has_its_own_settings_and_counts_too(farm):
    leave_out(farm.store, FARM.unproject(shapely.box(-1, -1, 1, 3)), "wheat", "2026")
    for month, day in ((6, 25), (9, 1)):
        drone = Drone(surface_m=CANOPY_M, start=datetime.datetime(2026, month, day, 9))
        drone.fly(farm.photos, strips(PLOT, LENS, 3.4, 0.4), WHEAT.photograph)
        farm.run()
    with reading(farm.store) as store:
        counted = one_per_season(store.records("field_summary"))
    assert [(row["season"], row["date"], row["yield_assumed"], round(row["area_m2"], 1)) for row in counted] == [
        ("2026", "2026-06-25", False, 1.3),
        ("2026 (2)", "2026-09-01", True, 2.8),
    ]


def test_ground_left_out_of_one_crop_still_counts_for_the_next(farm):
    leave_out(farm.store, FARM.unproject(shapely.box(-1, -1, 1, 3)), "rice", "2026")
    assert farm.run().fields[0]["area_m2"] == pytest.approx(PLOT.area, rel=0.001)


def test_a_run_on_photos_loads_no_large_library_that_it_does_not_use(farm):
    heavy = {"geopandas", "matplotlib", "pandas", "pyarrow", "pyogrio", "rasterio", "scipy", "sklearn", "torch"}
    farm.store.unlink()
    arguments = ["run", farm.photos, "--fields", farm.fields, "--crop", "wheat", "--out", farm.store]
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", "fieldmap", *arguments], capture_output=True)
    loaded = {line.rpartition(b"|")[2].strip().decode() for line in done.stderr.splitlines() if b"|" in line}
    assert done.returncode == 0 and "numpy" in loaded and not heavy & loaded


def test_layers_are_rebuilt_without_the_photos(farm, surveyed):
    shutil.rmtree(farm.photos)
    with writing(farm.store) as store:
        store.add(
            "left_out", geometry=FARM.unproject(shapely.box(-1, -1, 1, 3)), field_id=1, crop="wheat", season="2026"
        )
        derive(store, surveyed[1].flight)
        (row,) = store.records("field_summary")
    assert row["area_m2"] == pytest.approx(1.3, rel=0.001)
    assert row["ears_m2"] > surveyed[1].fields[0]["ears_m2"]  # the thin patch is gone


def _empty(farm):
    for path in farm.photos.iterdir():
        path.write_bytes(b"")


def _fly_high(farm):
    shutil.rmtree(farm.photos)
    Drone().fly(farm.photos, strips(PLOT, LENS, 30, 0), lambda view: np.zeros((600, 800, 3), "u1"))


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (_empty, {}, "Copy it from the card again"),
        (_fly_high, {}, "too coarse.*fly no higher than"),
        (lambda farm: shutil.rmtree(farm.photos), {}, "does not exist"),
        (lambda farm: write_fields(farm.fields, {"a": shapely.box(9000, 0, 9050, 50)}), {}, "km"),
        (lambda farm: write_fields(farm.fields, {"a": shapely.box(20, 0, 50, 50)}), {}, "lies over a field"),
        (lambda farm: None, {"ear_mass": 1500}, "Check its unit"),
        (lambda farm: None, {"ear_mass": 1.5, "kernel_mass": 40}, "not both"),
        (lambda farm: None, {"row_spacing": 0.3}, "does not apply to wheat"),
        (lambda farm: None, {"crop": "barley"}, "does not map"),
        (lambda farm: None, {"margin_m": 5}, "leaves nothing"),
    ],
)
def test_an_error_says_what_to_do_and_leaves_the_store_as_it_was(farm, spoil, options, message):
    before = farm.store.read_bytes()
    spoil(farm)
    with pytest.raises(FieldmapError, match=message):
        farm.run(**options)
    assert farm.store.read_bytes() == before
    assert list(farm.store.parent.glob("farm.gpkg*")) == [farm.store]


def test_a_cluster_gives_the_same_result_though_a_worker_dies(farm, surveyed, tmp_path):
    distributed = pytest.importorskip("distributed")
    shared = ["--scheduler-file", tmp_path / "scheduler.json", "--host", "127.0.0.1", "--no-dashboard"]
    shared += ["--dashboard-address", "127.0.0.1:0"]
    roles = [["scheduler", "--port", "0"], *[["worker", "--nthreads", "1", "--no-nanny"]] * 2]
    processes = [subprocess.Popen([sys.executable, "-m", "dask", *role, *shared]) for role in roles]

    def kill(stage, done, total):
        if stage.startswith("Counting") and done == 1:
            processes[1].kill()

    try:
        with distributed.Client(scheduler_file=str(shared[1]), timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            result = farm.run(scheduler=client.scheduler.address, progress=kill)
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert result.fields[0]["ears_m2"] == surveyed[1].fields[0]["ears_m2"]
    assert layer(farm, "ear_density").equals(layer(surveyed[0], "ear_density"))

import shutil

import pytest
import shapely
from typer.testing import CliRunner

from fieldmap.cli.main import app
from fieldmap.core.errors import FieldmapError
from fieldmap.export.export import export
from fieldmap.export.rollup import roll_up
from fieldmap.store.opening import writing
from tests.export.farm import FORMULA, PATH, add_flight, field, read_csv, stored, validate_gpkg


def wheat_farm(path, date, *fields, **summary):
    with writing(path) as store:
        add_flight(store, date, date, "wheat", fields, cell_m=10, **summary)
    return path


def counted(result):
    return sorted((row["farm"], row["field"], row["date"]) for row in result.fields)


def test_each_field_counts_once_whatever_its_file(farm, tmp_path):
    farms = tmp_path / "farms!"
    export(farm, "gpkg", farms, crs="cgcs2000-gk")
    shutil.copy(farm, farms / "copy.gpkg")
    for _ in range(2):  # the second time, the folder holds the first roll-up too
        result = roll_up([farm, farm, farms], farms / "township")
    assert [row["farm"] for row in result.fields] == ["farm"] * 4
    wheat = [*stored(farm, "field_summary", flight="Later in May"), *stored(farm, "field_summary", field=PATH)]
    total = next(row for row in read_csv(farms / "township" / "rollup_totals.csv") if row["crop"] == "wheat")
    assert (total["fields"], float(total["yield_t"])) == ("2", pytest.approx(sum(row["yield_t"] for row in wheat)))
    assert float(total["yield_t_low"]) < float(total["yield_t"]) < float(total["yield_t_high"])
    assert (total["yield_assumed"], total["miss_pct"]) == ("True", "")
    assert ("farm", FORMULA, "2026-05-20") in counted(result)
    validate_gpkg(farms / "township" / "rollup_layers.gpkg")


def test_farms_with_the_same_names_on_other_ground_all_count(tmp_path):
    for name, east_m in (("a", 0), ("b", 20)):  # a metre of overlap
        wheat_farm(tmp_path / name / "farm.gpkg", "2026-05-10", field("North", east_m))
    wheat_farm(tmp_path / "a" / "farm.gpkg", "2025-05-10", field("North", 0))
    assert len(roll_up([tmp_path], tmp_path / "out").fields) == 3
    expected = [(f"{name}/farm", "North", "2026-05-10") for name in "ab"]
    assert counted(roll_up([tmp_path], tmp_path / "out", season=2026)) == expected


@pytest.mark.parametrize(
    ("later", "expected"),
    [([(1, 0, 41, 20)], ["0"]), ([(0, 0, 25, 20)], ["whole"]), ([(0, 0, 20, 20), (20, 0, 40, 20)], ["0", "1"])],
    ids=["redrawn", "part", "halves"],
)
def test_a_later_flight_replaces_a_field_only_if_it_covers_it(tmp_path, later, expected):
    wheat_farm(tmp_path / "a.gpkg", "2026-05-10", field("whole", 0, shapely.box(0, 0, 40, 20)))
    wheat_farm(tmp_path / "b.gpkg", "2026-05-20", *(field(str(n), 0, shapely.box(*box)) for n, box in enumerate(later)))
    assert [name for _, name, _ in counted(roll_up([tmp_path], tmp_path / "out"))] == expected


def test_bad_inputs_are_explained(farm, tmp_path):
    (tmp_path / "text.gpkg").write_text("not a database, however long this text may be")
    (cells,) = export(farm, "gpkg", tmp_path / "cells", layers=["yield_map"])
    for given, message in (
        (tmp_path / "text.gpkg", "not a GeoPackage"),
        (tmp_path / "none.gpkg", "does not exist"),
        (cells, "no field_summary"),
        (cells.parent, "holds no farm"),
    ):
        with pytest.raises(FieldmapError, match=message):
            roll_up([farm, given], tmp_path / "out")
    with pytest.raises(FieldmapError, match="no results of 1999"):
        roll_up([farm], tmp_path / "out", season=1999)
    assert not (tmp_path / "out").exists()


def test_the_command(farm, tmp_path):
    result = CliRunner().invoke(app, ["rollup", str(farm), "--out", str(tmp_path), "--language", "zh"])
    (wheat,) = (row for row in read_csv(tmp_path / "rollup_totals.csv") if row["crop"] == "wheat")
    for text in ("2026 年小麦", "其中 2 个有结果", f"{float(wheat['yield_t_ha']) * 1000 / 15:.0f} 公斤/亩", "未经验证"):
        assert text in result.stdout
    assert len(read_csv(tmp_path / "rollup_field_results.csv")) == 4

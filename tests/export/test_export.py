"""Choosing what to export, and what may happen to the user's folder."""

import logging
import shutil
import sqlite3
import typing
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

from fieldmap.cli.commands import export as command
from fieldmap.cli.main import app
from fieldmap.core.errors import FieldmapError
from fieldmap.export.export import FORMATS, export
from fieldmap.store.opening import writing
from tests.export.farm import FORMULA, PATH, PRIVATE, add_flight, field, read_csv


def listing(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("format", FORMATS)
def test_files_stay_in_the_folder_and_hold_no_local_path(farm, tmp_path, format):
    before, out, steps = farm.read_bytes(), tmp_path / "导出! #1.zip", []
    files = export(farm, format, out, progress=lambda *step: steps.append(step))
    assert sorted(files) == sorted(out.iterdir()) == sorted(path for path in tmp_path.rglob("*") if path != out)
    assert farm.read_bytes() == before
    assert steps[-1][1] == steps[-1][2] > 0
    for path in files:
        content = path.read_bytes()
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                content = b"".join(map(archive.read, archive.namelist()))
        assert not any(str(text).encode() in content for text in (PRIVATE, farm.parent, tmp_path))


@pytest.mark.parametrize("format", FORMATS)
def test_a_field_with_no_results_and_control_characters(tmp_path, format):
    with writing(tmp_path / "farm.gpkg") as store:
        add_flight(store, "May", "2026-05-10", "wheat", [field("a\x01\nb", 0), field("left out", 30)])
        figures = [name for name in store.rows("field_summary") if name.startswith(("ears", "yield"))]
        nothing = dict.fromkeys([*figures, "date"]) | {"area_m2": 0, "observed_m2": 0, "budget": "{}"}
        store.connection.execute("UPDATE field_summary SET geom = NULL WHERE field_id = 2")
        store.update("field_summary", nothing, field_id=2)
        for layer in ("yield_map", "ear_density"):
            store.delete(layer, field_id=2)
    assert all(path.stat().st_size for path in export(tmp_path / "farm.gpkg", format, tmp_path / "out"))


def test_the_command(farm, tmp_path):
    assert typing.get_args(command.Format) == tuple(FORMATS)
    options = ["--format", "CSV", "--out", tmp_path, "--flight", "may", "--field", PATH, "--layer", "yield_map"]
    result = CliRunner().invoke(app, ["export", str(farm), *map(str, options)])
    assert result.stdout.split() == [str(tmp_path / f"farm_{name}.csv") for name in ("columns", "yield_map")]
    assert {(row["flight"], row["field"]) for row in read_csv(tmp_path / "farm_yield_map.csv")} == {("May", PATH)}


def test_one_fields_export_holds_nothing_of_the_others(farm, tmp_path):
    export(farm, "csv", tmp_path, fields=[PATH])
    for name in ("fields", "flights", "field_summary", "ear_density"):
        assert {row["field"] for row in read_csv(tmp_path / f"farm_{name}.csv")} == {PATH}
    assert len(read_csv(tmp_path / "farm_photos.csv")) == 1
    assert not (tmp_path / "farm_hills.csv").exists()
    (made,) = read_csv(tmp_path / "farm_flights.csv")
    assert (made["version"], made["model"], made["settings"]) == ("0.1.0", "default 0123", '{"grains_per_ear": 35.0}')


@pytest.mark.parametrize(
    ("format", "options", "message"),
    [
        ("dxf", {}, "not an export format"),
        ("csv", {"flights": ["June"]}, "no flight 'June'. Choose from: 'May'"),
        ("csv", {"fields": ["x' OR 1 --"]}, "no field"),
        ("csv", {"layers": ["observations"]}, "no layer"),
        ("csv", {"flights": ["July"], "fields": [FORMULA]}, "has nothing"),
        ("pdf", {"flights": ["July"], "fields": [FORMULA]}, "has nothing"),
        ("geotiff", {"layers": ["hills"]}, "has nothing"),
        ("gpkg", {"crs": "EPSG:99999"}, "not a known coordinate system"),
        ("gpkg", {"crs": "EPSG:4978"}, "not a coordinate system for maps"),
        ("gpkg", {"crs": "+proj=ortho +lon_0=-60 +lat_0=-30"}, "outside the area"),
        ("geojson", {"crs": "+proj=tmerc +lon_0=116.5 +ellps=GRS80"}, "has a code"),
    ],
)
def test_bad_choices_are_explained_and_write_nothing(farm, tmp_path, format, options, message):
    with pytest.raises(FieldmapError, match=message):
        export(farm, format, tmp_path, **options)
    assert listing(tmp_path) == {}


@pytest.mark.parametrize(
    ("crs", "warning"), [("EPSG:2384", "datum shift"), ("EPSG:32645", "another area"), ("4548", "")]
)
def test_doubtful_systems_are_named(farm, tmp_path, caplog, crs, warning):
    with caplog.at_level(logging.WARNING):
        export(farm, "csv", tmp_path, layers=["fields"], crs=crs)
    assert warning in caplog.text if warning else not caplog.text


def test_a_store_or_an_input_is_never_replaced(farm, tmp_path):
    shutil.copy(farm, tmp_path / "farm_layers.gpkg")
    with pytest.raises(FieldmapError, match="a farm's store"):
        export(farm, "gpkg", tmp_path)
    with pytest.raises(FieldmapError, match="is a file, not a folder"):
        export(farm, "gpkg", farm)
    assert listing(tmp_path) == {"farm_layers.gpkg": farm.read_bytes()}

    with writing(store := tmp_path / "farm.gpkg") as opened:
        add_flight(opened, "May", "2026-05-10", "wheat", [field("a", 0)])
    (tmp_path / "farm_fields.geojson").write_text("the boundaries")
    before = listing(tmp_path)
    with pytest.raises(FieldmapError, match="one of its inputs"):
        export(store, "geojson", tmp_path)
    assert listing(tmp_path) == before


def test_open_files_are_left_alone(farm, tmp_path):
    export(farm, "xlsx", tmp_path, layers=["fields"])
    (tmp_path / "~$farm_tables.xlsx").touch()
    with pytest.raises(FieldmapError, match=r"farm_tables\.xlsx is open in Excel"):
        export(farm, "xlsx", tmp_path)
    (path,) = export(farm, "gpkg", tmp_path, layers=["fields"])
    with closing(sqlite3.connect(path)) as qgis:
        qgis.executescript("PRAGMA journal_mode = WAL; SELECT * FROM fields")
        with pytest.raises(FieldmapError, match=r"farm_layers\.gpkg is open"):
            export(farm, "gpkg", tmp_path)
    assert export(farm, "gpkg", tmp_path) == [path]


def test_one_locked_file_keeps_the_whole_earlier_export(farm, tmp_path, monkeypatch):
    export(farm, "shp", tmp_path, flights=["May"])
    (tmp_path / "farm_yield_map.qix").write_text("an index of the old file")
    before, replace = listing(tmp_path), Path.replace

    def as_windows(path, target):
        if path == tmp_path / "farm_yield_map.dbf":
            raise PermissionError(13, "The file is being used by another process")
        return replace(path, target)

    with monkeypatch.context() as patch, pytest.raises(FieldmapError, match=r"farm_yield_map\.dbf is open"):
        patch.setattr(Path, "replace", as_windows)
        export(farm, "shp", tmp_path)
    assert listing(tmp_path) == before
    export(farm, "shp", tmp_path)
    assert "farm_yield_map.qix" not in listing(tmp_path)


@pytest.mark.parametrize("format", ["gpkg", "shp", "kmz", "xlsx", "pdf"])
def test_an_interrupted_export_leaves_nothing(farm, tmp_path, format):
    def interrupt(stage, done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        export(farm, format, tmp_path, progress=interrupt)
    assert listing(tmp_path) == {}

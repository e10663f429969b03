import sqlite3
import subprocess
import sys
from contextlib import closing

import geopandas
import numpy as np
import pytest
import shapely

from fieldmap.core.errors import FieldmapError
from fieldmap.fields.field import Field
from fieldmap.store import opening
from fieldmap.store.fields import put_fields, stored_fields
from fieldmap.store.observations import pack, unpack
from fieldmap.store.opening import reading, writing

EAST, WEST = shapely.box(116.001, 33, 116.002, 33.001), shapely.box(116, 33, 116.001, 33.001)


@pytest.fixture
def path(tmp_path):
    with writing(tmp_path / "农场 #1.gpkg") as store:
        put_fields(store, [Field("东田", EAST, {"owner": "O'Neil", "FID": "a", "plots": 2})])
    return store.path


def names(path):
    with reading(path) as store:
        return {stored.id: stored.field.name for stored in stored_fields(store)}


def put(path, *fields):
    with writing(path) as store:
        put_fields(store, fields)
    return names(path)


def test_gdal_reads_the_users_attributes_whatever_their_names_and_types(path):
    put(path, Field("西田", WEST, {"plots": "many", 'a"b': 1.5, "OWNER": "Li"}))
    east, west = geopandas.read_file(path, layer="fields").to_dict("records")
    assert (east["owner"], east["FID_2"], east["plots"]) == ("O'Neil", "a", 2)
    assert (west["owner"], west["plots_2"], west['a"b']) == ("Li", "many", 1.5)
    assert east["area_m2"] == pytest.approx(10_364, rel=0.001)


def test_a_field_keeps_its_id_when_renamed_or_redrawn(path):
    assert put(path, Field("East", EAST)) == {1: "East"}
    assert put(path, Field("East", EAST.buffer(0.0003))) == {1: "East"}
    assert put(path, Field("Field 1", EAST.buffer(0.0003), named=False)) == {1: "East"}


def test_another_field_of_the_same_name_does_not_replace_it(path):
    for _ in range(2):
        assert put(path, Field("东田", WEST)) == {1: "东田", 2: "东田 (2)"}


def test_the_spatial_index_holds_rows_added_in_bulk(path):
    boxes = shapely.buffer(shapely.points(np.arange(100) / 100, 0), 0.001)
    with writing(path) as store:
        store.insert("left_out", {"geometry": boxes, "field_id": np.arange(100)})
        store.add("left_out", geometry=boxes[50], field_id=500)
        assert store.rows("left_out", ["field_id"], (0.495, -1, 0.505, 1))["field_id"] == [50, 500]
    assert len(geopandas.read_file(path, layer="left_out", bbox=(0.495, -1, 0.505, 1))) == 2


def test_a_failed_write_changes_nothing(path):
    before = path.read_bytes()
    for target in (path, path.with_name("new.gpkg")):
        with pytest.raises(KeyboardInterrupt), writing(target) as store:
            put_fields(store, [Field("西田", WEST)])
            raise KeyboardInterrupt
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_a_write_that_was_killed_is_rolled_back(path):
    script = (
        "import os, sys, pathlib; from fieldmap.store.opening import writing\n"
        "with writing(pathlib.Path(sys.argv[1])) as store:\n"
        "    store.connection.execute('PRAGMA cache_size = 1')\n"
        "    store.delete('fields'); store.add('seasons', settings='x' * 10**6); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == 9
    assert path.with_name(path.name + "-journal").exists()
    assert names(path) == {1: "东田"}


def test_a_full_disk_is_explained_and_loses_nothing(path):
    with pytest.raises(FieldmapError, match="disk is full"), writing(path) as store:
        store.connection.execute("PRAGMA max_page_count = 1")
        store.delete("fields")
        store.add("seasons", settings="x" * 10**6)
    assert names(path) == {1: "东田"}


def test_a_store_being_written_by_another_program_is_left_to_it(path, monkeypatch):
    monkeypatch.setattr(opening, "WAIT_S", 0)
    with writing(path), pytest.raises(FieldmapError, match="in use"):
        put(path, Field("西田", WEST))


def test_files_that_are_not_ours_are_never_changed(path, tmp_path):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE fieldmap SET value = '99' WHERE key = 'format_version'")
    geopandas.GeoSeries([EAST], crs=4326).to_file(foreign := tmp_path / "foreign.gpkg", layer="fields")
    (text := tmp_path / "text.gpkg").write_text("notes " * 100)
    for file, message in ((path, "newer fieldmap"), (foreign, "not made by fieldmap"), (text, "not a GeoPackage")):
        before = file.read_bytes()
        with pytest.raises(FieldmapError, match=message):
            put(file, Field("西田", WEST))
        assert file.read_bytes() == before


def test_packed_points_keep_a_millimetre():
    arrays = {
        "xy": np.random.default_rng(0).uniform(5000, 5030, (99, 2)),
        "gap_xy": np.zeros((0, 2)),
        "n": np.arange(3),
    }
    back = unpack(pack(arrays))
    assert back.keys() == arrays.keys()
    assert all(back[name] == pytest.approx(arrays[name], abs=0.0005) for name in arrays)

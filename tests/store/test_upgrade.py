"""The sample farm is put back into format 1, and must come out of it as it was."""

import json
import shutil

import geopandas
import pytest

from fieldmap.planning.replant import make_plan, read_plan, tick
from fieldmap.store.opening import reading, writing
from fieldmap.store.schema import column_kinds
from fieldmap.survey import edits
from fieldmap.survey.derive import derive

FIGURES = ["field", "season", "area_m2", "ears_m2", "miss_pct", "leaves_expected"]


def figures(path):
    with reading(path) as store:
        return {row["field"]: row for row in store.records("field_summary", FIGURES)}


def downgrade(store):
    sql = store.connection.execute
    for table in ("seasons", "left_out", "flight_fields", "field_summary"):
        sql(f"ALTER TABLE {table} DROP COLUMN season")
        sql(f"ALTER TABLE {table} ADD COLUMN season INTEGER DEFAULT 2026")
    sql("ALTER TABLE left_out DROP COLUMN crop")
    for table in ("replant_zones", "replant_done"):
        for name in column_kinds(store.connection, table):
            if name.endswith(("_low", "_high")):
                sql(f"ALTER TABLE {table} DROP COLUMN {name}")
    for table in ("seasons", "flight_fields"):
        for row in store.records(table, ["fid", "settings"], crop="maize"):
            settings = json.loads(row["settings"])
            days = settings["weather"].pop("celsius")
            settings["weather"]["degree_days"] = [sum(min(max(c, 8), 34) for c in day) / 2 - 8 for day in days]
            store.update(table, {"settings": json.dumps(settings)}, fid=row["fid"])
    store.update("fieldmap", {"value": "1"}, key="format_version")


def test_a_store_of_format_1_opens_whole(sample_store, tmp_path):
    path = shutil.copy(sample_store, tmp_path / "old.gpkg")
    with reading(path) as store:
        wheat = store.rows("field_summary", ["geometry"], crop="wheat")["geometry"][0]
    edits.leave_out(path, wheat.centroid.buffer(3e-6), "wheat", "2026", "lodged")
    before, zones = figures(path), make_plan(path).zones
    tick(path, zones["zone"][:1])
    with writing(path) as store:
        downgrade(store)

    assert figures(path) == before
    plan = read_plan(path)
    assert f"1 zone, {zones['hills'][0]:,} hills, " in " ".join(plan.notes())
    assert tick(path, zones["zone"]) == len(zones) - 1
    left_out = geopandas.read_file(path, layer="left_out")
    assert left_out[["crop", "season", "reason"]].to_numpy().tolist() == [["wheat", "2026", "lodged"]]
    with writing(path) as store:
        assert store.rows("fieldmap", key="format_version")["value"] == ["2"]
        for flight in store.rows("flights")["flight"]:
            derive(store, flight)
    assert figures(path) == {field: pytest.approx(row) for field, row in before.items()}

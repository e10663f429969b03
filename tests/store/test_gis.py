"""The store as GIS programs see it."""

import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pyogrio
import pytest
from PIL import Image

from fieldmap import crops
from fieldmap.core import themes
from fieldmap.export.export import export
from fieldmap.store.descriptions import declaration
from fieldmap.store.opening import reading, writing
from tests.export.farm import PATH, add_flight, field, make_farm, stored, system_python, validate_gpkg


@pytest.fixture
def farm(tmp_path):
    return make_farm(tmp_path / "farm.gpkg")


def query(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(sql).fetchall()


def test_it_is_valid_and_every_shape_is_indexed(farm):
    for (layer,) in query(farm, "SELECT table_name FROM gpkg_geometry_columns"):
        shapes = query(farm, f"SELECT fid FROM {layer} WHERE geom NOT NULL ORDER BY 1")
        assert shapes == query(farm, f"SELECT id FROM rtree_{layer}_geom ORDER BY 1")
    validate_gpkg(farm)


def test_every_column_is_described_with_its_unit(farm):
    described = {
        (t, c): d for t, c, d in query(farm, "SELECT table_name, column_name, description FROM gpkg_data_columns")
    }
    layers = set(pyogrio.list_layers(farm)[:, 0]) - {"layer_styles"}
    assert set(described) == {(layer, name) for layer in layers for name in pyogrio.read_info(farm, layer)["fields"]}
    assert described["yield_map", "yield_t_ha_low"].endswith("95% interval (t/ha)")
    with reading(farm) as store:
        assert all(declaration(store.connection, layer.name) == layer for layer in crops.layers_of("maize"))


def test_a_later_run_keeps_the_users_style(farm):
    with writing(farm) as store:
        store.connection.execute("UPDATE layer_styles SET styleQML = 'mine'")
    before = query(farm, "SELECT * FROM layer_styles")
    with writing(farm) as store:
        add_flight(store, "June", "2026-06-01", "wheat", [field("New", 200)])
    assert query(farm, "SELECT * FROM layer_styles") == before


def test_it_opens_from_a_read_only_folder(farm, tmp_path_factory):
    out, before = tmp_path_factory.mktemp("out"), farm.read_bytes()
    assert query(farm, "PRAGMA journal_mode") == [("delete",)]  # a write-ahead log needs a file beside the store
    farm.chmod(0o444)
    farm.parent.chmod(0o555)
    try:
        assert len(pyogrio.read_dataframe(farm, "fields")) == 4
        assert export(farm, "gpkg", out)
        assert (list(farm.parent.iterdir()), farm.read_bytes()) == ([farm], before)
    finally:
        farm.parent.chmod(0o755)


def test_qgis_draws_the_dashboards_colours(farm, tmp_path):
    script, layers = Path(__file__).with_name("qgis_render.py"), ["hills", "fields", "yield_map"]
    home = {"QT_QPA_PLATFORM": "offscreen", "HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)}
    read = json.loads(system_python("qgis", script, farm, tmp_path / "map.png", *layers, env=os.environ | home))
    theme = crops.layers_of("wheat")[0].themes[0]
    assert read["layers"]["yield_map"]["legend"][1:-1] == [label for _, label in themes.legend(theme)]
    assert "missing" in read["layers"]["hills"]["legend"]
    assert read["layers"]["fields"]["labelled"]

    picture, (west, south, east, north) = Image.open(tmp_path / "map.png").convert("RGB"), read["extent"]
    cells = [row for row in stored(farm, "yield_map", field=PATH) if row["measured"]]
    matches = []
    for row in cells:
        lon, lat = row["geometry"].centroid.coords[0]
        at = (lon - west) / (east - west) * picture.width, (north - lat) / (north - south) * picture.height
        matches.append(f"#{bytes(picture.getpixel(at)).hex()}" == themes.colours(theme, [row["yield_t_ha"]])[0])
    assert sum(matches) > 0.8 * len(cells) > 30  # the outline and the name cover the rest

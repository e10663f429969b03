import sys
import tomllib
from pathlib import Path

import pytest
from playwright.sync_api import expect

from fieldmap.core import palettes
from fieldmap.core.errors import FieldmapError
from fieldmap.dashboard.farm import open_farm
from fieldmap.dashboard.server.launch import CONFIG, serve
from tests.dashboard.browsing import serving

ROOT = Path(__file__).parents[2]


def test_streamlit_run_shows_a_field_with_its_layers_and_asks_nothing_of_the_network(store, visit):
    options = ["--server.port", "0", "--server.headless", "true"]
    command = [sys.executable, "-m", "streamlit", "run", ROOT / "streamlit_app.py", *options]
    result = open_farm(store).season("wheat", "2026")[0]
    with serving(command, cwd=store.parent) as url:
        assert url.startswith("http://127.0.0.1:")
        visitor = visit(url).open("field")
        expect(visitor.card("Yield")).to_contain_text(f"{result['yield_t_ha']:.1f} t/ha")
        visitor.wait_for_map("column=yield_t_ha")
        assert len(visitor.colours_on_map(palettes.VIRIDIS)) >= 3
        visitor.press("Ear density")
        visitor.see("Ear density (ears/m²)")
        visitor.wait_for_map("column=ears_m2")
        visitor.press("Photos")
        visitor.wait_for_map("tiles/photos")
        assert not visitor.colours_on_map(palettes.VIRIDIS)
        assert {tile.status for tile in visitor.tiles} == {200}
        assert visitor.outside == []


def test_both_ways_of_starting_have_the_same_settings():
    sections = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text("utf-8"))
    assert {f"{name}.{key}": value for name, section in sections.items() for key, value in section.items()} == CONFIG


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"host": "0.0.0.0"}, "Set a password"),
        ({"password": "short"}, "too short"),
        ({"data": [Path("none")]}, "folder"),
    ],
)
def test_unsafe_or_mistaken_options_are_refused(tmp_path, monkeypatch, arguments, message):
    monkeypatch.delenv("FIELDMAP_PASSWORD", raising=False)
    monkeypatch.setattr("streamlit.App", lambda **_: pytest.fail("a server was started"))
    with pytest.raises(FieldmapError, match=message):
        serve(tmp_path / "farm.gpkg", **arguments)

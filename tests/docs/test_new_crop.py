"""Follows docs/adding-a-crop.md, without changing the package."""

import importlib
import shutil
import sys

import pytest

from fieldmap import crops
from fieldmap.dashboard.pages.shell import PAGES
from fieldmap.export.export import export
from fieldmap.planning.flight.request import Request
from fieldmap.survey.run import run
from tests.dashboard.test_states import faults_of
from tests.docs.pages import ROOT, blocks


@pytest.fixture
def barley(tmp_path, monkeypatch):
    for (_, name), text in blocks("docs/adding-a-crop.md"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, "utf-8")
    monkeypatch.setattr(crops, "__path__", [*crops.__path__, str(tmp_path / "fieldmap" / "crops")])
    monkeypatch.setitem(crops.NAMES, "barley", ("barley", "大麦"))
    importlib.invalidate_caches()
    yield
    for name in [name for name in sys.modules if name.startswith("fieldmap.crops.barley")]:
        del sys.modules[name]


def test_a_fourth_crop_is_flown_as_high_as_its_model_allows(barley):
    (need,), (wheat,) = (Request(crop, "m3e").needs() for crop in ("barley", "wheat"))
    assert (need.pattern, need.gsd_mm) == ("sample", wheat.coarsest_gsd_mm)


def test_a_fourth_crop_is_run_shown_and_exported(barley, sample_store, tmp_path):
    (photos := tmp_path / "photos").mkdir()
    for photo in sorted((ROOT / "flights" / "wheat").iterdir())[:4]:
        shutil.copy(photo, photos)
    (row,) = run(photos, tmp_path / "new.gpkg", crop="大麦").fields
    assert row["unverified"] and 200 < row["spikes_m2_low"] < row["spikes_m2"] < row["spikes_m2_high"]

    assert [fault for page in PAGES for fault in faults_of(page, tmp_path / "new.gpkg")] == []
    assert "new_spike_density.csv" in [path.name for path in export(tmp_path / "new.gpkg", "csv", tmp_path)]
    older = shutil.copy(sample_store, tmp_path)
    assert run(photos, older, crop="barley").fields[0]["crop"] == "barley"

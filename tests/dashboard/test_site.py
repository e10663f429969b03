from pathlib import Path
from types import SimpleNamespace

import pytest

from fieldmap.dashboard.site import Site


@pytest.fixture
def drives(tmp_path, monkeypatch):
    """A farm's folder, a camera's card and a disk with no photos."""
    for folder in ("farm", "card/DCIM/100MEDIA", "card/MISC", "disk/private"):
        (tmp_path / folder).mkdir(parents=True)
    mounted = [SimpleNamespace(mountpoint=str(tmp_path / name)) for name in ("card", "disk", "unplugged")]
    monkeypatch.setattr("psutil.disk_partitions", lambda: mounted)
    monkeypatch.delenv("FIELDMAP_PASSWORD", raising=False)
    return tmp_path.resolve()


def test_a_card_can_be_opened_but_only_its_photos(drives):
    site = Site.of(drives / "farm" / "farm.gpkg").with_cards()
    assert site.folders == (drives / "card" / "DCIM", drives / "farm")
    assert site.contents(site.folders[0]) == ([drives / "card" / "DCIM" / "100MEDIA"], 0)
    assert not site.holds(drives / "card" / "MISC") and not site.holds(drives / "disk")


def test_a_shared_dashboard_shows_no_card(drives):
    assert Site.of(drives / "farm" / "farm.gpkg", password="long enough").with_cards().folders == (drives / "farm",)


def test_a_folder_that_is_refused_is_empty(drives, monkeypatch):
    def refuse(path):
        raise PermissionError

    monkeypatch.setattr(Path, "iterdir", refuse)
    assert Site.of(drives / "farm" / "farm.gpkg").contents(drives / "farm") == ([], 0)

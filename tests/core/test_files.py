from pathlib import Path

import pytest

from fieldmap.core.errors import FieldmapError
from fieldmap.core.files import WAITS_S, write_csv


@pytest.fixture
def held(monkeypatch, tmp_path):
    """An old file that another program holds, as on Windows, for so many tries."""

    def hold(tries):
        refusals, replace = iter(range(tries)), Path.replace

        def refuse(path, target):
            if next(refusals, None) is not None:
                raise PermissionError
            return replace(path, target)

        monkeypatch.setattr(Path, "replace", refuse)
        (tmp_path / "a.csv").write_bytes(b"old")
        return tmp_path / "a.csv"

    return hold


def test_a_file_that_is_held_for_a_moment_is_replaced(held):
    write_csv(path := held(len(WAITS_S)), ["new"], [])
    assert path.read_text("utf-8-sig") == "new\n"


def test_a_file_that_stays_open_is_kept_and_named(held):
    with pytest.raises(FieldmapError, match=r"a\.csv is locked"):
        write_csv(path := held(99), ["new"], [])
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == {path: b"old"}

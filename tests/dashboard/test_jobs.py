import os
import time

import pytest

from fieldmap.core.errors import FieldmapError
from fieldmap.dashboard import jobs


def finished(store):
    while (job := jobs.current(store)).state == "running":
        time.sleep(0.2)
    return job


def test_a_cancelled_run_leaves_the_store_as_it_was(store, card):
    before = store.read_bytes()
    jobs.start(store, jobs.Job(str(card), {"crop": "wheat"}))
    with pytest.raises(FieldmapError, match="Another survey"):
        jobs.start(store, jobs.Job(None))
    jobs.cancel(store)
    assert finished(store).state == "cancelled"
    jobs.dismiss(store)
    assert store.read_bytes() == before
    assert list(store.parent.iterdir()) == [store]


def test_a_failed_run_says_why(tmp_path):
    jobs.start(tmp_path / "farm.gpkg", jobs.Job(str(tmp_path), {"crop": "wheat"}))
    assert "holds no photos" in finished(tmp_path / "farm.gpkg").outcome


def test_a_run_that_was_killed_does_not_block_the_next(tmp_path):
    (tmp_path / "farm.gpkg.job").write_text('{"imagery": "card"}')
    os.utime(tmp_path / "farm.gpkg.job", (0, 0))
    assert jobs.current(tmp_path / "farm.gpkg").outcome == jobs.STOPPED

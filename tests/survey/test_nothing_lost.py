"""Whatever befalls a run, earlier results stay whole and the run can be carried on."""

import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import geopandas
import pytest
from typer.testing import CliRunner

from fieldmap.cli.main import app
from fieldmap.core.errors import FieldmapError
from fieldmap.store import opening
from fieldmap.store.opening import reading
from fieldmap.survey import observe

PHOTOS = 9
COUNTING, WRITING = "INTO done", "BEGIN IMMEDIATE"


def contents(path):
    """Every row, once the next reader has rolled back what a crash left."""
    with reading(path) as store:
        assert store.connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        tables = [name for (name,) in store.connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {table: store.connection.execute(f"SELECT * FROM {table}").fetchall() for table in tables}


def densities(path):
    """Each flight's map."""
    with reading(path) as store:
        flights = store.rows("flights")["flight"]
        return {flight: store.rows("ear_density", flight=flight)["ears_m2"] for flight in flights}


@contextmanager
def paused(farm, words, skip=0, flight="again", **options):
    arguments = [words, skip, "run", farm.photos, "--fields", farm.fields, "--crop", "wheat", "--cell", 0.5]
    command = [sys.executable, "-X", "utf8", "-m", "tests.survey.paused", *map(str, arguments)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    root = Path(__file__).parents[2]
    command += ["--out", farm.store, "--flight", flight]
    with subprocess.Popen(command, encoding="utf-8", cwd=root, **pipes, **options) as process:
        try:
            process.finished = 0
            while (line := process.stdout.readline()) != "paused\n":
                assert line, process.stderr.read()
                process.finished += line == "finished a photo\n"
            yield process
        finally:
            process.kill()


def fails(process):
    """Lets it go on, and gives its last words."""
    errors = process.communicate(timeout=120)[1]
    assert process.returncode and "Traceback" not in errors, errors
    return errors


@pytest.fixture
def carry_on(farm, surveyed, monkeypatch):
    """Runs the flight again, checks it against one that nothing befell, and gives how many photos it looked at."""
    look, (clean,) = observe.observe, densities(surveyed[0].store).values()

    def carry_on():
        looked = []
        monkeypatch.setattr(observe, "observe", lambda task: looked.append(task) or look(task))
        farm.run(flight="again")
        assert all(found == clean for found in densities(farm.store).values())
        assert not list(farm.store.parent.glob("*.resume*"))
        return len(looked)

    return carry_on


@pytest.mark.parametrize("seed", range(6))
def test_killed_at_a_random_moment(farm, carry_on, seed):
    rng, before = random.Random(seed), contents(farm.store)
    moment = [(COUNTING, rng.randrange(PHOTOS)), (WRITING, rng.randrange(100)), ("COMMIT", 0)][seed % 3]
    with paused(farm, *moment) as process:
        process.stdin.close()
        time.sleep(rng.uniform(0, 0.004))  # into a statement, or into the commit itself
        process.kill()
        finished = process.finished + process.stdout.read().count("finished a photo")
    after = contents(farm.store)
    if after == before:
        assert carry_on() <= PHOTOS - finished
    else:
        first, again = densities(farm.store).values()
        assert first == again


def test_a_first_run_that_was_killed_leaves_nothing_in_the_way(farm, carry_on):
    farm.store.unlink()
    with paused(farm, "COMMIT"):
        assert farm.store.stat().st_size
    assert not opening.exists(farm.store)
    assert carry_on() == 0


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such signal")
@pytest.mark.parametrize("moment", [(COUNTING, 4), (WRITING, 60)])
def test_ctrl_c(farm, carry_on, moment):
    before = farm.store.read_bytes()
    with paused(farm, *moment, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler)) as process:
        process.send_signal(signal.SIGINT)
        fails(process)
    assert farm.store.read_bytes() == before
    assert carry_on() == PHOTOS - process.finished


def test_ctrl_c_inside_the_spatial_index_is_still_ctrl_c(farm):
    def interrupted(blob):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), opening.writing(farm.store) as store:
        store.connection.create_function("ST_MinX", 1, interrupted)
        store.add("left_out", geometry=store.rows("fields")["geometry"][0])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit a running process's files")
@pytest.mark.parametrize("moment", [(COUNTING, 4), (WRITING, 0)])
def test_a_full_disk(farm, carry_on, moment):
    import resource

    before = contents(farm.store)
    with paused(farm, *moment) as process:
        room = farm.store.stat().st_size if moment[0] == WRITING else 1
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (room, room))
        assert "space" in fails(process)
    assert contents(farm.store) == before
    assert carry_on() == PHOTOS - process.finished


def test_a_card_pulled_out_while_counting(farm, carry_on):
    before, elsewhere = farm.store.read_bytes(), farm.photos.with_name("pocket")
    with paused(farm, COUNTING) as process:
        farm.photos.rename(elsewhere)
        assert "Plug the card back in" in fails(process)
    assert farm.store.read_bytes() == before
    elsewhere.rename(farm.photos)
    assert carry_on() < PHOTOS


@pytest.mark.parametrize("stage", ["Reading tags", "Measuring scale"])
def test_a_card_pulled_out_before_counting_is_not_taken_for_damaged_photos(farm, stage):
    def pull(now, done, total):
        if now == stage:
            shutil.rmtree(farm.photos, ignore_errors=True)

    before = farm.store.read_bytes()
    with pytest.raises(FieldmapError, match="Plug the card back in"):
        farm.run(progress=pull)
    assert farm.store.read_bytes() == before


def test_two_runs_on_one_store_both_land(farm, surveyed):
    other = type(farm)(shutil.copytree(farm.photos, farm.photos.with_name("101MEDIA")), farm.fields, farm.store)
    farm.store.unlink()
    with paused(other, WRITING, flight="second") as second, paused(farm, "COMMIT", flight="first") as first:
        second.stdin.close()  # it now waits for the first, which holds the lock
        with pytest.raises(FieldmapError, match=r"Another run is already adding"):
            farm.run()
        first.stdin.close()
        assert (first.wait(120), second.wait(120)) == (0, 0)
    (clean,) = densities(surveyed[0].store).values()
    assert densities(farm.store) == {"first": clean, "second": clean}
    assert len(contents(farm.store)["fields"]) == 1


@contextmanager
def open_elsewhere(path, script):
    """Another program, which has run the script and keeps its connection."""
    code = (
        "import sqlite3, sys; db = sqlite3.connect(sys.argv[1], isolation_level=None)\n"
        "for sql in sys.argv[2].split(';'): db.execute(sql).fetchall()\n"
        "print(flush=True); sys.stdin.read(); db.commit()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code, path, script], **pipes) as process:
        assert process.stdout.readline()
        yield process


@pytest.mark.parametrize("script", ["BEGIN; SELECT * FROM fields", "BEGIN; UPDATE layer_styles SET owner = 'Li'"])
def test_a_program_that_holds_a_lock_is_waited_for_and_then_named(farm, carry_on, monkeypatch, script):
    monkeypatch.setattr(opening, "WAIT_S", 0.2)
    with open_elsewhere(farm.store, script), pytest.raises(FieldmapError, match="in use by another"):
        farm.run(flight="again")
    styles = contents(farm.store)["layer_styles"]
    assert carry_on() == 0
    assert contents(farm.store)["layer_styles"] == styles
    assert ("Li" in styles[0]) == ("UPDATE" in script)


def test_a_store_that_qgis_holds_in_wal_mode(farm, carry_on, tmp_path):
    with open_elsewhere(farm.store, "PRAGMA journal_mode = WAL; UPDATE layer_styles SET owner = 'Li'") as qgis:
        assert carry_on() == PHOTOS
        copy = shutil.copyfile(farm.store, tmp_path / "on a stick.gpkg")
        qgis.kill()
    assert len(densities(copy)) == 2
    assert contents(copy) == contents(farm.store)
    assert "Li" in contents(copy)["layer_styles"][0]


@pytest.fixture(params=["newer", "foreign"])
def not_ours(request, farm):
    if request.param == "newer":
        with closing(sqlite3.connect(farm.store)) as connection, connection:
            connection.execute("UPDATE fieldmap SET value = '99' WHERE key = 'format_version'")
    else:
        farm.store.unlink()
        geopandas.read_file(farm.fields).to_file(farm.store, layer="fields")
    return farm


def test_no_command_changes_a_store_that_is_newer_or_not_ours(not_ours, tmp_path):
    store, photos, folder = not_ours.store, not_ours.photos, not_ours.store.parent
    (harvest := tmp_path / "harvest.csv").write_text("field,harvest_t,moisture\n东田 1,0.002,13", encoding="utf-8")
    before = store.read_bytes()
    for arguments in (
        ["run", photos, "--fields", not_ours.fields, "--crop", "wheat", "--out", store],
        ["run", photos, "--fields", store, "--crop", "wheat", "--out", store],
        ["demo", "--no-serve", "--out", store],
        ["calibrate", store, "--harvest", harvest],
        ["calibrate", store, "--undo", 1],
        ["labels", store, "--out", folder],
        ["replant", store, "--out", folder],
        ["export", store, "--format", "gpkg", "--out", folder],
        ["rollup", store, "--out", folder],
        ["inspect", photos, "--csv", store],
        ["count", "ears", photos / "DJI_0001.JPG", "--gsd", 1.7, "--csv", store],
    ):
        result = CliRunner().invoke(app, list(map(str, arguments)))
        assert isinstance(result.exception, FieldmapError) or arguments[0] == "rollup", (arguments, result.exception)
        assert store.read_bytes() == before, arguments

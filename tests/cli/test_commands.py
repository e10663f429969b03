"""The installed command, as a user types it."""

import subprocess
import sys

import cv2
import pandas as pd
import pytest

from fieldmap.simulate.wheat import WheatField
from tests.survey.conftest import farm, surveyed  # noqa: F401


def fieldmap(*arguments):
    command = [sys.executable, "-X", "utf8", "-m", "fieldmap", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


def test_help_imports_nothing_heavy():
    script = "import sys, fieldmap.cli.main; print({'numpy', 'shapely', 'pandas', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_run_calibrate_and_inspect(farm):  # noqa: F811
    done = fieldmap(
        "run", farm.photos, "--fields", farm.fields, "--crop", "wheat", "--out", farm.store, "--flight", "[b]"
    )
    assert done.returncode == 0
    assert "Flight '[b]': 9 of 9 images used" in done.stdout and "东田 1" in done.stdout
    assert "Counting wheat" in done.stderr

    (table := farm.store.with_name("harvest.csv")).write_text(
        "field,harvest (kg),moisture\n东田 1,2,13", encoding="utf-8"
    )
    assert "scaled to the harvested weight" in fieldmap("calibrate", farm.store, "--harvest", table).stdout

    (farm.photos / "=broken.jpg").write_bytes(b"")
    listing = farm.store.with_name("photos.csv")
    assert fieldmap("inspect", farm.photos, "--csv", listing).returncode == 0
    photos = pd.read_csv(listing, index_col="photo")
    assert photos.status.value_counts().to_dict() == {"used": 9, "skipped": 1}
    assert "damaged" in photos.reason["'=broken.jpg"]
    assert photos.gsd_mm.median() == pytest.approx(1.7, rel=0.03)


def test_a_failure_is_one_sentence_and_leaves_no_file(tmp_path):
    done = fieldmap("run", tmp_path, "--crop", "wheat", "--out", tmp_path / "farm.gpkg")
    assert (done.returncode, done.stdout) == (1, "")
    assert (
        done.stderr.strip()
        == f"Error: {tmp_path} holds no photos. Give the folder of JPEG files from the drone's card."
    )
    assert not list(tmp_path.iterdir())
    assert fieldmap("inspect", tmp_path).returncode == 0


def test_counting_loose_photos(tmp_path):
    wheat, counts, objects = WheatField(2), tmp_path / "counts.csv", tmp_path / "objects.csv"
    cv2.imencode(".png", wheat.orthophoto((0, 0, 0.8, 0.5), 0.8)[0])[1].tofile(tmp_path / "麦.png")
    (tmp_path / "broken.jpg").write_bytes(b"\xff\xd8")
    truth = len(wheat.ears((0, 0, 0.8, 0.5)))

    assert fieldmap("count", "ears", tmp_path, "--gsd", 0.8, "--csv", counts, "--objects", objects).returncode == 0
    broken, row = pd.read_csv(counts, index_col="image").sort_index().itertuples()
    assert "damaged" in broken.reason and pd.isna(broken.count)
    assert row.count == len(pd.read_csv(objects)) == pytest.approx(truth, rel=0.2)
    assert (row.area_m2, row.per_m2) == pytest.approx((0.4, row.count / 0.4), rel=0.01)

    fieldmap(
        "count", "ears", tmp_path / "麦.png", "--gsd", 0.8, "--min-score", 0.05, "--csv", counts, "--objects", objects
    )
    assert pd.read_csv(counts)["count"][0] == row.count < len(pd.read_csv(objects))

    fieldmap("count", "ears", tmp_path / "麦.png", "--csv", counts)
    assert pd.read_csv(counts)["count"][0] == pytest.approx(truth, rel=0.25)
    assert pd.read_csv(counts).area_m2.isna().all()

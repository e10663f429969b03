"""The wheel, away from the checkout, with no packages but those that it asks for."""

import os
import subprocess
import sys
import tomllib
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from fieldmap import crops
from fieldmap.store.opening import reading

ROOT = Path(__file__).parents[1]
HIDING = """
import sys
from importlib.machinery import PathFinder


class Hiding(PathFinder):
    @classmethod
    def find_spec(cls, name, *more):
        return None if name in {hidden!r} else super().find_spec(name, *more)


sys.meta_path[sys.meta_path.index(PathFinder)] = Hiding
"""
IMPORT_ALL = """
import importlib, pathlib, fieldmap

folder = pathlib.Path(fieldmap.__file__).parent
for path in folder.rglob("[!_]*.py"):
    parts = path.relative_to(folder).with_suffix("").parts
    if parts[0] != "training":
        importlib.import_module(".".join(["fieldmap", *parts]))
print(folder.parent.name)
"""


def plain_install():
    """The names of the packages that pip installs with fieldmap, when no extra is asked for."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    waiting, found = [(text, "") for text in project["dependencies"]], {("fieldmap", "")}
    while waiting:
        text, extra = waiting.pop()
        needed = Requirement(text)
        if not needed.marker or needed.marker.evaluate({"extra": extra}):
            new = {(canonicalize_name(needed.name), one) for one in ("", *needed.extras)} - found
            found |= new
            waiting += [(inner, one) for name, one in new for inner in metadata.requires(name) or ()]
    return {name for name, _ in found}


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path_factory.mktemp("dist")), versions=["standard"])
    folder = tmp_path_factory.mktemp("wheel") / "unpacked"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    allowed, owners = plain_install(), metadata.packages_distributions()
    hidden = {module for module, names in owners.items() if allowed.isdisjoint(map(canonicalize_name, names))}
    assert {"torch", "sklearn", "onnx", "distributed"}.intersection(owners) <= hidden
    (folder / "sitecustomize.py").write_text(HIDING.format(hidden=hidden), "utf-8")
    return folder


@pytest.fixture
def python(unpacked, tmp_path):
    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": str(unpacked), "PYTHONIOENCODING": "utf-8"}
        command = [sys.executable, *arguments]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8")

    return run


def test_it_holds_the_whole_package_and_the_samples(unpacked):
    def files(folder):
        return {path.relative_to(folder) for path in folder.rglob("*.*") if path.suffix != ".pyc"}

    samples = {name / path for name in map(Path, ("flights", "sample_fields")) for path in files(ROOT / name)}
    assert files(unpacked / "fieldmap") == files(ROOT / "fieldmap") | samples


def test_everything_but_training_can_be_imported(python):
    done = python("-c", IMPORT_ALL)
    assert done.stdout.strip() == "unpacked", done.stderr


def test_the_demo_maps_every_crop(python, tmp_path):
    done = python("-m", "fieldmap", "demo", "--no-serve", "--out", "示例 农场.gpkg")
    assert done.returncode == 0, done.stderr
    with reading(tmp_path / "示例 农场.gpkg") as store:
        rows = store.records("field_summary")
    assert {row["crop"] for row in rows} == set(crops.NAMES)
    assert all(row[crops.summary_themes_of(row["crop"])[0].column] is not None for row in rows)


def test_training_says_what_to_install(python):
    done = python("-m", "fieldmap", "train", "plants", "--out", "model")
    assert done.returncode == 1 and done.stderr.strip().endswith('pip install ".[train]"')

"""Runs the manual's `sh` and `python` blocks: each page's in order, in a folder with the samples and their farm."""

import shlex
import shutil

import pytest
from typer.testing import CliRunner

from fieldmap.cli.main import app
from fieldmap.dashboard.site import Site
from tests.docs.pages import PAGES, ROOT, blocks, shell_lines

TESTED_ELSEWHERE = ("README.zh-CN.md", "docs/adding-a-crop.md")


def examples(page):
    """The blocks that are run, and those that name the file that they show, such as `csv trial.csv`."""
    return [(label, text) for label, text in blocks(page) if label in (["sh"], ["python"]) or len(label) == 2]


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page) and page not in TESTED_ELSEWHERE])
def test_the_examples_run(page, sample_store, tmp_path, monkeypatch):
    for folder in ("flights", "sample_fields"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for name in ("farm.gpkg", "demo.gpkg"):
        shutil.copy(sample_store, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("fieldmap.dashboard.server.launch.serve", lambda store, data=(), **_: Site.of(store, data))
    names = {}
    for label, text in examples(page):
        if label == ["python"]:
            exec(compile(text, page, "exec"), names)
        elif label == ["sh"]:
            for line in shell_lines(text):
                program, *arguments = shlex.split(line, comments=True)
                assert program == "fieldmap", "other commands belong in a text block"
                result = CliRunner().invoke(app, arguments, catch_exceptions=False)
                assert result.exit_code == 0, f"{line}\n{result.output}"
        else:
            (tmp_path / label[1]).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / label[1]).write_text(text, "utf-8")

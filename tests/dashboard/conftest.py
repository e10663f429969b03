import shutil

import pytest
from playwright.sync_api import sync_playwright

from fieldmap.survey.demo import samples_folder
from tests.dashboard.browsing import Visitor, dashboard, launch


@pytest.fixture
def store(sample_store, tmp_path):
    return shutil.copy(sample_store, tmp_path / "farm.gpkg")


@pytest.fixture(scope="package")
def served(tmp_path_factory):
    """One dashboard for all journeys: its address and its store, which `farm` resets."""
    path = tmp_path_factory.mktemp("served") / "farm.gpkg"
    with dashboard(path) as url:
        yield url, path


@pytest.fixture
def farm(served, sample_store):
    return shutil.copy(sample_store, served[1])


@pytest.fixture(scope="package")
def card(served):
    """In the dashboard's data folder: the photos of the sample plot, and a broken one."""
    folder = served[1].parent / "card"
    folder.mkdir()
    for photo in sorted((samples_folder() / "flights" / "wheat").glob("*.JPG"))[:30]:
        shutil.copy(photo, folder)
    (folder / "broken.jpg").write_bytes(b"not a photo")
    return folder


@pytest.fixture
def sample_fields():
    return samples_folder() / "sample_fields" / "wheat.geojson"


@pytest.fixture(scope="module")
def chromium():
    """Not kept for longer: while Playwright runs, no other test can start an event loop."""
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def visit(chromium, request):
    """Opens a tab on a dashboard, by default the shared one. None may meet a script error or ask another host."""
    visitors = []

    def new_visitor(url=None, width=1400, locale="en-GB"):
        context = chromium.new_context(viewport={"width": width, "height": 1100}, locale=locale)
        visitors.append(Visitor(context, url or request.getfixturevalue("served")[0]))
        return visitors[-1]

    yield new_visitor
    for visitor in visitors:
        visitor.page.context.close()
    assert [fault for visitor in visitors for fault in visitor.errors + visitor.outside] == []

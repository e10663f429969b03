import pytest

from tests.export.farm import make_farm


@pytest.fixture(scope="session")
def farm(tmp_path_factory):
    """Shared: a test that changes the store must copy it."""
    return make_farm(tmp_path_factory.mktemp("farm") / "farm.gpkg")

import os
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", derandomize=True, max_examples=40, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of real photos and GIS files, which is not part of the repository."""
    folder = os.environ.get("FIELDMAP_DATA")
    if not folder:
        pytest.skip("FIELDMAP_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def sample_store(tmp_path_factory):
    """The demo's farm, made once for all workers. Copy it before changing it."""
    from fieldmap.survey.demo import demo

    own = tmp_path_factory.getbasetemp()
    path = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "samples.gpkg"
    with FileLock(path.with_suffix(".lock")):
        demo(path)  # it adds only what the store lacks
    return path

import os
from pathlib import Path

import pytest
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

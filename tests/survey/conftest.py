import shutil
from dataclasses import dataclass
from pathlib import Path

import geopandas
import pytest
import shapely

from fieldmap.imagery.lens import Lens
from fieldmap.simulate.drone import FARM, Drone, strips
from fieldmap.simulate.wheat import CANOPY_M, ThinPatch, WheatField
from fieldmap.survey.run import run

LENS = Lens(800, 600, 2000, 2000, 401, 298, (-0.12, 0.04, 0, 0, 0))
PLOT = shapely.box(0, 0, 2, 1.5) - shapely.box(1.2, 0.5, 1.6, 1)
WHEAT = WheatField(1, 480, patches=(ThinPatch(0.4, 0.7, 0.6, 0.7),))


def write_fields(path, areas, **columns):
    geopandas.GeoDataFrame(
        {"name": list(areas), **columns}, geometry=FARM.unproject(list(areas.values())), crs=4326
    ).to_file(path)
    return path


@dataclass(frozen=True)
class Farm:
    photos: Path
    fields: Path
    store: Path

    def run(self, **options):
        return run(
            **{"imagery": self.photos, "out": self.store, "fields": self.fields, "crop": "wheat", "cell_m": 0.5}
            | options
        )


def farm_in(folder):
    return Farm(folder / "存储卡/DCIM/100MEDIA", folder / "fields.geojson", folder / "farm.gpkg")


@pytest.fixture(scope="session")
def surveyed(tmp_path_factory):
    """A small wheat plot with a hole, flown with overlap and run once. Tests must not change it."""
    farm = farm_in(tmp_path_factory.mktemp("farm"))
    Drone(surface_m=CANOPY_M).fly(farm.photos, strips(PLOT, LENS, 3.4, 0.4), WHEAT.photograph)
    write_fields(farm.fields, {"东田 1": PLOT})
    return farm, farm.run(ear_mass=1.5)


@pytest.fixture
def farm(surveyed, tmp_path):
    """A copy that a test may change."""
    return farm_in(shutil.copytree(surveyed[0].store.parent, tmp_path / "copy"))

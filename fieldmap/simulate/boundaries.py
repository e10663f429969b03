"""The boundary files of simulated fields."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import geopandas
import shapely

from fieldmap.simulate.drone import FARM


def write_boundaries(path: Path, attributes: Sequence[Mapping[str, object]], areas: list[shapely.Geometry]) -> None:
    """As GeoJSON. The areas are in the farm's metres."""
    path.parent.mkdir(parents=True, exist_ok=True)
    table = geopandas.GeoDataFrame(attributes, geometry=FARM.unproject(areas), crs=4326)
    table.to_file(path, RFC7946="YES", COORDINATE_PRECISION=9)

"""One result's cells or points as arrays, kept so that panning and a change of layer read little."""

import functools
from dataclasses import dataclass

import numpy as np
import shapely

from fieldmap.core.arrays import Array, Points
from fieldmap.core.figures import Row
from fieldmap.dashboard.farm import Farm
from fieldmap.store import opening

KEPT = 1024
"""Arrays in the cache, each of one field."""


@dataclass(frozen=True)
class Features:
    """The rows of one layer for one flight over one field."""

    farm: Farm
    layer: str
    flight: str
    field_id: int

    @classmethod
    def of(cls, farm: Farm, layer: str, result: Row) -> "Features":
        return cls(farm, layer, result["flight"], result["field_id"])

    def column(self, name: str) -> Array:
        return _column(self, name)

    def lonlat(self) -> Points:
        """The middle of each row's geometry."""
        return _column(self, "geometry")

    def grid(self, cell_m: float) -> tuple[Array, Array]:
        """The row at each place of the field's grid (north, east), or -1; and the first place's east and north."""
        return _grid(self, cell_m)


@functools.lru_cache(maxsize=KEPT)
def _column(features: Features, name: str) -> Array:
    with opening.reading(features.farm.path) as store:
        values = store.rows(features.layer, [name], flight=features.flight, field_id=features.field_id)[name]
    if name == "geometry":
        return shapely.bounds(values).reshape(-1, 2, 2).mean(axis=1)
    return np.array(values, object if any(isinstance(value, str) for value in values) else float)


@functools.lru_cache(maxsize=KEPT)
def _grid(features: Features, cell_m: float) -> tuple[Array, Array]:
    frame = features.farm.field(features.field_id).frame
    places = np.floor(frame.xy(features.lonlat()) / cell_m).astype(int)
    first = places.min(axis=0)
    rows = np.full(np.ptp(places, axis=0)[::-1] + 1, -1, np.int32)
    rows[tuple((places - first).T[::-1])] = np.arange(len(places))
    return rows, first

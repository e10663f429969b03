"""One result's cells or points as arrays, kept so that panning and a change of layer read little."""

import functools
import threading
from dataclasses import dataclass

import numpy as np
import shapely

from fieldmap.core.arrays import Array, Points
from fieldmap.core.figures import Row
from fieldmap.core.layers import Theme
from fieldmap.core.themes import classify
from fieldmap.dashboard.farm import Farm
from fieldmap.store import opening

KEPT = 512
"""Arrays in each cache, each of one field."""
_one_reader = threading.RLock()
"""A browser asks for six tiles at once, and each would read the same field."""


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

    def classes(self, theme: Theme) -> Array:
        """Each row's place in the theme's legend."""
        with _one_reader:
            return _classes(self, theme)

    def lonlat(self) -> Points:
        """The middle of each row's geometry."""
        with _one_reader:
            return _lonlat(self)

    def grid(self, cell_m: float) -> tuple[Array, Array]:
        """The row at each place of the field's grid (north, east), or -1; and the first place's east and north."""
        with _one_reader:
            return _grid(self, cell_m)

    def read(self, column: str) -> Array:
        with opening.reading(self.farm.path) as store:
            return store.rows(self.layer, [column], flight=self.flight, field_id=self.field_id)[column]


@functools.lru_cache(maxsize=KEPT)
def _classes(features: Features, theme: Theme) -> Array:
    return classify(theme, features.read(theme.column)).astype(np.int8)


@functools.lru_cache(maxsize=KEPT)
def _lonlat(features: Features) -> Points:
    return shapely.bounds(features.read("geometry")).reshape(-1, 2, 2).mean(axis=1)


@functools.lru_cache(maxsize=KEPT)
def _grid(features: Features, cell_m: float) -> tuple[Array, Array]:
    frame = features.farm.field(features.field_id).frame
    places = np.floor(frame.xy(features.lonlat()) / cell_m).astype(int)
    first = places.min(axis=0)
    rows = np.full(np.ptp(places, axis=0)[::-1] + 1, -1, np.float32)  # OpenCV warps no wide integers
    rows[tuple((places - first).T[::-1])] = np.arange(len(places))
    return rows, first

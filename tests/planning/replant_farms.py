"""Rice stores filled from simulated gaps, with no photos. The replanting tests and benchmark share them."""

import datetime
import json
from dataclasses import dataclass

import numpy as np
import shapely
from affine import Affine
from scipy import ndimage

from fieldmap import crops
from fieldmap.crops.rice import layers
from fieldmap.fields.field import Field
from fieldmap.fields.grid import Grid, default_cell_m
from fieldmap.imagery.frame import Frame, move, move_shape
from fieldmap.store.fields import put_fields
from fieldmap.store.flights import remove_flight
from fieldmap.store.opening import writing
from fieldmap.store.tables import FLIGHT_FIELDS, summary_layer

FARM = Frame(118.5, 32.4)
ROW_M, HILL_M = 0.3, 0.16
CARD = json.dumps({"errors": {"coarse_miss_sd": 0.015, "relative_sd": 0.19}})
FLOWN = datetime.date(2026, 6, 10)


@dataclass
class Stand:
    """A rectangular paddy. Row 0 is the left one, looking along the bearing from the paddy's origin."""

    name: str
    missing: np.ndarray
    origin: tuple[float, float] = (0, 0)
    bearing_deg: float = 0
    transplanted: datetime.date | None = FLOWN - datetime.timedelta(2)
    floating: np.ndarray | None = None

    def lonlat(self, row, hill):
        return FARM.lonlat(move(np.column_stack([(row + 0.5) * ROW_M, (hill + 0.5) * HILL_M]), self.placing))

    @property
    def placing(self):
        return Affine.translation(*self.origin) @ Affine.rotation(-self.bearing_deg)

    @property
    def boundary(self):
        return FARM.unproject(
            move_shape(shapely.box(0, 0, *np.multiply(self.missing.shape, (ROW_M, HILL_M))), self.placing)
        )


def gaps(*boxes, shape=(100, 250)):
    """A paddy of 30 by 40 m whose only gaps are in these rows and hills."""
    missing = np.zeros(shape, bool)
    for box in boxes:
        missing[box] = True
    return missing


def spoiled(rng, shape):
    """Single gaps and short runs everywhere; blocked planting arms, drowned hollows and washouts here and there."""
    hectares, care = np.prod(shape) * ROW_M * HILL_M / 1e4, rng.lognormal(-0.2, 0.6)
    missing = rng.random(shape) < 0.025
    for count, shortest, longest in ((0.002 * missing.size, 2, 7), (25 * hectares, 15, 150)):
        for row, hill in rng.integers(shape, size=(rng.poisson(care * count), 2)):
            missing[row, hill : hill + rng.integers(shortest, longest)] = True
    x, y = (np.arange(count) * step for count, step in zip(shape, (ROW_M, HILL_M), strict=True))
    for _ in range(rng.poisson(14 * hectares * care)):
        wide, long = rng.lognormal(0.4, 0.55) * rng.uniform(0.7, 1.4, 2)
        depth = np.exp(-((((x[:, None] - rng.choice(x)) / wide) ** 2 + ((y - rng.choice(y)) / long) ** 2) ** 2))
        missing |= rng.random(shape) < rng.uniform(0.25, 0.95) * depth
    return missing


def random_farm(seed, paddies, shape=(167, 625)):
    """Paddies of half a hectare in blocks of six, scattered over 1.5 km and transplanted over five days."""
    rng, stands = np.random.default_rng(seed), []
    sites = 375 * np.transpose(np.divmod(rng.permutation(16), 4))
    for number in range(paddies):
        if number % 6 == 0:
            bearing_deg, age = rng.uniform(0, 180), int(rng.integers(1, 6))
        step = np.multiply(divmod(number % 6, 2), np.multiply(shape, (ROW_M, HILL_M)) + 1) - (75, 100)
        origin = sites[number // 6] + move(step[None], Affine.rotation(-bearing_deg))[0]
        stand = Stand(f"Paddy {number + 1}", spoiled(rng, shape), origin, bearing_deg, FLOWN - datetime.timedelta(age))
        stand.floating = ~stand.missing & (rng.random(shape) < 0.01)
        stands.append(stand)
    return stands


def fill_store(path, stands, flight="June", date=FLOWN, seen=None):
    """As a run would. `seen` takes rows and hills, and says which were photographed; the rest get smoothed rates."""
    with writing(path) as store:
        summary = summary_layer(crops.summary_of("rice"))
        store.ensure(summary, *layers.LAYERS)
        remove_flight(store, flight)
        fields = put_fields(store, [Field(stand.name, stand.boundary) for stand in stands])
        for stand, stored in zip(stands, fields, strict=True):
            key = {"flight": flight, "field": stand.name, "field_id": stored.id}
            shown = np.ones(stand.missing.shape, bool) if seen is None else seen(*np.indices(stand.missing.shape))
            for state, where in (("missing", stand.missing), ("floating", stand.floating)):
                if where is not None and (where & shown).any():
                    points = shapely.points(stand.lonlat(*np.nonzero(where & shown)))
                    store.insert("hills", {"geometry": points}, state=state, row_bearing_deg=stand.bearing_deg, **key)
            area = stored.frame.project(stand.boundary)
            grid = Grid(area, default_cell_m(area.area))
            store.insert("transplant_quality", _cells(stand, grid, stored.frame, shown), **key)
            store.add(FLIGHT_FIELDS.name, flight=flight, field_id=stored.id, cell_m=grid.cell_m, card=CARD)
            figures = {"area_m2": area.area, "observed_m2": area.area * shown.mean(), "unverified": False}
            figures |= {"row_spacing_m": ROW_M, "hill_spacing_m": HILL_M, "row_bearing_deg": stand.bearing_deg}
            dates = {"date": str(date), "transplanted": stand.transplanted and str(stand.transplanted)}
            store.add(
                summary.name, geometry=stand.boundary, crop="rice", season=str(date.year), **key, **figures, **dates
            )
    return path


def _cells(stand, grid, frame, shown):
    places = move(FARM.xy(frame.lonlat(grid.centres)), ~stand.placing) / (ROW_M, HILL_M)
    at = tuple(places.astype(int).clip(0, np.subtract(shown.shape, 1)).T)
    cell = np.round(grid.cell_m / np.array([ROW_M, HILL_M])).astype(int)
    share = ndimage.uniform_filter(shown.astype(np.float32), cell)[at].round(3)
    reach = cell if shown.all() else 3 * cell
    missing, weight = (ndimage.uniform_filter(a.astype(np.float32), reach)[at] for a in (stand.missing & shown, shown))
    positions = np.where(share > 0, (share * grid.areas_m2 / ROW_M / HILL_M).round(), np.nan)
    rows = {"geometry": frame.unproject(grid.cells), "positions": positions, "observed_m2": share * grid.areas_m2}
    rows |= {"miss_pct": 100 * missing.astype(float) / np.maximum(weight, 1e-3), "measured": share > 0}
    return rows | {"miss_pct_low": rows["miss_pct"] / 2, "miss_pct_high": np.minimum(2 * rows["miss_pct"], 100)}

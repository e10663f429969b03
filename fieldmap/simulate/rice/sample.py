"""The sample rice flight: two paddies photographed whole from high up, and in spots from low down."""

import datetime
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from fieldmap.core.arrays import Array, Points
from fieldmap.crops.rice.layers import DAMAGED, FLOATING, MISSING
from fieldmap.crops.rice.rates import RATES
from fieldmap.imagery.view import Attitude, View
from fieldmap.simulate.boundaries import write_boundaries
from fieldmap.simulate.drone import LENS, Drone, strips
from fieldmap.simulate.rice.conditions import Conditions
from fieldmap.simulate.rice.paddy import Paddy
from fieldmap.simulate.rice.stand import Stand, Transplanter

FLOWN, TRANSPLANTED = datetime.datetime(2026, 6, 14, 9, 30), datetime.date(2026, 6, 12)
HIGH_M, LOW_M = 10.5, 3.5
GOOD, POOR = shapely.box(8, 4, 21, 28), shapely.box(21.8, 4, 39, 28)
NAMES = ("West paddy (simulated)", "East paddy (simulated)")
LOW_SPOTS = ((11.5, 9), (17, 13), (12, 19), (17.5, 24), (25, 8), (34, 10), (30, 15.5), (26, 21), (35, 23))
CONDITIONS = Conditions(roughness=0.25, algae=0.15, straw=0.08, footprints=0.1, width_m=0.0045, seedlings=4.5)


def sample_stand() -> Stand:
    """One paddy was planted well. The other has a wet corner, a tray that fed badly and a patch that was skipped."""
    rng = np.random.default_rng(4)
    good = _planted(GOOD, Transplanter(0.30, 0.16, missing=0.015, runs=0.001, floating=0.008, damaged=0.012), rng)
    poor = _planted(POOR, Transplanter(0.30, 0.17, missing=0.03, runs=0.004, floating=0.015, damaged=0.025), rng)
    good = good.spoil(0.55 * _near(good.xy, (17.5, 8), 1.3), MISSING, rng)
    poor = poor.spoil(0.3 * _near(poor.xy, (35, 22.5), 3.2), FLOATING, rng)
    poor = poor.spoil(0.45 * _near(poor.xy, (35.5, 23), 2.8), MISSING, rng)
    poor = poor.spoil(0.6 * (abs(poor.xy[:, 0] - 27.6) < 0.35) * (abs(poor.xy[:, 1] - 15) < 7), MISSING, rng)
    poor = poor.spoil(shapely.contains_xy(shapely.box(31, 7.5, 32.8, 10.6), poor.xy), MISSING, rng)
    return good + poor.spoil(0.12 * _near(poor.xy, (25, 8), 2.5), DAMAGED, rng)


def write_sample(flights: Path, fields: Path) -> None:
    """Write the photos to `flights`/rice, and the boundaries with their true rates to `fields`/rice.geojson."""
    stand, both = sample_stand(), shapely.envelope(GOOD | POOR)
    rows = [
        {"name": name, "crop": "rice", "transplanted": TRANSPLANTED.isoformat()} | _true_rates(stand.within(paddy))
        for name, paddy in zip(NAMES, (GOOD, POOR), strict=True)
    ]
    write_boundaries(fields / "rice.geojson", rows, [GOOD, POOR])

    sides = [
        shapely.LineString(side) for paddy in (GOOD, POOR) for side in _sides(paddy.buffer(0.4, join_style="mitre"))
    ]
    bunds = tuple(side.buffer(0.33, cap_style="square") for side in sides)
    paddy = Paddy(stand, both.buffer(4), CONDITIONS, bunds)
    low = [View(LENS, Attitude(3.0 * number, -90), *spot, LOW_M) for number, spot in enumerate(LOW_SPOTS)]
    Drone(start=FLOWN, quality=72).fly(flights / "rice", strips(both, LENS, HIGH_M, 0.2) + low, paddy.photograph)


def _planted(paddy: shapely.Polygon, machine: Transplanter, rng: np.random.Generator) -> Stand:
    """Rows run north, with a headland of six rows across each end."""
    west, south, east, north = paddy.buffer(-0.1).bounds
    across = replace(machine, bearing_deg=90, sway_m=0.03)
    return (
        machine.plant(shapely.box(west, south + 1.95, east, north - 1.95), rng)
        + across.plant(shapely.box(west, south, east, south + 1.8), rng)
        + across.plant(shapely.box(west, north - 1.8, east, north), rng)
    )


def _near(xy: Points, centre: tuple[float, float], radius_m: float) -> Array:
    return np.exp(-((np.linalg.norm(xy - centre, axis=1) / radius_m) ** 2))


def _sides(polygon: shapely.Polygon) -> list[Points]:
    corners = shapely.get_coordinates(polygon)
    return [corners[first : first + 2] for first in range(len(corners) - 1)]


def _true_rates(stand: Stand) -> dict[str, float]:
    return {f"true_{name}_pct": round(100 * float(np.mean(stand.state == state)), 2) for name, state in RATES.items()}

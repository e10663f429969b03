"""The sample maize flight: a young stand with a dry patch, its boundary and its weather."""

import datetime
from pathlib import Path

import cv2
import numpy as np
import shapely
from affine import Affine

from fieldmap.core.arrays import Array, Pixels, Points
from fieldmap.core.files import write_csv
from fieldmap.crops.maize.thermal import Response
from fieldmap.imagery.decode import resample
from fieldmap.imagery.lens import Lens
from fieldmap.imagery.view import View
from fieldmap.simulate.boundaries import write_boundaries
from fieldmap.simulate.drone import Drone, photograph, strips
from fieldmap.simulate.maize.conditions import Conditions
from fieldmap.simulate.maize.stand import Stand, sow
from fieldmap.simulate.maize.top import ground, look_down

FIELD = shapely.Polygon([(12, -24), (32, -24), (31, -10), (12, -10.5)])
SOWN, FLOWN = datetime.date(2026, 6, 19), datetime.datetime(2026, 7, 5, 10)
DRY_CENTRE, DRY_RADII_M, DRY_LAG = np.array([25.5, -18.5]), np.array([5.5, 4.0]), 2.6
LENS = Lens(2400, 1600, 2600, 2598, 1203, 795, (-0.04, 0.01, 0.0002, -0.0001, 0))
DISTANCE_M, DRAWN_MM = 9.6, 2.5


def true_lag(points: Points) -> Array:
    """Leaf tips that the dry patch has cost the plants there."""
    return DRY_LAG * np.exp(-((((points - DRY_CENTRE) / DRY_RADII_M) ** 2).sum(1) ** 1.5))


def weather() -> list[tuple[datetime.date, float, float]]:
    """Date, lowest and highest temperature, for June and July."""
    rng = np.random.default_rng(0)
    means = 25.5 + np.linspace(0, 2.5, 61) + np.convolve(rng.normal(0, 0.9, 64), np.ones(4) / 2, "valid")
    swings = rng.uniform(3.5, 5.5, 61)
    return [
        (datetime.date(2026, 6, 1) + datetime.timedelta(day), round(mean - swing, 1), round(mean + swing, 1))
        for day, (mean, swing) in enumerate(zip(means.tolist(), swings.tolist(), strict=True))
    ]


def sample_stand() -> Stand:
    response = Response()
    warmth = sum(
        (low + high) / 2 - response.base_temperature for date, low, high in weather() if SOWN <= date < FLOWN.date()
    )
    conditions = Conditions(stage=response.leaf_stage(warmth)[0], heading_deg=88, breadth=1.15, roughness=0.35)
    return sow(FIELD.buffer(4).bounds, conditions, np.random.default_rng(0), true_lag)


def fly_over(stand: Stand, area: shapely.Geometry, folder: Path, drone: Drone, overlap: float = 0.15) -> list[Path]:
    """Photograph a stand, with its soil as the surface that the camera's distance is measured to."""
    west, south, east, north = area.buffer(5).bounds
    step = DRAWN_MM / 1000
    transform = Affine(step, 0, west, 0, -step, north)
    shape = (round((north - south) / step / 2), round((east - west) / step / 2))
    earth = resample(ground(transform @ Affine.scale(2), shape, stand.conditions, np.random.default_rng(1)), 2)

    def shoot(view: View) -> Pixels:
        corners = (np.reshape(view.footprint().bounds, (2, 2)) - [west, north]) / [step, -step]
        (left, bottom), (right, top) = (corners + np.array([[-20, 20], [20, -20]])).clip(0).astype(int).tolist()
        window = transform @ Affine.translation(left, top)
        drawn = look_down(stand, earth[top:bottom, left:right], window, np.array([*view.nadir, view.distance_m]))
        return photograph(view, cv2.GaussianBlur(drawn.image, (0, 0), 0.7), window)

    return drone.fly(folder, strips(area, LENS, DISTANCE_M, overlap), shoot)


def write_sample(flights: Path, fields: Path) -> None:
    """Write the photos to `flights`/maize, and maize.geojson and maize-weather.csv to `fields`."""
    fly_over(sample_stand(), FIELD, flights / "maize", Drone(start=FLOWN, quality=48), overlap=0.3)
    write_csv(
        fields / "maize-weather.csv", ["date", "tmin", "tmax", "source"], [(*day, "simulated") for day in weather()]
    )
    season = {"name": "Maize (simulated)", "crop": "maize", "sown": f"{SOWN}", "weather": "maize-weather.csv"}
    write_boundaries(fields / "maize.geojson", [season], [FIELD])

"""Surveys with sampling frames, simulated as observations, to test that their intervals cover the truth."""

import numpy as np
import shapely

from fieldmap.core.arrays import Array
from fieldmap.crops.base import FieldSurvey, Sighting
from fieldmap.crops.wheat.derive import derive
from fieldmap.fields.grid import Grid, default_cell_m
from fieldmap.models.model import find_model
from fieldmap.simulate.drone import FARM
from fieldmap.simulate.surveys import variation
from fieldmap.simulate.wheat.frames import GPS_SD_M


def coverage(surveys: int, frames: int, *, clustered: bool = False, shared_errors: bool = True, seed: int = 0) -> float:
    """The share of surveys with 1 m frames whose 95% interval holds the field's true ear density.

    `clustered` keeps the frames to a ninth of the field. Without `shared_errors` the model and the scale are right on
    average and are known to be, which leaves the sampling error to be tested alone.
    """
    rng, card, held = np.random.default_rng([seed, frames]), find_model("ears").card, []
    errors = card["errors"] if shared_errors else card["errors"] | {"new_site_sd": 0}
    scale_sd = 0.02 * shared_errors
    for _ in range(surveys):
        size_m = rng.uniform(40, 200, 2)
        area = shapely.box(0, 0, *size_m)
        waves, mean, spread = variation(area, rng), rng.uniform(300, 650), rng.uniform(0.05, 0.25)
        places = rng.uniform(1, size_m / (3 if clustered else 1) - 1, (frames, 2))
        density = mean * (1 + spread * waves(np.vstack([places, rng.random((4000, 2)) * size_m]))).clip(0.05)
        ears = rng.poisson(density[:frames]) * np.exp(rng.normal(0, np.hypot(errors["new_site_sd"], 2 * scale_sd)))
        counts = rng.normal(ears, np.sqrt(errors["variance_per_ear"] * ears)).round().clip(0).astype(int)
        tagged = (places + rng.normal(0, GPS_SD_M, places.shape)).clip(1, size_m - 1)
        sightings = [_sighting(place, count, scale_sd) for place, count in zip(tagged, counts, strict=True)]
        grid = Grid(area, 2 * default_cell_m(area.area))
        summary = derive(FieldSurvey("", None, FARM, grid, sightings, {}, card | {"errors": errors}, frame_m=1)).summary
        held.append(summary["ears_m2_low"] <= density[frames:].mean() <= summary["ears_m2_high"])
    return float(np.mean(held))


def _sighting(place: Array, ears: int, scale_sd: float) -> Sighting:
    return Sighting(shapely.box(*place - 0.5, *place + 0.5), 0, 1, scale_sd, {"xy": np.tile(place, (ears, 1))}.copy)

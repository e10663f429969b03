"""A maize survey as the plant finder might have recorded it."""

import datetime

import numpy as np
import shapely

from fieldmap.core.arrays import Array, Points
from fieldmap.crops.base import FieldSurvey, Sighting
from fieldmap.crops.maize.expected import HIDDEN_SD
from fieldmap.crops.maize.flight import model_errors
from fieldmap.crops.maize.thermal import Response
from fieldmap.fields.grid import Grid
from fieldmap.simulate.drone import FARM
from fieldmap.simulate.surveys import Setup, Trial, lay_out, variation

PHOTO_M = (6.0, 4.0)
SOWN, CELSIUS = datetime.date(2026, 6, 15), 25


def observe(setup: Setup, rng: np.random.Generator) -> Trial:
    area, shares = lay_out(setup.sparse, PHOTO_M, rng)
    days, curve = int(rng.integers(12, 19)), setup.card["visible_by_stage"]
    response = Response()
    stage = response.leaf_stage(days * (CELSIUS - response.base_temperature))
    watered = np.interp(rng.normal(*stage), curve["stage"], curve["leaves"])
    watered += rng.normal(0, HIDDEN_SD)
    thinning, drying = variation(area, rng), variation(area, rng)
    mean_m2, spread, lag, patchiness = rng.uniform([5, 0.03, 0, 0.1], [9, 0.15, 1, 0.5])

    def density(points: Points) -> Array:
        return mean_m2 * (1 + spread * thinning(points)).clip(0.05)

    def leaves_at(points: Points) -> Array:
        return (watered - lag + patchiness * drying(points)).clip(1.5)

    (leaves_sd, stand_sd), slips = model_errors(setup.card), setup.card["errors"]["variance_per_plant"]
    found, miscount = np.exp(rng.normal(0, stand_sd)), rng.normal(0, leaves_sd)
    if setup.bias is not None:
        found, miscount = 1 + setup.bias, setup.bias * watered
    scale_sd = rng.uniform(0.005, 0.03)
    stretch = np.exp(2 * rng.normal(0, scale_sd))

    sightings, places, values = [], [], []
    for share in shares:
        middle = np.reshape(share.bounds, (2, 2)).mean(0)
        sown = round(density(rng.uniform(-0.5, 0.5, (50, 2)) * PHOTO_M + middle).mean() * share.area * stretch)
        false = rng.poisson(sown * (max(found - 1, 0) + slips / 2))
        points = rng.uniform(-0.5, 0.5, (sown + false, 2)) * PHOTO_M + middle
        leaves = rng.normal(leaves_at(points), 0.55).round().clip(1)
        marked = np.append(rng.random(sown) > max(1 - found, 0) + slips / 2, np.ones(false, bool))
        counted = rng.normal(leaves + miscount, 0.5)
        arrays = {"xy": points[marked], "leaves": counted[marked], "closed_xy": np.zeros((0, 2))}
        sightings.append(Sighting(share, 0, 3, scale_sd, arrays.copy))
        places.append(points[:sown])
        values.append(leaves[:sown].astype(int))

    visible, seen = np.concatenate(values), shapely.union_all(shares)
    probes = rng.random((4000, 2)) * area.bounds[2:]
    probes = probes[~shapely.contains_xy(seen, *probes.T)]
    unseen = density(probes) * (area.area - seen.area) / max(len(probes), 1)
    plants = len(visible) / stretch + unseen.sum()
    true_leaves = (visible.sum() / stretch + unseen @ leaves_at(probes)) / plants
    settings = {"sown": f"{SOWN}", "weather": {"first": f"{SOWN}", "celsius": [[CELSIUS] * 2] * days}}
    grid = Grid(area, 10 if setup.sparse else 2)
    survey = FieldSurvey("", SOWN + datetime.timedelta(days), FARM, grid, sightings, settings, setup.card)
    truth = {"plants_m2": plants / area.area, "leaves": true_leaves, "leaf_lag": watered - true_leaves}
    return Trial(survey, truth, np.vstack(places), visible)

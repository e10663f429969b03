"""A wheat survey as the detector might have recorded it."""

import numpy as np
import shapely

from fieldmap.core.arrays import Array, Points
from fieldmap.core.units import T_HA_PER_G_M2
from fieldmap.crops.base import FieldSurvey, Sighting
from fieldmap.crops.wheat.mass import ear_mass
from fieldmap.fields.grid import Grid
from fieldmap.simulate.drone import FARM
from fieldmap.simulate.surveys import Setup, Trial, lay_out, variation

TILE_M = 0.3
"""The size of the photos that the detector's chance errors were measured on."""


def observe(setup: Setup, rng: np.random.Generator) -> Trial:
    area, shares = lay_out(setup.sparse, (6 * TILE_M, 4 * TILE_M), rng)
    waves, mean, spread = variation(area, rng), rng.uniform(300, 650), rng.uniform(0.05, 0.25)
    errors, scale_sd = setup.card["errors"], rng.uniform(0.01, 0.05)
    found = np.exp(rng.normal(0, errors["new_site_sd"])) if setup.bias is None else 1 + setup.bias
    stretch = np.exp(2 * rng.normal(0, scale_sd))

    def density(points: Points) -> Array:
        return mean * (1 + spread * waves(points)).clip(0.05)

    sightings, visible = [], []
    for share in shares:
        tiles = np.indices((6, 4)).reshape(2, -1).T * TILE_M + share.bounds[:2]
        ears = rng.poisson(density(tiles + TILE_M / 2) * TILE_M**2 * stretch)
        counted = rng.normal(found * ears, np.sqrt(errors["variance_per_ear"] * ears)).round().clip(0).astype(int)
        places = tiles[:, None] + TILE_M * rng.random((len(tiles), max(*ears, *counted), 2))
        order = np.arange(places.shape[1])
        visible.append(places[order < ears[:, None]])
        sightings.append(Sighting(share, 0, 1.2, scale_sd, {"xy": places[order < counted[:, None]]}.copy))

    points, seen = np.vstack(visible), shapely.union_all(shares)
    probes = rng.random((4000, 2)) * area.bounds[2:]
    unseen = density(probes)[~shapely.contains_xy(seen, *probes.T)]
    true_m2 = (len(points) / stretch + (area.area - seen.area) * (unseen.mean() if len(unseen) else 0)) / area.area
    settings = {"ear_mass": 1.3} if rng.random() < 0.5 else {}
    mass = ear_mass(settings)
    true_g = mass.grams * np.exp(rng.normal(0, mass.relative_sd))
    survey = FieldSurvey("", None, FARM, Grid(area, 2), sightings, settings, setup.card)
    truth = {"ears_m2": true_m2, "yield_t_ha": true_m2 * true_g * T_HA_PER_G_M2}
    return Trial(survey, truth, points, np.zeros(len(points), int))

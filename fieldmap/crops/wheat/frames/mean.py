"""A field's ear density from sampling frames: their plain mean, and a map that agrees with it."""

import math
from dataclasses import replace

import numpy as np
import shapely

from fieldmap.core.arrays import Array
from fieldmap.crops.base import FieldSurvey
from fieldmap.crops.wheat.ground import ratio_of_sums
from fieldmap.fields.coverage import represents
from fieldmap.stats.surface import Surface, Tally

FEWEST_FRAMES = 5
FEW = "The figures rest on fewer than five frames. Photograph more, spread over the field."
CLUSTERED = "The frames keep to one part of the field, and the rest is taken to be alike. Spread them over all of it."


def frame_tally(survey: FieldSurvey) -> Tally:
    """Each frame goes whole to one cell, since its place is only known to metres."""
    shares = [sighting.share for sighting in survey.sightings]
    cells = survey.grid.locate(shapely.get_coordinates(shapely.point_on_surface(shares)))
    ears = np.array([sighting.holds(sighting.load()["xy"]).sum() for sighting in survey.sightings], float)
    areas_m2 = shapely.area(shares)
    return Tally(np.arange(len(shares)), cells, areas_m2, ears, areas_m2)


def around_mean(surface: Surface, tally: Tally, cells_m2: Array, usual_variation: float) -> Surface:
    """Cells that hold a frame show its density. The rest are scaled until the map averages the frames' mean.

    The error is that of a random sample, or more where the surface says that the frames are unevenly spread.
    """
    mean, relative_sd = ratio_of_sums(tally.total, tally.weight, usual_variation) if tally.total.any() else (0, 0)
    mean_sd = max(mean * relative_sd, math.hypot(surface.mean_sd, surface.mean - mean))
    measured = surface.observed_m2 > 0
    own = surface.total / np.where(measured, surface.observed_m2, 1)
    wanted, between = mean * cells_m2.sum() - own @ cells_m2, (surface.value * cells_m2)[~measured].sum()
    value = np.where(measured, own, surface.value * (max(wanted, 0) / between if between else 1))
    sd = np.hypot(surface.sd, value - surface.value)
    return replace(surface, measured=measured, value=value, sd=sd, mean=mean, mean_sd=mean_sd)


def sampling_note(survey: FieldSurvey) -> str | None:
    if len(survey.sightings) < FEWEST_FRAMES:
        return FEW
    # As squares of a metre or more, so that only their spread is judged.
    return None if represents(survey.grid, [one.share.buffer(0.5) for one in survey.sightings]) else CLUSTERED

"""Surveys simulated as observations rather than pixels, to test that intervals cover the truth.

Each crop has an `observed.py` in its folder here, with `observe(setup, rng) -> Trial`.
"""

import importlib
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import shapely

from fieldmap.core.arrays import Array, Points
from fieldmap.crops import get_crop
from fieldmap.crops.base import FieldSurvey
from fieldmap.crops.review import Check, corrections
from fieldmap.models.model import find_model
from fieldmap.survey.sampling import draw

CHECKS = 30
BIAS = 0.2


@dataclass(frozen=True)
class Setup:
    sparse: bool
    card: Mapping[str, Any]
    bias: float | None
    """The model's relative bias. With None, it is drawn from the errors on the card."""


@dataclass(frozen=True)
class Trial:
    survey: FieldSurvey
    truth: dict[str, float]
    """By the summary's column."""
    points: Points
    values: Array
    """The marks that a careful user would make on the photographed ground."""


def lay_out(
    sparse: bool, photo_m: tuple[float, float], rng: np.random.Generator
) -> tuple[shapely.Geometry, Sequence[shapely.Geometry]]:
    """A field and its photos' shares: a dozen that cover it, or 6 to 30 spread over a far larger one."""
    columns, rows = (int(rng.integers(3, 7)), int(rng.integers(2, 6))) if sparse else (4, 3)
    step = np.array(photo_m) * (rng.uniform(3, 8) if sparse else 1)
    corners = np.indices((columns, rows)).reshape(2, -1).T * step
    corners += rng.random(corners.shape) * (step - photo_m)
    return shapely.box(0, 0, *(step * [columns, rows])), list(shapely.box(*corners.T, *(corners + photo_m).T))


def variation(area: shapely.Geometry, rng: np.random.Generator) -> Callable[[Points], Array]:
    """A random surface with unit variance, whose patches may be a photo or the whole field across."""
    lengths_m = np.sqrt(area.area) * np.exp(rng.uniform(-3, 0) + rng.normal(0, 0.7, 24))
    waves, phases = rng.normal(size=(2, 24)) / lengths_m, rng.uniform(0, 2 * np.pi, 24)
    return lambda points: np.cos(points @ waves + phases).sum(axis=1) / np.sqrt(12)


def coverage(crop_name: str, surveys: int, *, sparse: bool, reviewed: bool, seed: int = 0) -> dict[str, float]:
    """For each figure, the share of surveys whose 95% interval holds the truth.

    If `reviewed`, the model is biased by a fifth either way, and a user checks 30 patches.
    """
    crop, rng = get_crop(crop_name), np.random.default_rng([seed, sparse, reviewed])
    observe = importlib.import_module(f"{__package__}.{crop.name}.observed").observe
    card = find_model(crop.job).card
    held: dict[str, list[bool]] = {}
    for _ in range(surveys):
        trial: Trial = observe(Setup(sparse, card, rng.choice([-BIAS, BIAS]) if reviewed else None), rng)
        survey = trial.survey
        if reviewed and crop.review:
            checks = [
                Check(patch.area, patch.chance, trial.values[shapely.contains_xy(patch.area, *trial.points.T)])
                for patch in itertools.islice(draw(survey, crop.review, rng), CHECKS)
            ]
            survey = replace(survey, corrections=corrections(crop.review, checks, survey.marks(crop.review)))
        summary = crop.derive(survey).summary
        for figure, truth in trial.truth.items():
            held.setdefault(figure, []).append(summary[f"{figure}_low"] <= truth <= summary[f"{figure}_high"])
    return {figure: float(np.mean(hits)) for figure, hits in held.items()}

"""Scoring a plant finder on simulated fields, under conditions like its training and unlike it."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from fieldmap.core.arrays import Array
from fieldmap.crops.maize.canopy import cover
from fieldmap.crops.maize.detect import find_plants
from fieldmap.imagery.decode import resample
from fieldmap.models.model import Model, find_model
from fieldmap.simulate.maize.conditions import LEFT_OUT, draw_conditions
from fieldmap.simulate.maize.top import scene
from fieldmap.training.augment import recompress

DRAWN_MM = 2.5
SCENE_M, BORDER_M = 2.5, 0.2
MATCH_M = 0.06
"""A plant is found if a mark lies this near its heart."""
STAGES = (3, 10)
TUNING, SCORING = 2, 3  # seeds; training draws from 1


@dataclass(frozen=True)
class Outcome:
    """In one scene, or in several together."""

    plants: int
    scores: Array
    """Of each mark."""
    errors: Array
    """Leaves counted less leaves visible, for each mark; NaN where it is on no plant."""

    def __add__(self, other: "Outcome") -> "Outcome":
        both = (np.concatenate(parts) for parts in ((self.scores, other.scores), (self.errors, other.errors)))
        return Outcome(self.plants + other.plants, *both)

    def f1(self, least: float = 0) -> float:
        kept = self.errors[self.scores >= least]
        return 2 * np.isfinite(kept).sum() / max(self.plants + len(kept), 1)

    def figures(self) -> dict[str, float]:
        errors = self.errors[np.isfinite(self.errors)]
        found = max(len(errors), 1)
        figures = {
            "f1": self.f1(),
            "count_error": len(self.errors) / max(self.plants, 1) - 1,
            "leaf_rmse": np.sqrt(errors @ errors / found),
            "leaf_bias": errors.sum() / found,
        }
        return {"plants": self.plants} | {name: round(float(value), 3) for name, value in figures.items()}


def evaluate_plants(*, model: str | Path | None = None, scenes: int = 20) -> dict[str, dict[str, float]]:
    """Plant F1 and leaf error for each condition, each on that many simulated fields whose canopy is open."""
    return measure(find_model("plants", model), scenes)["scores"]


def measure(model: Model, scenes: int) -> dict[str, Any]:
    """The card's scores, and the errors that intervals are made from."""
    left_out = {name: list(itertools.islice(outcomes(model, SCORING, name), scenes)) for name in LEFT_OUT}
    every = [outcome for group in left_out.values() for outcome in group]
    groups = {
        "as in training": list(itertools.islice(outcomes(model, SCORING), scenes)),
        **left_out,
        "all left out": every,
        "coarsest allowed": list(
            itertools.islice(outcomes(model, SCORING, gsd_mm=model.card["coarsest_gsd_mm"]), scenes)
        ),
    }
    scores = {name: together(group).figures() for name, group in groups.items()}

    plants, slips = scores["all left out"]["plants"], 2 * (1 - scores["all left out"]["f1"])

    def between_fields(figure: str, variance_per_plant: float) -> float:
        """What chance, among a scene's few plants, leaves unexplained."""
        squares = sum(outcome.plants * outcome.figures()[figure] ** 2 for outcome in every)
        return round(max((squares - variance_per_plant * len(every)) / max(plants, 1), 0) ** 0.5, 3)

    errors = {
        "leaves_sd": between_fields("leaf_bias", scores["all left out"]["leaf_rmse"] ** 2),
        "density_sd": between_fields("count_error", slips),
        "variance_per_plant": round(slips, 3),
    }
    return {"scores": scores, "errors": errors}


def best_threshold(model: Model, scenes: int) -> float:
    """The score from which marks give the best F1, under conditions like those of training."""
    outcome = together(list(itertools.islice(outcomes(model, TUNING), scenes)))
    return round(float(max(np.arange(model.card["threshold"], 0.7, 0.025), key=outcome.f1)), 3)


def visible_by_stage(scenes: int) -> dict[str, list[float]]:
    """The leaves that a simulated plant shows from above, by the leaf tips that it has put out."""
    rng, stages = np.random.default_rng(TUNING), list(range(2, 11))
    means = [
        np.mean([scene(draw_conditions(rng, (stage, stage)), 1.5, DRAWN_MM, rng).leaves.mean() for _ in range(scenes)])
        for stage in stages
    ]
    return {"stage": [*map(float, stages)], "leaves": np.maximum.accumulate(means).round(2).tolist()}


def together(group: Sequence[Outcome]) -> Outcome:
    return sum(group[1:], group[0])


def outcomes(
    model: Model,
    seed: int,
    left_out: str | None = None,
    gsd_mm: float | None = None,
    stages: tuple[float, float] = STAGES,
) -> Iterator[Outcome]:
    """Endless scenes, less those that a run would refuse as closed. By default each has its own resolution."""
    rng, working_mm = np.random.default_rng([seed, [None, *LEFT_OUT].index(left_out)]), model.card["working_gsd_mm"]
    while True:
        view = scene(draw_conditions(rng, stages, left_out), SCENE_M, DRAWN_MM, rng)
        drawn_mm = rng.uniform(DRAWN_MM, working_mm)
        photo = recompress(resample(view.image, DRAWN_MM / (gsd_mm or drawn_mm)), 85)
        image = resample(photo, 1000 * SCENE_M / working_mm / len(photo))
        if cover(image, working_mm) > model.card["closed_cover"]:
            continue
        found = find_plants(image, model)
        marks, hearts = found.hearts * working_mm / 1000, view.plants * DRAWN_MM / 1000
        distances = cdist(marks, hearts)
        mark, heart = linear_sum_assignment(np.minimum(distances, 2 * MATCH_M))
        mark, heart = (side[distances[mark, heart] <= MATCH_M] for side in (mark, heart))
        errors = np.full(len(marks), np.nan)
        errors[mark] = found.leaves[mark] - view.leaves[heart]
        marks[mark] = hearts[heart]  # so that a pair falls on one side of the border
        marked, planted = ((abs(at - SCENE_M / 2) < SCENE_M / 2 - BORDER_M).all(1) for at in (marks, hearts))
        yield Outcome(int(planted.sum()), found.scores[marked], errors[marked])

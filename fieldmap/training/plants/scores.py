"""Scoring a plant finder on labelled photos, and on simulated fields like its training and unlike it."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fieldmap.core.arrays import Array, Pixels, Points
from fieldmap.core.parallel import in_order
from fieldmap.crops.maize.canopy import cover
from fieldmap.crops.maize.detect import find_plants
from fieldmap.imagery.decode import resample
from fieldmap.models.model import Model, find_model
from fieldmap.simulate.maize.conditions import LEFT_OUT, draw_conditions
from fieldmap.simulate.maize.top import scene
from fieldmap.training.augment import recompress
from fieldmap.training.labels import LabelledPhoto, read_labelled
from fieldmap.training.labels.classes import PLANTS
from fieldmap.training.labels.photos import refuse_coarse
from fieldmap.training.labels.seen import unseen
from fieldmap.training.pairs import pair_up
from fieldmap.training.plants.samples import DRAWN_MM, KEPT_MM, leaves_of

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
    """Leaves counted less leaves visible, for each mark; NaN where it is on no plant, infinite if that has no count."""

    def __add__(self, other: "Outcome") -> "Outcome":
        both = (np.concatenate(parts) for parts in ((self.scores, other.scores), (self.errors, other.errors)))
        return Outcome(self.plants + other.plants, *both)

    def f1(self, least: float = 0) -> float:
        kept = self.errors[self.scores >= least]
        return 2 * (~np.isnan(kept)).sum() / max(self.plants + len(kept), 1)

    def figures(self) -> dict[str, float]:
        errors = self.errors[np.isfinite(self.errors)]
        figures = {
            "f1": self.f1(),
            "count_error": len(self.errors) / max(self.plants, 1) - 1,
        }
        if len(errors):
            figures |= {"leaf_rmse": np.sqrt(np.mean(errors**2)), "leaf_bias": errors.mean()}
        return {"plants": self.plants} | {name: round(float(value), 3) for name, value in figures.items()}


def evaluate_plants(
    data: Path | None = None,
    *,
    split: str = "val",
    gsd_mm: float | None = None,
    classes: str = "",
    model: str | Path | None = None,
    scenes: int = 20,
) -> dict[str, dict[str, float]]:
    """Plant F1 and leaf error on labelled photos. With no `data`, on that many open fields of each simulated kind."""
    finder = find_model("plants", model)
    if data is None:
        return measure(finder, scenes)["scores"]
    photos = read_labelled(data, split, gsd_mm, kind=PLANTS, classes=classes, finest_mm=KEPT_MM)
    refuse_coarse(photos, finder.card["coarsest_gsd_mm"])
    return {split: score(finder, unseen(photos, finder, split))}


def score(model: Model, photos: Sequence[LabelledPhoto]) -> dict[str, float]:
    def outcome(photo: LabelledPhoto) -> Outcome:
        working = photo.resampled(model.card["working_gsd_mm"])
        return _compare(model, working.image, working.centres * working.gsd_mm / 1000, leaves_of(photo), MATCH_M)

    return {"photos": len(photos)} | together(in_order(outcome, photos)).figures()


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
        squares = sum(outcome.plants * outcome.figures().get(figure, 0) ** 2 for outcome in every)
        return round(max((squares - variance_per_plant * len(every)) / max(plants, 1), 0) ** 0.5, 3)

    errors = {
        "leaves_sd": between_fields("leaf_bias", scores["all left out"].get("leaf_rmse", 0) ** 2),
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


def outcomes(model: Model, seed: int, left_out: str | None = None, gsd_mm: float | None = None) -> Iterator[Outcome]:
    """Endless scenes, less those that a run would refuse as closed. By default each has its own resolution."""
    rng, working_mm = np.random.default_rng([seed, [None, *LEFT_OUT].index(left_out)]), model.card["working_gsd_mm"]
    while True:
        view = scene(draw_conditions(rng, STAGES, left_out), SCENE_M, DRAWN_MM, rng)
        drawn_mm = rng.uniform(DRAWN_MM, working_mm)
        photo = recompress(resample(view.image, DRAWN_MM / (gsd_mm or drawn_mm)), 85)
        image = resample(photo, 1000 * SCENE_M / working_mm / len(photo))
        if cover(image, working_mm) <= model.card["closed_cover"]:
            yield _compare(model, image, view.plants * DRAWN_MM / 1000, view.leaves, BORDER_M)


def _compare(model: Model, image: Pixels, hearts_m: Points, leaves: Array, border_m: float) -> Outcome:
    found, pixel_m = find_plants(image, model), model.card["working_gsd_mm"] / 1000
    marks, half_m = found.hearts * pixel_m, np.array(image.shape[1::-1]) * pixel_m / 2
    heart, mark = pair_up(hearts_m, marks, MATCH_M)
    errors = np.full(len(marks), np.nan)
    errors[mark] = np.nan_to_num(found.leaves[mark] - leaves[heart], nan=np.inf)
    marks[mark] = hearts_m[heart]  # so that a pair falls on one side of the border
    marked, planted = ((abs(at - half_m) < half_m - border_m).all(1) for at in (marks, hearts_m))
    return Outcome(int(planted.sum()), found.scores[marked], errors[marked])

import itertools

import cv2
import numpy as np
import pytest
import torch

from fieldmap.core.files import write_csv
from fieldmap.models.model import find_model
from fieldmap.training.labels import LabelledPhoto
from fieldmap.training.plants import recipe
from fieldmap.training.plants.network import PlantNet, loss, targets
from fieldmap.training.plants.recipe import fine_tune_plants, train_plants
from fieldmap.training.plants.samples import labelled, simulated, varied_crop
from fieldmap.training.plants.scores import Outcome, evaluate_plants, outcomes, together


def test_targets_peak_on_each_plant_with_its_leaves():
    heat, leaves = wanted = targets(np.array([[10.0, 50], [41, 22]]), np.array([3, 6]), 64)
    assert np.argwhere(heat >= 1).tolist() == [[5, 10], [12, 2]] and leaves[heat >= 1].tolist() == [6, 3]
    wanted = torch.from_numpy(wanted)[None]
    assert loss((torch.where(wanted[:, 0] >= 1, 9.0, -9.0), wanted[:, 1]), wanted) < 1e-3
    assert PlantNet()(torch.zeros(1, 3, 64, 64))[0].shape == (1, *heat.shape)


def test_hearts_stay_on_their_plants_through_cuts_and_flips():
    rng, greener = np.random.default_rng(0), []
    for _ in range(16):
        image, plants, _ = varied_crop(simulated(3), rng)
        excess = image @ [-1, 2, -1]
        greener += [excess[int(y), int(x)] > np.quantile(excess, 0.7) for x, y in plants]
    assert len(greener) > 20 and np.mean(greener) > 0.85


def test_a_small_photo_is_placed_with_its_plants():
    image = cv2.circle(np.zeros((300, 600, 3), np.uint8), (400, 90), 5, (0, 255, 0), -1)
    image, ((x, y),), leaves = labelled(LabelledPhoto("", "", image, np.array([[400.0, 90] * 2]), 2, np.array(["5"])))
    assert image.shape == (500, 500, 3) and image[int(y), int(x), 1] == 255 and leaves.tolist() == [5]


def test_a_plant_with_no_count_teaches_only_its_place():
    wanted = torch.from_numpy(targets(np.array([[10.0, 50]]), np.array([np.nan]), 64))[None]
    logits, leaves = (torch.zeros(1, 16, 16, requires_grad=True) for _ in range(2))
    loss((logits, leaves), wanted).backward()
    assert logits.grad[0, 12, 2] < 0 and not leaves.grad.any()


def test_points_are_scored_fine_tuned_on_and_trained_on(tmp_path, monkeypatch):
    rows = []
    for seed in range(3):
        image, plants, leaves = simulated(seed)
        (tmp_path / f"{seed}.png").write_bytes(cv2.imencode(".png", image)[1].tobytes())
        rows += [(f"{seed}.png", x, y, count) for (x, y), count in zip(plants.tolist(), leaves.tolist(), strict=True)]
    write_csv(tmp_path / "points.csv", ["image", "x", "y", "label"], rows)
    scores = evaluate_plants(tmp_path, split="all", gsd_mm=3)["all"]
    assert scores["photos"] == 3 and scores["f1"] > 0.85 and scores["leaf_rmse"] < 1
    before, after = fine_tune_plants(tmp_path, tmp_path / "tuned", gsd_mm=3, steps=2).card["scores_on_val"].values()
    assert after["photos"] == 1 and after["f1"] == pytest.approx(before["f1"], abs=0.15)

    monkeypatch.setattr(recipe, "visible_by_stage", lambda scenes: {})
    model = train_plants(tmp_path, tmp_path / "model", gsd_mm=3, steps=2, scenes=1)
    assert "2 labelled" in model.card["training_data"] and model.card["scores"]["all left out"]["plants"] > 100


def test_scores_count_misses_and_false_marks():
    outcome = Outcome(4, np.array([0.9, 0.8, 0.7, 0.2]), np.array([1, -1, 0, np.nan]))
    assert outcome.figures() == {"plants": 4, "f1": 0.75, "count_error": 0, "leaf_rmse": 0.816, "leaf_bias": 0}
    assert outcome.f1(0.5) == pytest.approx(6 / 7)


def test_the_shipped_model_holds_on_soil_that_it_never_saw():
    figures = together(list(itertools.islice(outcomes(find_model("plants"), 9, "black soil"), 4))).figures()
    assert figures["f1"] > 0.93 and figures["leaf_rmse"] < 0.8

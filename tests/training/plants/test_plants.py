import itertools

import cv2
import numpy as np
import pytest
import torch

from fieldmap.models.model import find_model
from fieldmap.training.plants import recipe
from fieldmap.training.plants.labelled import read_patches
from fieldmap.training.plants.network import PlantNet, loss, targets
from fieldmap.training.plants.recipe import _crop, _scene, train_plants
from fieldmap.training.plants.scores import Outcome, outcomes, together


def test_targets_peak_on_each_plant_with_its_leaves():
    heat, leaves = wanted = targets(np.array([[10.0, 50], [41, 22]]), np.array([3, 6]), 64)
    assert np.argwhere(heat >= 1).tolist() == [[5, 10], [12, 2]] and leaves[heat >= 1].tolist() == [6, 3]
    wanted = torch.from_numpy(wanted)[None]
    assert loss((torch.where(wanted[:, 0] >= 1, 9.0, -9.0), wanted[:, 1]), wanted) < 1e-3
    assert PlantNet()(torch.zeros(1, 3, 64, 64))[0].shape == (1, *heat.shape)


def test_hearts_stay_on_their_plants_through_cuts_and_flips():
    rng, greener = np.random.default_rng(0), []
    for _ in range(16):
        image, plants, _ = _crop(_scene(3), rng)
        excess = image @ [-1, 2, -1]
        greener += [excess[int(y), int(x)] > np.quantile(excess, 0.7) for x, y in plants]
    assert len(greener) > 20 and np.mean(greener) > 0.85


def test_checked_patches_are_placed_and_trained_on(tmp_path, monkeypatch):
    (tmp_path / "images").mkdir()
    cv2.imwrite(
        str(tmp_path / "images/a.png"), cv2.circle(np.zeros((300, 600, 3), np.uint8), (400, 90), 5, (0, 255, 0), -1)
    )
    (tmp_path / "images.csv").write_text("image,site,split,gsd_mm\na.png,field 1,train,2\n")
    (tmp_path / "points.csv").write_text("image,x,y,label\na.png,400,90,5\n")
    ((image, ((x, y),), leaves),) = read_patches(tmp_path, 3, 500)
    assert image.shape == (500, 500, 3) and image[int(y), int(x), 1] == 255 and leaves.tolist() == [5]

    monkeypatch.setattr(recipe, "visible_by_stage", lambda scenes: {})
    model = train_plants(tmp_path / "model", steps=2, scenes=1, labels=tmp_path)
    assert "1 real patches" in model.card["training_data"] and model.card["scores"]["all left out"]["plants"] > 100


def test_scores_count_misses_and_false_marks():
    outcome = Outcome(4, np.array([0.9, 0.8, 0.7, 0.2]), np.array([1, -1, 0, np.nan]))
    assert outcome.figures() == {"plants": 4, "f1": 0.75, "count_error": 0, "leaf_rmse": 0.816, "leaf_bias": 0}
    assert outcome.f1(0.5) == pytest.approx(6 / 7)


def test_the_shipped_model_holds_on_soil_that_it_never_saw():
    figures = together(list(itertools.islice(outcomes(find_model("plants"), 9, "black soil"), 4))).figures()
    assert figures["f1"] > 0.93 and figures["leaf_rmse"] < 0.8

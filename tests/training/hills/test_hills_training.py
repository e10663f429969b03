import cv2
import numpy as np
import pytest

pytest.importorskip("torch")
from sklearn.svm import SVC

from fieldmap.core.errors import FieldmapError
from fieldmap.crops.rice.classify import svm_votes
from fieldmap.models.model import find_model
from fieldmap.training.hills.classifiers import svm_arrays
from fieldmap.training.hills.closeups import read_closeups
from fieldmap.training.hills.crops import draw_crops
from fieldmap.training.hills.material import Material, read_labels
from fieldmap.training.hills.networks import GoogLeNet
from fieldmap.training.hills.recipe import train_hills
from fieldmap.training.hills.removal import score_removal
from fieldmap.training.hills.scores import pair_up, score_closeups


def test_the_stored_svm_answers_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    states = rng.integers(3, size=200)
    features = rng.normal(0, 1, (200, 5)) + np.eye(5)[states]
    machine = SVC(gamma=0.3, class_weight="balanced").fit(features, states)
    assert (svm_votes(features, svm_arrays(machine)).argmax(axis=1) == machine.predict(features)).all()


def test_googlenet_has_its_published_size():
    assert sum(weights.numel() for weights in GoogLeNet().parameters()) == pytest.approx(5.98e6, rel=0.01)


def test_a_point_is_paired_once():
    true, found = pair_up(np.array([[0.0, 0], [1, 0]]), np.array([[0.4, 0], [0.1, 0], [5, 5]]), 0.5)
    assert (true.tolist(), found.tolist()) == ([0], [1])


@pytest.mark.parametrize(("method", "finder"), [("compact", "network"), ("perceptron", "band-pass")])
def test_a_trained_model_can_be_used(tmp_path, monkeypatch, method, finder):
    monkeypatch.setattr("fieldmap.training.hills.scores.SIDE_M", 1.2)
    train_hills(tmp_path, method=method, finder=finder, steps=5, scenes=2)
    card = find_model("hills", tmp_path).card
    assert (card["method"], card["finder"], card["scored_on_real_photos"]) == (method, finder, False)
    assert card["errors"]["coarse_miss_sd"] > 0 and len(card["scores_on_simulated_paddies"]) == 6


def test_checked_hills_join_the_drawn_ones(tmp_path):
    (tmp_path / "images").mkdir()
    cv2.imwrite(str(tmp_path / "images/a.png"), np.full((300, 300, 3), 7, np.uint8))
    (tmp_path / "images.csv").write_text("image,gsd_mm\na.png,1\n")
    (tmp_path / "points.csv").write_text("image,x,y,label\na.png,150,150,Floating\na.png,50,50,missing\n")
    crops = Material(labelled=read_labels(tmp_path)).crops(30, 112, seed=0)
    assert crops.states[(crops.images == 7).all(axis=(1, 2, 3))].tolist() == [1, 1, 1]
    (tmp_path / "points.csv").write_text("image,x,y,label\na.png,150,150,sunk\n")
    with pytest.raises(FieldmapError, match="one of these labels"):
        read_labels(tmp_path)


def test_an_unknown_method_is_named(tmp_path):
    with pytest.raises(FieldmapError, match="compact, googlenet"):
        train_hills(tmp_path, method="vgg")


def test_real_cutouts_are_drawn_in_every_state(data):
    crops = draw_crops(120, 112, read_closeups(data / "rice/closeups"), seed=0)
    assert crops.images.shape[1:] == (112, 112, 3) and np.bincount(crops.states).min() > 20


def test_real_rooted_hills_stay_qualified(data):
    sharp = score_closeups(find_model("hills"), data / "rice/closeups")[0]
    assert sharp["found_pct"] > 80 and sharp["qualified_pct"] > 95


def test_hills_removed_from_real_rows_are_found(data, monkeypatch):
    monkeypatch.setattr("fieldmap.training.hills.removal.REPEATS", 1)
    overall = score_removal(data / "rice/hill_positions.csv")[-1]
    assert overall["within_half_a_spacing_pct"] > 93 and overall["invented_pct"] < 10

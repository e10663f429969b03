import cv2
import numpy as np
import pytest

pytest.importorskip("torch")
from sklearn.svm import SVC

from fieldmap.core.errors import FieldmapError
from fieldmap.crops.rice.classify import svm_votes
from fieldmap.crops.rice.layers import STATES
from fieldmap.models.model import find_model
from fieldmap.training.hills.classifiers import svm_arrays
from fieldmap.training.hills.closeups import read_closeups
from fieldmap.training.hills.crops import draw_crops
from fieldmap.training.hills.material import Material
from fieldmap.training.hills.networks import GoogLeNet
from fieldmap.training.hills.recipe import fine_tune_hills, train_hills
from fieldmap.training.hills.removal import score_removal
from fieldmap.training.hills.scenes import Scene, draw_machine, draw_scene
from fieldmap.training.hills.scores import evaluate_hills, score_closeups
from fieldmap.training.pairs import pair_up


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
    train_hills(None, tmp_path, method=method, finder=finder, steps=5, scenes=2)
    card = find_model("hills", tmp_path).card
    assert (card["method"], card["finder"], card["scored_on_real_photos"]) == (method, finder, False)
    assert card["errors"]["coarse_miss_sd"] > 0 and len(card["scores_on_simulated_paddies"]) == 6


def test_labelled_hills_of_sharp_photos_join_the_drawn_ones():
    sharp, coarse = (
        Scene(np.full((300, 300, 3), 7, np.uint8), gsd_mm, np.array([[150, 150], [50, 50]]), np.array(states))
        for gsd_mm, states in ((1, [1, 3]), (4, [2, 0]))
    )
    crops = Material(labelled=[coarse, sharp]).crops(30, 112, seed=0)
    assert crops.states[(crops.images == 7).all(axis=(1, 2, 3))].tolist() == [1, 1, 1]


def test_yolo_labels_are_scored_and_fine_tuned_on(tmp_path):
    rng = np.random.default_rng(0)
    (tmp_path / "classes.txt").write_text("\n".join(STATES), encoding="utf-8")
    for name in "ab":
        scene = draw_scene(1.3, 1.6, draw_machine(rng, 0.15, 0.15), rng).inside()
        (tmp_path / f"{name}.png").write_bytes(cv2.imencode(".png", scene.image)[1].tobytes())
        sizes = np.full_like(scene.xy, 0.05)
        np.savetxt(tmp_path / f"{name}.txt", np.column_stack([scene.state, scene.xy / len(scene.image), sizes]))
    with pytest.raises(FieldmapError, match="Give --gsd"):
        evaluate_hills(tmp_path)
    with pytest.raises(FieldmapError, match=r"6\.2 or finer"):
        evaluate_hills(tmp_path, gsd_mm=16)
    tuned = fine_tune_hills(tmp_path, tmp_path / "tuned", gsd_mm=1.6, steps=2)
    before, after = tuned.card["scores_on_val"].values()
    assert tuned.card["fine_tuning"]["parts"] == ["finder", "classifier"]
    assert min(before["hill_f1"], after["hill_f1"]) > 0.9 and after["qualified_recall_pct"] > 80
    assert list(evaluate_hills(tmp_path, split="all", gsd_mm=1.6, model=tuned.folder).values()) == [[after]]


def test_an_unknown_method_is_named(tmp_path):
    with pytest.raises(FieldmapError, match="compact, googlenet"):
        train_hills(None, tmp_path, method="vgg")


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

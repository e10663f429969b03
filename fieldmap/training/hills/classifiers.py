"""Training each way of classing hills. Each writes its file and gives what the model's card says of it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_sample_weight
from torch import Tensor, nn
from torch.nn import functional

from fieldmap.core.arrays import Array
from fieldmap.crops.rice.classify import CROP_M
from fieldmap.crops.rice.layers import QUALIFIED
from fieldmap.crops.rice.outlines import describe
from fieldmap.models.model import Model
from fieldmap.training.export import export
from fieldmap.training.hills.crops import Crops, real_crops
from fieldmap.training.hills.material import Material
from fieldmap.training.hills.networks import Compact, GoogLeNet
from fieldmap.training.loop import as_input, device, fit, on_device
from fieldmap.training.recover import recover

COMPACT_PX, PAPER_PX = 112, 224
LOG_PRIOR = (0, -1.2, -0.3)
"""Most hills are sound, so a doubtful one is called qualified. The full 16 to 1 would hide too many faults."""
TUNING_RATE = 2e-4


def train_compact(folder: Path, material: Material, steps: int, checkpoints: Path) -> dict[str, Any]:
    """In two stages, so that it is scored on real hills from photos that it has not seen, and then learns them."""
    late = material.closeups[2::4]
    early = [closeup for number, closeup in enumerate(material.closeups) if number % 4 != 2]
    crops = replace(material, closeups=early).crops(4 * steps, COMPACT_PX, seed=0)
    network = _fit(Compact(), crops, np.ones(3), 32, steps, checkpoints / "early.pt", 4e-3)
    card: dict[str, Any] = {"classifier": "network", "crop_px": COMPACT_PX, "log_prior": list(LOG_PRIOR)}
    if late:
        unseen = real_crops(late, COMPACT_PX, 300, np.random.default_rng(0))
        called = (_logits(network, unseen) + card["log_prior"]).argmax(axis=1)
        card["unseen_real_rooted"] = {
            "hills": sum(len(closeup.hills) for closeup in late),
            "qualified_pct": round(100 * float(np.mean(called == QUALIFIED)), 1),
        }
    crops = Crops.join([crops, material.crops(2 * steps, COMPACT_PX, seed=1)])
    network = _fit(network, crops, np.ones(3), 32, 3 * steps, checkpoints / "late.pt", 3e-3)
    _export(network, folder, crops)
    return card


def train_googlenet(folder: Path, material: Material, steps: int, checkpoints: Path) -> dict[str, Any]:
    """As Zhu and others: costs start as the inverse of each class's share, then follow the confusion matrix."""
    crops = material.crops(max(60, 4 * steps), PAPER_PX, seed=2)
    check, crops = crops[::10], crops[np.arange(len(crops.states)) % 10 > 0]
    costs = 1 / np.bincount(crops.states, minlength=3).clip(1)
    network = _fit(GoogLeNet(), crops, costs, 12, max(2, steps * 2 // 3), checkpoints / "first.pt", 6e-4, 0.3)
    confusion = confusion_matrix(
        check.states, _logits(network, check).argmax(axis=1), labels=range(3), normalize="true"
    )
    costs *= 2 - confusion.diagonal()
    network = _fit(network, crops, costs, 12, max(2, steps // 3), checkpoints / "retuned.pt", 2e-4)
    _export(network, folder, crops)
    shown = (costs / costs.min()).round(2).tolist()
    return {"classifier": "network", "crop_px": PAPER_PX, "log_prior": [0, 0, 0], "class_costs": shown}


def tune_network(start: Model, folder: Path, material: Material, steps: int, checkpoints: Path) -> None:
    """Drawn hills stay in the mix, so that a state which the labels lack is not forgotten."""
    compact, size_px = start.card["method"] == "compact", start.card["crop_px"]
    network: nn.Module = recover(Compact() if compact else GoogLeNet(), start.folder / "classifier.onnx")
    crops = material.crops(max(60, 2 * steps), size_px, seed=4)
    costs = 1 / np.bincount(crops.states, minlength=3).clip(1)
    network = _fit(network, crops, costs, 32 if compact else 12, steps, checkpoints / "tuned.pt", TUNING_RATE)
    _export(network, folder, crops)


def train_svm(folder: Path, material: Material, steps: int, checkpoints: Path) -> dict[str, Any]:
    """An RBF machine with class weights, its width and penalty from a grid search."""
    features, states, scaling = _described(material, steps)
    grid = {"gamma": [0.1, 0.3, 1], "C": [1, 10]}
    search = GridSearchCV(SVC(class_weight="balanced"), grid, scoring="balanced_accuracy", cv=3)
    np.savez(folder / "classifier.npz", **scaling, **svm_arrays(search.fit(features, states).best_estimator_))
    return {"classifier": "svm", "crop_px": PAPER_PX}


def svm_arrays(machine: SVC) -> dict[str, Any]:
    """scikit-learn keeps, for each support vector, a weight against each of the two other classes."""
    owner = np.repeat(np.arange(3), machine.n_support_)
    weights = [
        machine.dual_coef_[second - 1] * (owner == first) + machine.dual_coef_[first] * (owner == second)
        for first, second in ((0, 1), (0, 2), (1, 2))
    ]
    support = machine.support_vectors_
    return {
        "support": support,
        "weights": np.transpose(weights),
        "intercepts": machine.intercept_,
        "gamma": machine.gamma,
    }


def train_perceptron(folder: Path, material: Material, steps: int, checkpoints: Path) -> dict[str, Any]:
    """Five inputs, four logistic units and three outputs, by gradient descent with momentum and an adaptive rate."""
    features, states, scaling = _described(material, steps)
    network = MLPClassifier(
        (4,), "logistic", solver="sgd", learning_rate="adaptive", learning_rate_init=0.05, max_iter=2000, random_state=0
    ).fit(features, states, sample_weight=compute_sample_weight("balanced", states))
    names = ("hidden", "output", "hidden_bias", "output_bias")
    np.savez(
        folder / "classifier.npz", **scaling, **dict(zip(names, network.coefs_ + network.intercepts_, strict=True))
    )
    return {"classifier": "perceptron", "crop_px": PAPER_PX}


def _described(material: Material, count: int) -> tuple[Array, Array, dict[str, Any]]:
    crops = material.crops(max(count, 60), PAPER_PX, seed=3)
    features = np.array([describe(image, 1000 * CROP_M / PAPER_PX) for image in crops.images])
    mean, scale = features.mean(axis=0), features.std(axis=0)
    return (features - mean) / scale, crops.states, {"mean": mean, "scale": scale}


def _fit(
    network: nn.Module,
    crops: Crops,
    costs: Array,
    batch: int,
    steps: int,
    checkpoint: Path,
    rate: float,
    end: float = 0.02,
) -> nn.Module:
    weight = on_device(costs)

    def batch_loss(network: nn.Module, rng: np.random.Generator) -> Tensor:
        chosen = crops[rng.integers(len(crops.states), size=batch)]
        pixels = as_input([_turned(image, rng) for image in chosen.images])
        wanted = torch.from_numpy(chosen.states).long().to(device())
        return functional.cross_entropy(network(pixels).float(), wanted, weight, label_smoothing=0.02)

    return fit(network, batch_loss, steps, checkpoint, rate=rate, final_rate=end, seed=len(checkpoint.name))


def _turned(image: Array, rng: np.random.Generator) -> Array:
    """Any of its eight turns and mirrors, moved by a few pixels."""
    turned, flip = cv2.transpose(image) if rng.random() < 0.5 else image, int(rng.integers(-1, 3))
    turned = turned if flip == 2 else cv2.flip(turned, flip)
    centre = (len(image) - 1) / 2 + rng.integers(-3, 4, 2)
    return cv2.getRectSubPix(turned, image.shape[:2], centre.tolist())


@torch.no_grad()
def _logits(network: nn.Module, crops: Crops) -> Array:
    batches = np.array_split(crops.images, len(crops.images) // 16 + 1)
    return np.concatenate([network(as_input(batch)).cpu().numpy() for batch in batches])


def _export(network: nn.Module, folder: Path, crops: Crops) -> None:
    examples = np.array_split(crops.images[:: max(1, len(crops.images) // 128)], 8)
    export(network, folder / "classifier.onnx", examples, keep_float=["/network/(Reduce|Sub|Mul|Add|Div|Recip).*"])

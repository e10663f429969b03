"""Train a side-view leaf counter by one of three methods, and score one."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from fieldmap.core.arrays import Array
from fieldmap.core.errors import FieldmapError, UnusableImage
from fieldmap.crops.maize.framing import frame_plant
from fieldmap.crops.maize.side import count_side_view, half_width
from fieldmap.models.model import Model, find_model, write_card
from fieldmap.training.backbones import RESNET18
from fieldmap.training.export import export
from fieldmap.training.leaves import heads, leafnet
from fieldmap.training.leaves.network import SIZE_PX, Readout, SideNet
from fieldmap.training.leaves.photos import Photo, folds_of, read_counted, read_tips
from fieldmap.training.leaves.pretrain import pretrain

STEPS = {"regression": 2800, "tips": 2800, "leafnet": 600}


def train_leaves(
    data: Path, out: Path, *, method: str = "regression", steps: int | None = None, credit: str = ""
) -> Model:
    """Train on the split named train. The card's scores come from plants of that split that the fit left out."""
    if method not in STEPS:
        raise FieldmapError(f"'{method}' is not a method of counting leaves. Give one of: {', '.join(STEPS)}.")
    photos, steps = read_counted(data, "train"), steps or STEPS[method]
    counted = {photo.plant for photo in photos}
    tipped = [photo for photo in read_tips(data) if photo.plant not in counted]
    third = folds_of(photos, 3) == 0
    torch.manual_seed(0)
    if method == "leafnet":
        network, card = _leafnet([photos[number] for number in np.flatnonzero(~third)], steps, out / "checkpoints")
    else:
        network, card = _side_net(tipped, steps, out / "checkpoints")
    examples = [frame_plant(photo.image).cut(photo.image, card["sizes_px"][0])[None] for photo in photos[::4]]
    export(network, out / "network.onnx", examples, any_size=len(card["sizes_px"]) > 1)

    training = {"data": credit, "photos": len(photos), "steps": steps}
    card = {"job": "leaves", "method": method, **card, "training": training}
    model = write_card(out, card)
    if method == "leafnet":
        fitted, left_out = heads.fit_leafnet(model, photos, third)
    else:
        fitted, left_out = (
            heads.fit_tips(model, photos) if method == "tips" else heads.fit_regression(model, photos, tipped)
        )
    counts, known = np.array([photo.leaves for photo in photos]), np.isfinite(left_out)
    reach = np.quantile((abs(left_out - counts) / np.sqrt(left_out.clip(1)))[known], 0.95, method="higher")
    scores = {"plants left out": score(left_out[known], counts[known]), "third": score(left_out[third], counts[third])}
    return write_card(out, card | fitted | {"half_width_per_root_leaf": round(float(reach), 3), "scores": scores})


def evaluate_leaves(data: Path, *, split: str = "val", model: str | Path | None = None) -> dict[str, float]:
    """The paper's three scores, the RMSE, and the share of photos whose interval holds the label."""
    counter, photos = find_model("leaves", model), read_counted(data, split)
    pairs = []
    for photo in photos:
        with contextlib.suppress(UnusableImage):
            pairs.append((count_side_view(photo.image, counter), photo.leaves))
    if not pairs:
        raise FieldmapError(f"The model refused every photo of '{split}' in {data}. Train one on such photos.")
    found, counts = np.array(pairs).T
    held = abs(found - counts) <= [half_width(leaves, counter) for leaves in found]
    return score(found, counts) | {"refused": len(photos) - len(pairs), "within_interval": round(float(held.mean()), 3)}


def score(found: Array, counts: Array) -> dict[str, float]:
    errors = found - counts
    squared = np.square(errors).mean()
    figures = {"mean_error": errors.mean(), "absolute_error": abs(errors).mean(), "squared_error": squared}
    return {"photos": len(errors)} | {
        name: round(float(x), 3) for name, x in (figures | {"rmse": squared**0.5}).items()
    }


def _side_net(tipped: Sequence[Photo], steps: int, checkpoints: Path) -> tuple[nn.Module, dict[str, Any]]:
    network = SideNet()
    network.backbone.pretrained()
    described = f"ResNet-18 to layer 3 ({RESNET18}, Apache-2.0), trained on simulated plants and real tips; 8-bit"
    card = {"network": described, "sizes_px": [SIZE_PX, 192, 320]}
    return Readout(pretrain(network, tipped, steps, checkpoints / "side.pt")), card


def _leafnet(photos: Sequence[Photo], steps: int, checkpoints: Path) -> tuple[nn.Module, dict[str, Any]]:
    centres = leafnet.elbow_bins(np.array([photo.leaves for photo in photos], float))
    card = {
        "network": "Leaf-net; 8-bit",
        "sizes_px": [leafnet.SIZE_PX],
        "bins": centres.round(2).tolist(),
    }
    return leafnet.train_leafnet(photos, centres, steps, checkpoints / "leafnet.pt"), card

"""Train a side-view leaf counter by one of three methods, or fine-tune one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from fieldmap.core.errors import FieldmapError
from fieldmap.crops.maize.framing import frame_plant
from fieldmap.models.model import Model, find_model, write_card
from fieldmap.training.backbones import RESNET18
from fieldmap.training.export import export
from fieldmap.training.labels.seen import record_seen
from fieldmap.training.labels.splits import choose, for_scoring
from fieldmap.training.leaves import heads, leafnet
from fieldmap.training.leaves.network import SIZE_PX, Readout, SideNet
from fieldmap.training.leaves.photos import Photo, folds_of, load_side_views, read_side_views
from fieldmap.training.leaves.pretrain import pretrain
from fieldmap.training.leaves.scores import errors_of, score
from fieldmap.training.runs import checkpoints, copy_networks, write_tuned

STEPS = {"regression": 2800, "tips": 2800, "leafnet": 600}
FEWEST_FOR_INTERVAL = 40
"""With fewer photos than this, fine-tuning may widen a model's intervals but not narrow them."""


def train_leaves(
    data: Path, out: Path, *, method: str = "regression", classes: str = "", steps: int | None = None, credit: str = ""
) -> Model:
    """Train on the split named train. The card's scores come from plants of that split that the fit left out."""
    if method not in STEPS:
        raise FieldmapError(f"'{method}' is not a method of counting leaves. Give one of: {', '.join(STEPS)}.")
    every, steps = load_side_views(choose(read_side_views(data, classes), "train", data)), steps or STEPS[method]
    photos, tipped = _by_use(every)
    third = folds_of(photos, 3) == 0
    torch.manual_seed(0)
    with checkpoints(out, every, None, method == "leafnet", steps) as saved:
        if method == "leafnet":
            network, card = _leafnet([photos[number] for number in np.flatnonzero(~third)], steps, saved)
        else:
            network, card = _side_net(tipped, steps, saved)
        examples = [frame_plant(photo.image).cut(photo.image, card["sizes_px"][0])[None] for photo in photos[::4]]
        export(network, out / "network.onnx", examples, any_size=len(card["sizes_px"]) > 1)
        training = {"data": credit, "photos": len(photos), "steps": steps}
        card = {"job": "leaves", "method": method, **card, "training": training}
        fitted = _fit_head(write_card(out, card), photos, tipped, None)
        record_seen(out, every)
        return write_card(out, card | fitted)


def fine_tune_leaves(
    data: Path, out: Path, base: str | Path | None = None, *, classes: str = "", credit: str = ""
) -> Model:
    """Fit a model's last step to a user's own counts. Its network stays, which scores better on few photos."""
    start, entries = find_model("leaves", base), read_side_views(data, classes)
    photos = load_side_views(choose(entries, "train", data))
    folds_of(photos, 3)  # refuses too few before anything is written
    with checkpoints(out, photos, start):
        copy_networks(start, out)
        fitted = _fit_head(write_card(out, start.card), photos, [], start)
        if fitted["scores"]["plants left out"]["photos"] < FEWEST_FOR_INTERVAL:
            fitted["half_width_per_root_leaf"] = max(card["half_width_per_root_leaf"] for card in (fitted, start.card))
        record_seen(out, photos, start)
        return write_tuned(out, start, fitted, {"data": credit, "photos": len(photos)}, for_scoring(entries), score)


def _by_use(photos: Sequence[Photo]) -> tuple[list[Photo], list[Photo]]:
    """Photos whose counts fit the last step, and photos of other plants whose tips teach the network.

    Where most photos have tips, every second plant serves for each.
    """
    counted = [photo for photo in photos if photo.tips is None]
    if 2 * len(counted) < len(photos):
        second = folds_of(photos, 6) % 2  # asks for enough plants that half of them still make three folds
        counted = [photo for photo, chosen in zip(photos, second, strict=True) if chosen or photo.tips is None]
    plants = {photo.plant for photo in counted}
    return counted, [photo for photo in photos if photo.plant not in plants]


def _fit_head(model: Model, photos: Sequence[Photo], tipped: Sequence[Photo], start: Model | None) -> dict[str, Any]:
    """Writes the last step's arrays, and gives what the card says of it."""
    third = folds_of(photos, 3) == 0
    if model.card["method"] == "leafnet":
        fitted, left_out = heads.fit_leafnet(model, photos, third)
    elif model.card["method"] == "tips":
        fitted, left_out = heads.fit_tips(model, photos)
    else:
        fitted, left_out = heads.fit_regression(model, photos, tipped, start)
    counts, known = np.array([photo.leaves for photo in photos]), np.isfinite(left_out)
    reach = np.quantile((abs(left_out - counts) / np.sqrt(left_out.clip(1)))[known], 0.95, method="higher")
    parts = {"plants left out": known, "third": third}
    scores = {name: errors_of(left_out[part], counts[part]) for name, part in parts.items()}
    return fitted | {"half_width_per_root_leaf": round(float(reach), 3), "scores": scores}


def _side_net(tipped: Sequence[Photo], steps: int, saved: Path) -> tuple[nn.Module, dict[str, Any]]:
    network = SideNet()
    network.backbone.pretrained()
    described = f"ResNet-18 to layer 3 ({RESNET18}, Apache-2.0), trained on simulated plants and real tips; 8-bit"
    card = {"network": described, "sizes_px": [SIZE_PX, 192, 320]}
    return Readout(pretrain(network, tipped, steps, saved / "side.pt")), card


def _leafnet(photos: Sequence[Photo], steps: int, saved: Path) -> tuple[nn.Module, dict[str, Any]]:
    centres = leafnet.elbow_bins(np.array([photo.leaves for photo in photos], float))
    card = {
        "network": "Leaf-net; 8-bit",
        "sizes_px": [leafnet.SIZE_PX],
        "bins": centres.round(2).tolist(),
    }
    return leafnet.train_leafnet(photos, centres, steps, saved / "leafnet.pt"), card

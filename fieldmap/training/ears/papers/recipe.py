"""Train one of the papers' detectors from random weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fieldmap.core.errors import FieldmapError
from fieldmap.crops.wheat.papers.wheatnet import ZOOMS
from fieldmap.models.model import Model, write_card
from fieldmap.training.cameras import generator_from
from fieldmap.training.ears.card import measured_card
from fieldmap.training.ears.division import divide
from fieldmap.training.ears.papers import simota, wheatnet
from fieldmap.training.ears.papers.yolox import Yolox
from fieldmap.training.export import export
from fieldmap.training.labels import LabelledPhoto, read_labelled
from fieldmap.training.loop import device, fit
from fieldmap.training.mosaics import Mosaics

WORKING_GSD_MM, CROP_PX = 1.2, 256
YOLOX_SIZES = {"yolox-m": (48, 2), "yolox-small": (16, 1)}
METHODS = ("wheatnet", *YOLOX_SIZES)
STEPS = 1200
GPU_BATCH, CPU_BATCH = 64, 8


@dataclass(frozen=True)
class Variant:
    method: str
    carafe: bool = False
    iaff: bool = False

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise FieldmapError(f"'{self.method}' is not a paper's ear detector. Give one of: {', '.join(METHODS)}.")
        if self.method not in YOLOX_SIZES and (self.carafe or self.iaff):
            raise FieldmapError("CARAFE and iAFF are parts of YOLOX. Leave them out, or choose a YOLOX method.")

    @property
    def name(self) -> str:
        return self.method + "+carafe" * self.carafe + "+iaff" * self.iaff

    @property
    def card(self) -> dict[str, Any]:
        """What it takes to run the network."""
        method = "yolox" if self.method in YOLOX_SIZES else self.method
        return {"job": "ears", "method": method, "network": self.name, "working_gsd_mm": WORKING_GSD_MM}

    def network(self) -> nn.Module:
        if self.method in YOLOX_SIZES:
            return Yolox(*YOLOX_SIZES[self.method], carafe=self.carafe, iaff=self.iaff)
        return wheatnet.WheatNet()


def train_method(
    data: Path,
    out: Path,
    method: str,
    *,
    carafe: bool = False,
    iaff: bool = False,
    gsd_mm: float = 0.6,
    steps: int | None = None,
    credit: str = "",
) -> Model:
    """Train on the folder's `train` split and write a model folder. A checkpoint in `out` lets it resume."""
    variant = Variant(method, carafe, iaff)
    parts = divide(read_labelled(data, "train", gsd_mm))
    batch, steps = GPU_BATCH if device().type == "cuda" else CPU_BATCH, steps or STEPS
    network = learn(variant, parts.seen, steps, batch, out / f"{variant.name}.pt")
    training = {"data": credit, "photos": len(parts.seen), "steps": steps, "batch": batch, "crop_px": CROP_PX}
    model = write_model(variant, network, parts.seen, out)
    return write_card(out, model.card | measured_card(model, parts.aside) | {"training": training})


def learn(variant: Variant, photos: Sequence[LabelledPhoto], steps: int, batch: int, checkpoint: Path) -> nn.Module:
    mosaics = Mosaics(photos, WORKING_GSD_MM)

    def batch_loss(network: nn.Module, rng: np.random.Generator) -> Tensor:
        drawn = mosaics.draw(batch, CROP_PX, rng)
        if variant.method in YOLOX_SIZES:
            return simota.loss(network(drawn.images), drawn.boxes, drawn.weights > 0, CROP_PX)
        return wheatnet.loss(network, drawn.images, drawn.boxes, drawn.weights > 0, generator_from(rng))

    torch.manual_seed(0)
    return fit(variant.network(), batch_loss, steps, checkpoint, rate=2e-3 if variant.method == "yolox-m" else 4e-3)


def write_model(variant: Variant, network: nn.Module, photos: Sequence[LabelledPhoto], out: Path) -> Model:
    """The network in 8 bits, with ranges set on those photos, and a card that has no threshold yet."""
    mosaics = Mosaics(photos[:: max(1, len(photos) // 100)], WORKING_GSD_MM)
    images = mosaics.draw(32, CROP_PX, np.random.default_rng(0)).images
    # YOLOX's narrow first layers give values too uneven for 8 bits, and hold few of its weights.
    keep_float = [".*/to8/.*"] if variant.method in YOLOX_SIZES else []
    if variant.method not in YOLOX_SIZES:
        images = nn.functional.interpolate(images[..., :96, :96], scale_factor=float(ZOOMS[2]), mode="bilinear")
    examples = images.permute(0, 2, 3, 1).byte().contiguous().cpu().numpy()
    export(network, out / "network.onnx", list(examples[:, None]), any_size=True, keep_float=keep_float)
    return write_card(out, variant.card)

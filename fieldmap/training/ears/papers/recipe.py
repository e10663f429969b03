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
from fieldmap.imagery.decode import resample
from fieldmap.models.model import Model, write_card
from fieldmap.training.cameras import generator_from
from fieldmap.training.ears.card import measured_card
from fieldmap.training.ears.division import Division, divide
from fieldmap.training.ears.papers import simota, wheatnet
from fieldmap.training.ears.papers.yolox import Yolox
from fieldmap.training.export import export
from fieldmap.training.labels import LabelledPhoto, read_labelled
from fieldmap.training.labels.seen import record_seen
from fieldmap.training.loop import device, fit
from fieldmap.training.mosaics import Mosaics
from fieldmap.training.runs import checkpoints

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
        if not self.is_yolox and (self.carafe or self.iaff):
            raise FieldmapError("CARAFE and iAFF are parts of YOLOX. Leave them out, or choose a YOLOX method.")

    @property
    def is_yolox(self) -> bool:
        return self.method in YOLOX_SIZES

    @property
    def name(self) -> str:
        return self.method + "+carafe" * self.carafe + "+iaff" * self.iaff

    @property
    def card(self) -> dict[str, Any]:
        """What it takes to run the network."""
        method = "yolox" if self.is_yolox else self.method
        return {"job": "ears", "method": method, "network": self.name, "working_gsd_mm": WORKING_GSD_MM}

    def network(self) -> nn.Module:
        if self.is_yolox:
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
    classes: str = "",
    steps: int | None = None,
    credit: str = "",
) -> Model:
    """Train on the `train` split and write a model folder. A stopped run resumes from `out`."""
    variant = Variant(method, carafe, iaff)
    photos = read_labelled(data, "train", gsd_mm, classes=classes, finest_mm=WORKING_GSD_MM / 2)
    parts = divide(photos)
    if not all(any(len(photo.boxes) for photo in part) for part in (parts.seen, parts.aside)):
        raise FieldmapError(f"{data} has too few photos with ears in its train split. Label more.")
    batch = GPU_BATCH if device().type == "cuda" else CPU_BATCH
    steps = steps or STEPS
    with checkpoints(out, photos, None, variant, steps, batch) as saved:
        network = learn(variant, parts.seen, steps, batch, saved / "network.pt")
        return write_model(variant, network, parts, out, {"data": credit, "steps": steps, "batch": batch})


def learn(variant: Variant, photos: Sequence[LabelledPhoto], steps: int, batch: int, checkpoint: Path) -> nn.Module:
    mosaics = Mosaics(photos, WORKING_GSD_MM)

    def batch_loss(network: nn.Module, rng: np.random.Generator) -> Tensor:
        drawn = mosaics.draw(batch, CROP_PX, rng)
        if variant.is_yolox:
            return simota.loss(network(drawn.images), drawn.boxes, drawn.weights > 0, CROP_PX)
        return wheatnet.loss(network, drawn.images, drawn.boxes, drawn.weights > 0, generator_from(rng))

    torch.manual_seed(0)
    return fit(variant.network(), batch_loss, steps, checkpoint, rate=2e-3 if variant.method == "yolox-m" else 4e-3)


def write_model(variant: Variant, network: nn.Module, parts: Division, out: Path, training: dict[str, Any]) -> Model:
    """Export the network, and measure what was exported."""
    model = export_model(variant, network, parts.seen, out)
    record_seen(out, parts.seen)
    training = training | {"photos": len(parts.seen), "crop_px": CROP_PX}
    return write_card(out, measured_card(model, parts.aside) | {"training": training})


def export_model(variant: Variant, network: nn.Module, photos: Sequence[LabelledPhoto], out: Path) -> Model:
    """The network in 8 bits, with ranges set on those photos, and a card that has no threshold yet."""
    mosaics = Mosaics(photos[:: max(1, len(photos) // 100)], WORKING_GSD_MM)
    if variant.is_yolox:
        # Its narrow first layers give values too uneven for 8 bits, and hold few of its weights.
        examples, keep_float = mosaics.examples(32, CROP_PX), [".*/to8/.*"]
    else:
        examples, keep_float = [resample(image, ZOOMS[2])[None] for (image,) in mosaics.examples(32, 96)], []
    export(network, out / "network.onnx", examples, any_size=True, keep_float=keep_float)
    return write_card(out, variant.card)

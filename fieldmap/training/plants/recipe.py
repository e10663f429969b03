"""Train the plant finder on simulated fields and labelled photos, or fine-tune one."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from fieldmap.models.model import Model, find_model, write_card
from fieldmap.training.export import export
from fieldmap.training.labels import LabelledPhoto
from fieldmap.training.labels.classes import PLANTS
from fieldmap.training.labels.photos import read_labelled, read_train_and_val, refuse_coarse
from fieldmap.training.labels.seen import record_seen
from fieldmap.training.loop import as_input, fit, on_device
from fieldmap.training.plants.network import PlantNet, loss, targets
from fieldmap.training.plants.samples import CROP_PX, KEPT_MM, WORKING_MM, Marked, labelled, simulated, varied_crop
from fieldmap.training.plants.scores import best_threshold, measure, score, visible_by_stage
from fieldmap.training.recover import recover
from fieldmap.training.runs import checkpoints, write_tuned

log = logging.getLogger(__name__)
STEPS, TUNING_STEPS, BATCH = 12_000, 400, 8
COARSEST_MM = 5.0
USES = 30
"""How often a scene is cut from, on average. Drawing one costs as much as training on three crops."""


def train_plants(
    data: Path | None,
    out: Path,
    *,
    gsd_mm: float | None = None,
    classes: str = "",
    steps: int | None = None,
    scenes: int = 20,
    credit: str = "",
) -> Model:
    """Needs no `data`, but mixes in its train split. It is scored on `scenes` of each simulated condition."""
    photos = read_labelled(data, "train", gsd_mm, kind=PLANTS, classes=classes, finest_mm=KEPT_MM) if data else []
    refuse_coarse(photos, COARSEST_MM)
    steps = steps or STEPS
    torch.manual_seed(0)
    with checkpoints(out, photos, None, steps) as saved:
        train_network(PlantNet(), out, photos, 1, steps, saved, 4e-3)
        log.info("Scoring on simulated fields")
        card = {
            "job": "plants",
            "training_data": f"Fields simulated by fieldmap, and {len(photos)} labelled photos. {credit}".strip(),
            "verified": False,
            "steps": steps,
            "working_gsd_mm": WORKING_MM,
            "coarsest_gsd_mm": COARSEST_MM,
            "closed_cover": 0.35,
            "threshold": 0.15,
            "visible_by_stage": visible_by_stage(3 * scenes),
        }
        card["threshold"] = best_threshold(write_card(out, card), 3 * scenes)
        record_seen(out, photos)
        return write_card(out, card | measure(write_card(out, card), scenes))


def fine_tune_plants(
    data: Path,
    out: Path,
    base: str | Path | None = None,
    *,
    gsd_mm: float | None = None,
    classes: str = "",
    steps: int | None = None,
    credit: str = "",
) -> Model:
    """Adapt a model, by default the shipped one, to a farm's own labels. Half of each batch stays simulated."""
    start, steps = find_model("plants", base), steps or TUNING_STEPS
    photos, val = read_train_and_val(data, gsd_mm, kind=PLANTS, classes=classes, finest_mm=KEPT_MM)
    refuse_coarse([*photos, *val], COARSEST_MM)
    with checkpoints(out, photos, start, steps) as saved:
        train_network(recover(PlantNet(), start.folder / "network.onnx"), out, photos, BATCH // 2, steps, saved, 3e-4)
        record_seen(out, photos, start)
        return write_tuned(out, start, {}, {"data": credit, "photos": len(photos), "steps": steps}, val, score)


def train_network(
    network: PlantNet, out: Path, photos: Sequence[LabelledPhoto], real: int, steps: int, saved: Path, rate: float
) -> None:
    """Write `network.onnx`. If there are photos, `real` of each batch come from them."""
    marked, real = [labelled(photo) for photo in photos], real if photos else 0
    pool = steps * (BATCH - real) // USES + 1

    def draw(rng: np.random.Generator) -> list[Marked]:
        crops = [varied_crop(simulated(int(seed)), rng) for seed in rng.integers(pool, size=BATCH - real)]
        return crops + [varied_crop(marked[rng.integers(len(marked))], rng) for _ in range(real)]

    def batch_loss(network: PlantNet, rng: np.random.Generator) -> Tensor:
        crops = draw(rng)
        wanted = on_device([targets(plants, leaves, CROP_PX) for _, plants, leaves in crops])
        return loss(network(as_input([image for image, *_ in crops])), wanted)

    network, rng = fit(network, batch_loss, steps, saved / "plants.pt", rate=rate), np.random.default_rng(0)
    examples = [image[None] for _ in range(min(steps, 100) // BATCH + 1) for image, *_ in draw(rng)]
    export(network, out / "network.onnx", examples, any_size=True, keep_float=[".*/heart/.*", ".*/leaves/.*"])

"""Train the plant finder on simulated fields, and measure it for its card."""

import functools
import logging
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from fieldmap.core.arrays import Array, Points
from fieldmap.imagery.decode import resample
from fieldmap.models.model import Model, write_card
from fieldmap.simulate.maize.conditions import draw_conditions
from fieldmap.simulate.maize.top import scene
from fieldmap.training.augment import recolour, rephotograph
from fieldmap.training.export import export
from fieldmap.training.loop import as_input, device, fit
from fieldmap.training.plants.labelled import Marked, read_patches
from fieldmap.training.plants.network import PlantNet, loss, targets
from fieldmap.training.plants.scores import DRAWN_MM, best_threshold, measure, visible_by_stage

log = logging.getLogger(__name__)
WORKING_MM, KEPT_MM = 4.0, 3.0
STAGES = (2.5, 10.5)
SCENE_M, CROP_PX, BATCH = 1.5, 256, 8
USES = 30
"""How often a scene is cut from, on average. Drawing one costs as much as training on three crops."""


def train_plants(out: Path, *, steps: int = 12_000, scenes: int = 20, labels: Path | None = None) -> Model:
    """Needs no data, but mixes in the checked patches of `labels`. It is scored on `scenes` of each condition."""
    real = read_patches(labels, KEPT_MM, round(1000 * SCENE_M / KEPT_MM)) if labels else []
    torch.manual_seed(0)
    pool = steps * BATCH // USES + 1

    def batch_loss(network: PlantNet, rng: np.random.Generator) -> Tensor:
        crops = [_crop(_scene(int(seed)), rng) for seed in rng.integers(pool, size=BATCH - bool(real))]
        crops += [_crop(real[int(rng.integers(len(real)))], rng)] if real else []
        wanted = np.stack([targets(plants, leaves, CROP_PX) for _, plants, leaves in crops])
        return loss(network(as_input([image for image, *_ in crops])), torch.from_numpy(wanted).to(device()))

    network = fit(PlantNet(), batch_loss, steps, out / "checkpoints" / "plants.pt", rate=4e-3)
    rng = np.random.default_rng(0)
    examples = [_crop(_scene(int(seed)), rng)[0][None] for seed in rng.integers(pool, size=min(steps, 100))]
    export(network, out / "network.onnx", examples, any_size=True, keep_float=[".*/heart/.*", ".*/leaves/.*"])
    log.info("Scoring on simulated fields")
    card = {
        "job": "plants",
        "training_data": f"Fields simulated by fieldmap, and {len(real)} real patches",
        "verified": False,
        "steps": steps,
        "working_gsd_mm": WORKING_MM,
        "coarsest_gsd_mm": 5.0,
        "closed_cover": 0.35,
        "threshold": 0.15,
        "visible_by_stage": visible_by_stage(3 * scenes),
    }
    card["threshold"] = best_threshold(write_card(out, card), 3 * scenes)
    return write_card(out, card | measure(write_card(out, card), scenes))


def _scene(seed: int) -> Marked:
    encoded, plants, leaves = _encoded_scene(seed)
    return cv2.imdecode(encoded, cv2.IMREAD_COLOR), plants, leaves


@functools.cache
def _encoded_scene(seed: int) -> tuple[Array, Points, Array]:
    """Kept as a JPEG, since thousands are."""
    rng = np.random.default_rng([1, seed])
    view = scene(draw_conditions(rng, STAGES), SCENE_M, DRAWN_MM, rng)
    image = resample(view.image, DRAWN_MM / KEPT_MM)
    options = [cv2.IMWRITE_JPEG_QUALITY, 93, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
    return cv2.imencode(".jpg", image, options)[1], view.plants * DRAWN_MM / KEPT_MM, view.leaves


def _crop(marked: Marked, rng: np.random.Generator) -> Marked:
    image, plants, leaves = marked
    cut_px = round(CROP_PX * WORKING_MM / KEPT_MM * np.exp(rng.uniform(-0.18, 0.18)))
    corner = rng.integers(len(image) - cut_px + 1, size=2)
    image = image[corner[1] : corner[1] + cut_px, corner[0] : corner[0] + cut_px]
    plants = (plants - corner) * CROP_PX / cut_px
    inside = ((plants > 0) & (plants < CROP_PX)).all(1)
    image, plants = rephotograph(recolour(image, rng, rng.uniform(0, 0.8)), CROP_PX, rng, 1.35), plants[inside]
    leaves = leaves[inside]
    if rng.random() < 0.1:  # the black beyond a photo's edge
        edge = rng.integers(CROP_PX // 2)
        image[:edge], leaves, plants = 0, leaves[plants[:, 1] > edge], plants[plants[:, 1] > edge]
    if rng.random() < 0.5:
        image, plants = cv2.transpose(image), plants[:, ::-1]
    for axis in np.flatnonzero(rng.random(2) < 0.5):
        image, plants[:, axis] = cv2.flip(image, int(1 - axis)), CROP_PX - plants[:, axis]
    return image, plants, leaves

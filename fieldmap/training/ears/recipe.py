"""Train the ear detector in stages, so that its error at new sites is measured before it sees them."""

import hashlib
import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from fieldmap.core.errors import FieldmapError
from fieldmap.models.model import Model, find_model, write_card
from fieldmap.training.augment import recompress
from fieldmap.training.backbones import RESNET18
from fieldmap.training.ears.mosaics import Mosaics
from fieldmap.training.ears.network import EarNet, loss, targets
from fieldmap.training.ears.scores import RESOLUTIONS_MM, counts_at, detect, score, site_errors
from fieldmap.training.export import export
from fieldmap.training.labels import LabelledPhoto, read_labelled
from fieldmap.training.loop import as_input, device, fit

WORKING_GSD_MM = 1.5
MEASURABLE_PHOTOS = 5
WEIGHTS = "weights.safetensors"
CROP_PX = 256
BATCH = 6
STEPS, TUNING_STEPS = 14_000, 300
MOST_BIAS_PCT, MOST_AP_LOSS = 5, 0.03
"""Imagery that costs more than either is refused. A count can stay right while misses and false ears cancel."""
UNMEASURED_SITE_SD = 0.15


@dataclass(frozen=True)
class Division:
    common: list[LabelledPhoto]
    """Of the large sites."""
    rare: list[LabelledPhoto]
    """Of sites with too few photos to measure a site's error on."""
    left_out: list[LabelledPhoto]
    """Of the next smallest sites, which only the last stage sees."""
    aside: list[LabelledPhoto]
    """Every twelfth photo of the large sites. No stage sees them."""


def divide(photos: Sequence[LabelledPhoto]) -> Division:
    """The small sites are those that together hold no more than an eighth of the photos."""
    sizes = Counter(photo.site for photo in photos if len(photo.boxes))
    ranked = sorted(sizes, key=lambda site: (sizes[site], site))
    totals = np.cumsum([sizes[site] for site in ranked])
    small = {site for site, total in zip(ranked, totals, strict=True) if total <= len(photos) / 8}
    common = [photo for photo in photos if photo.site not in small]
    return Division(
        [photo for number, photo in enumerate(common) if number % 12],
        [photo for photo in photos if photo.site in small and sizes[photo.site] < MEASURABLE_PHOTOS],
        [photo for photo in photos if photo.site in small and sizes[photo.site] >= MEASURABLE_PHOTOS],
        common[::12],
    )


def train_stage(
    network: EarNet, photos: Sequence[LabelledPhoto], steps: int, checkpoint: Path, rate: float, gsd_mm: float
) -> EarNet:
    mosaics = Mosaics(photos, gsd_mm)

    def batch_loss(network: EarNet, rng: np.random.Generator) -> Tensor:
        samples = [mosaics.draw(CROP_PX, rng) for _ in range(BATCH)]
        wanted = torch.from_numpy(np.stack([targets(sample.boxes, CROP_PX) for sample in samples]))
        exact = torch.tensor([float(sample.exact_boxes) for sample in samples])
        output = network(as_input([sample.image for sample in samples]))
        return loss(output, wanted.to(device()), exact.to(device()))

    return fit(network, batch_loss, steps, checkpoint, rate=rate, seed=len(photos))


def train_ears(data: Path, out: Path, *, gsd_mm: float = 0.6, steps: int = STEPS, credit: str = "") -> Model:
    """Train on the folder's `train` split and write a model folder. Checkpoints in `out` let it resume."""
    photos = read_labelled(data, "train", gsd_mm)
    parts = divide(photos)
    aside, early_photos = parts.aside, parts.common + parts.rare
    if not parts.common:
        raise FieldmapError(f"{data} has too few photos in its train split. Give at least two.")
    network = EarNet()
    if not (out / "coarse.pt").exists():
        network.backbone.pretrained()

    # A coarser picture holds more ears, so the first steps teach more for their cost.
    network = train_stage(network, parts.common, round(steps * 4 / 14), out / "coarse.pt", 2e-3, 2.0)
    network = train_stage(network, early_photos, round(steps * 7 / 14), out / "fine.pt", 1.2e-3, WORKING_GSD_MM)
    early = _calibrated(network, out / "before_last_stage", early_photos, aside)
    unseen = parts.left_out or aside
    new_site_sd, per_ear = site_errors(unseen, counts_at(detect(early, unseen)[1], early.card["threshold"]))
    sites = sorted({photo.site for photo in parts.left_out})
    by_site = {site: score(early, [photo for photo in unseen if photo.site == site]) for site in sites}

    seen = early_photos + parts.left_out
    network = train_stage(network, seen, round(steps * 3 / 14), out / "final.pt", 4e-4, WORKING_GSD_MM)
    model = _calibrated(network, out, seen, aside)
    scores = {gsd: score(model, [photo.resampled(gsd) for photo in aside]) for gsd in RESOLUTIONS_MM if gsd >= gsd_mm}
    least_ap = max((found["ap50"] for found in scores.values()), default=0) - MOST_AP_LOSS
    holding = itertools.takewhile(
        lambda gsd: abs(scores[gsd]["count_bias_pct"]) <= MOST_BIAS_PCT and scores[gsd]["ap50"] >= least_ap, scores
    )
    sides_mm = [np.sqrt((photo.boxes[:, 2:] - photo.boxes[:, :2]).prod(axis=1)) * photo.gsd_mm for photo in photos]
    card = {
        "network": f"ResNet-18 to layer 3 ({RESNET18}, Apache-2.0), feature pyramid, centre heatmap; 8-bit",
        "coarsest_gsd_mm": max([WORKING_GSD_MM, *holding]),
        "usual_ear_mm": round(float(np.median(np.concatenate(sides_mm))), 1),
        "training": {"data": credit, "photos": len(seen), "steps": steps, "batch": BATCH, "crop_px": CROP_PX},
        "errors": {
            "new_site_sd": round(new_site_sd if parts.left_out else max(new_site_sd, UNMEASURED_SITE_SD), 3),
            "variance_per_ear": round(per_ear, 3),
            "sites_left_out": by_site,
            "method": "Measured before the last stage, at sites that only the last stage trains on.",
        },
        "scores": {"photos": f"{len(aside)} kept out of training; they also set the threshold", "by_gsd_mm": scores},
    }
    _save_weights(network, out)
    return write_card(out, model.card | card)


def fine_tune_ears(
    data: Path,
    out: Path,
    base: str | Path | None = None,
    *,
    gsd_mm: float = 0.6,
    steps: int = TUNING_STEPS,
    credit: str = "",
) -> Model:
    """Adapt a model, by default the shipped one, to a farm's own labels. Every fourth photo sets the threshold."""
    start, photos = find_model("ears", base), read_labelled(data, "train", gsd_mm)
    if len(photos) < 8:
        raise FieldmapError(f"{data} has too few photos to fine-tune on. Give at least 8.")
    if out.resolve() == start.folder:
        raise FieldmapError(f"{out} is the model to start from. Give --out another folder.")
    network = EarNet()
    network.load_state_dict(load_file(start.folder / WEIGHTS))
    seen, aside = [photo for number, photo in enumerate(photos) if number % 4], photos[::4]
    # Named after its labels and start, so that new answers are not taken for a finished run.
    key = hashlib.sha256(b"".join([start.digest.encode(), *(photo.boxes.tobytes() for photo in photos)])).hexdigest()
    network = train_stage(network, seen, steps, out / f"tuned-{key[:8]}.pt", 1.5e-4, WORKING_GSD_MM)
    model = _calibrated(network, out, seen, aside)
    _save_weights(network, out)
    tuning = {"data": credit, "photos": len(seen), "steps": steps, "from": f"{start.folder.name} {start.digest}"}
    scores = {"photos": f"{len(aside)} of the farm's, which also set the threshold"} | score(model, aside)
    return write_card(out, start.card | model.card | {"fine_tuning": tuning, "scores": scores})


def _save_weights(network: EarNet, folder: Path) -> None:
    """To fine-tune from. The 8-bit network cannot be trained further."""
    weights = {name: (value.half() if value.ndim > 1 else value) for name, value in network.state_dict().items()}
    save_file({name: value.contiguous().cpu() for name, value in weights.items()}, folder / WEIGHTS)


def _calibrated(network: EarNet, folder: Path, seen: Sequence[LabelledPhoto], aside: Sequence[LabelledPhoto]) -> Model:
    """The exported network, with the threshold at which it counts the photos kept aside without bias."""
    mosaics, rng = Mosaics(seen[:: max(1, len(seen) // 200)], WORKING_GSD_MM), np.random.default_rng(0)
    examples = [mosaics.draw(CROP_PX, rng).image[None] for _ in range(48)]
    export(network, folder / "network.onnx", examples, any_size=True)
    card = {"job": "ears", "working_gsd_mm": WORKING_GSD_MM}
    # A drone's photo is resampled and compressed on its way to the network; a close-up is not.
    flown = [photo.resampled(1.3) for photo in aside]
    flown = [replace(photo, image=recompress(cv2.GaussianBlur(photo.image, (0, 0), 0.45), 90)) for photo in flown]
    scores = np.concatenate([ears.scores for ears in detect(write_card(folder, card), [*aside, *flown])[1]] + [[0.02]])
    labelled = 2 * sum(len(photo.boxes) for photo in aside)
    return write_card(folder, card | {"threshold": round(float(np.sort(scores)[::-1][: labelled + 1][-1]), 4)})

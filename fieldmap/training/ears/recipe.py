"""Train the ear detector in two stages, so that its error at new sites is measured before it sees them."""

import itertools
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from fieldmap.core.errors import FieldmapError
from fieldmap.models.model import Model, write_card
from fieldmap.training.augment import recompress
from fieldmap.training.backbones import RESNET18
from fieldmap.training.ears.mosaics import Mosaics
from fieldmap.training.ears.network import EarNet, loss, targets
from fieldmap.training.ears.scores import RESOLUTIONS_MM, counts_at, detect, score, site_errors
from fieldmap.training.export import export
from fieldmap.training.labels import LabelledPhoto, read_labelled
from fieldmap.training.loop import as_input, device, fit

WORKING_GSD_MM = 2.0
CROP_PX = 256
BATCH = 6
MOST_BIAS_PCT = 5
"""Imagery so coarse that counts move by more than this is refused."""
UNMEASURED_SITE_SD = 0.15


def divide(photos: Sequence[LabelledPhoto]) -> tuple[list[LabelledPhoto], list[LabelledPhoto], list[LabelledPhoto]]:
    """Photos for both stages, photos of the sites that only the second stage sees, and photos that neither sees.

    The smallest sites are left out of the first stage, up to an eighth of the photos.
    """
    sizes = Counter(photo.site for photo in photos if len(photo.boxes))
    ranked = sorted(sizes, key=lambda site: (sizes[site], site))
    totals = np.cumsum([sizes[site] for site in ranked])
    late_sites = {site for site, total in zip(ranked, totals, strict=True) if total <= len(photos) / 8}
    common = [photo for photo in photos if photo.site not in late_sites]
    return (
        [photo for number, photo in enumerate(common) if number % 12],
        [photo for photo in photos if photo.site in late_sites],
        common[::12],
    )


def train_stage(
    network: EarNet, photos: Sequence[LabelledPhoto], steps: int, checkpoint: Path, rate: float, seed: int
) -> EarNet:
    mosaics = Mosaics(photos, WORKING_GSD_MM)

    def batch_loss(network: EarNet, rng: np.random.Generator) -> Tensor:
        samples = [mosaics.draw(CROP_PX, rng) for _ in range(BATCH)]
        wanted = torch.from_numpy(np.stack([targets(sample.boxes, CROP_PX) for sample in samples]))
        exact = torch.tensor([float(sample.exact_boxes) for sample in samples])
        output = network(as_input([sample.image for sample in samples]))
        return loss(output, wanted.to(device()), exact.to(device()))

    return fit(network, batch_loss, steps, checkpoint, rate=rate, seed=seed)


def train_ears(data: Path, out: Path, *, gsd_mm: float = 0.6, steps: int = 10_000, credit: str = "") -> Model:
    """Train on the folder's `train` split and write a model folder. Checkpoints in `out` let it resume."""
    photos = read_labelled(data, "train", gsd_mm)
    both, late, aside = divide(photos)
    if not both:
        raise FieldmapError(f"{data} has too few photos in its train split. Give at least two.")
    network = EarNet()
    if not (out / "first.pt").exists():
        network.backbone.pretrained()

    network = train_stage(network, both, steps * 2 // 5, out / "first.pt", 2e-3, seed=0)
    with tempfile.TemporaryDirectory() as folder:
        early = _calibrated(network, Path(folder), both, aside)
        unseen = [photo for photo in late or aside if len(photo.boxes)]
        new_site_sd, per_ear = site_errors(unseen, counts_at(detect(early, unseen)[1], early.card["threshold"]))

    network = train_stage(network, both + late, steps - steps * 2 // 5, out / "second.pt", 1.2e-3, seed=1)
    model = _calibrated(network, out, both, aside)
    scores = {gsd: score(model, [photo.resampled(gsd) for photo in aside]) for gsd in RESOLUTIONS_MM if gsd >= gsd_mm}
    holding = itertools.takewhile(lambda gsd: abs(scores[gsd]["count_bias_pct"]) <= MOST_BIAS_PCT, scores)
    sides_mm = [np.sqrt((photo.boxes[:, 2:] - photo.boxes[:, :2]).prod(axis=1)) * gsd_mm for photo in photos]
    card = {
        "network": f"ResNet-18 to layer 3 ({RESNET18}, Apache-2.0), feature pyramid, centre heatmap; 8-bit",
        "coarsest_gsd_mm": max([WORKING_GSD_MM, *holding]),
        "usual_ear_mm": round(float(np.median(np.concatenate(sides_mm))), 1),
        "training": {"data": credit, "photos": len(both + late), "steps": steps, "batch": BATCH, "crop_px": CROP_PX},
        "errors": {
            "new_site_sd": round(new_site_sd if late else max(new_site_sd, UNMEASURED_SITE_SD), 3),
            "variance_per_ear": round(per_ear, 3),
            "sites_left_out": sorted({photo.site for photo in late}),
            "method": "Measured after the first stage, at sites that only the second stage trains on.",
        },
        "scores": {"photos": f"{len(aside)} kept out of training; they also set the threshold", "by_gsd_mm": scores},
    }
    return write_card(out, model.card | card)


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

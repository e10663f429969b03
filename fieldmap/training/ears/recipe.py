"""Train the ear detector in two stages, so that its error at new sites is measured before it sees them."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from fieldmap.training.ears.mosaics import Mosaics
from fieldmap.training.ears.network import EarNet, loss, targets
from fieldmap.training.labels import LabelledPhoto
from fieldmap.training.loop import as_input, device, fit

WORKING_GSD_MM = 2.0
CROP_PX = 256
BATCH = 6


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

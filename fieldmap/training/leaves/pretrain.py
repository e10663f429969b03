"""Training the side-view network on simulated plants, with a few real ones whose tips are marked."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from torch import Tensor
from torch.nn import functional

from fieldmap.training.leaves.network import SIZE_PX, SideNet, density_loss, tip_loss
from fieldmap.training.leaves.photos import Photo, simulated, varied
from fieldmap.training.loop import as_input, fit

BATCH = 8


def pretrain(network: SideNet, tipped: Sequence[Photo], steps: int, checkpoint: Path) -> SideNet:
    def loss(network: SideNet, rng: np.random.Generator) -> Tensor:
        real = [varied(tipped[int(rng.integers(len(tipped)))], SIZE_PX, rng)] if tipped and rng.random() < 0.4 else []
        return _loss(network, real + [simulated(SIZE_PX, rng) for _ in range(BATCH - len(real))])

    return fit(network, loss, steps, checkpoint, rate=3e-3, seed=1)


def _loss(network: SideNet, batch: Sequence[Photo]) -> Tensor:
    counts, tips, density = network(as_input([photo.image for photo in batch]))
    wanted = counts.new_tensor([photo.leaves for photo in batch])
    total = 0.3 * functional.huber_loss(counts, wanted, reduction="sum")
    for number, photo in enumerate(batch):
        if photo.tips is not None:
            total = total + 0.5 * tip_loss(tips[number], photo.tips)
        if photo.roots is not None:
            total = total + density_loss(density[number], photo.roots)
    return total / len(batch)

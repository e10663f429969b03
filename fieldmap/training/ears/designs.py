"""The two shipped ear networks, and how each is trained."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor, nn

from fieldmap.core.arrays import Array
from fieldmap.training.dinov2 import DINOV2
from fieldmap.training.ears import accurate
from fieldmap.training.ears.fast import FastNet
from fieldmap.training.ears.loss import loss
from fieldmap.training.ears.scores import unbiased_threshold
from fieldmap.training.labels import LabelledPhoto
from fieldmap.training.loop import fit, steps_done
from fieldmap.training.mosaics import Mosaics
from fieldmap.training.unexported import Unexported

FIRST_SHARE = 0.55
"""Of the steps."""


@dataclass(frozen=True)
class Design:
    name: str
    description: str
    build: Callable[[float], nn.Module]
    """Given the working resolution."""
    gsd_mm: float
    crop_px: int
    batch: int
    steps: int
    rate: float
    turned: float
    """The share of pictures that are turned freely."""
    pace: Callable[[str], float] = lambda name: 1.0
    muon: bool = False
    final_rate: float = 0.02
    seed: int = 0
    tiles: dict[str, int] = field(default_factory=dict)

    def first_stage(self, share: float) -> "Design":
        """With that share of the usual steps. Its rate stays high enough to go on from."""
        return replace(self, steps=max(2, round(self.steps * share * FIRST_SHARE)), final_rate=0.2)

    def last_stage(self, share: float, first: Unexported) -> "Design":
        steps = max(2, round(self.steps * share * (1 - FIRST_SHARE)))
        return replace(self, build=lambda gsd_mm: first.module, steps=steps, rate=self.rate / 2, seed=1)

    def train(
        self,
        seen: Sequence[LabelledPhoto],
        aside: Sequence[LabelledPhoto],
        checkpoint: Path,
        guessed: Sequence[tuple[LabelledPhoto, Array]] = (),
        minutes: float | None = None,
    ) -> Unexported:
        """The trained network, with the threshold that `aside` sets."""
        mosaics = Mosaics(seen, self.gsd_mm, guessed)

        def batch_loss(network: nn.Module, rng: np.random.Generator) -> Tensor:
            batch = mosaics.draw(self.batch, self.crop_px, rng, self.turned)
            return loss(network(batch.images), batch)

        network = fit(
            self.build(self.gsd_mm),
            batch_loss,
            self.steps,
            checkpoint,
            rate=self.rate,
            final_rate=self.final_rate,
            seed=self.seed,
            minutes=minutes,
            pace=self.pace,
            muon=self.muon,
        )
        budget = {"steps": steps_done(checkpoint), "batch": self.batch, "crop_px": self.crop_px}
        card: dict[str, Any] = {"network": self.description, "working_gsd_mm": self.gsd_mm, "tiles": self.tiles}
        model = Unexported(network, card | {"training": budget})
        model.card["threshold"] = unbiased_threshold(model, aside)
        return model


ACCURATE = Design(
    "accurate",
    f"DINOv2-small ({DINOV2}, Apache-2.0) with a convolutional head",
    accurate.pretrained,
    gsd_mm=0.8,
    crop_px=288,
    batch=4,
    steps=3000,
    rate=5e-4,
    turned=0.15,
    pace=accurate.pace,
    tiles={"size_px": 512, "halo_px": 48},
)
DEFAULT = Design(
    "default",
    "A small residual network, distilled from the accurate model",
    FastNet,
    gsd_mm=1.9,
    crop_px=160,
    batch=16,
    steps=29500,
    rate=4e-3,
    turned=0.1,
    muon=True,
    tiles={"size_px": 1760, "halo_px": 16},
)

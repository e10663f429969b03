"""The network that finds hills in a picture of local contrast, and its training."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fieldmap.core.arrays import Array, Points
from fieldmap.crops.rice.contrast import GSD_MM, measure_contrast
from fieldmap.crops.rice.find import STRIDE
from fieldmap.simulate.rice.conditions import draw_conditions
from fieldmap.training.backbones import conv_unit
from fieldmap.training.export import export
from fieldmap.training.hills.closeups import Closeup
from fieldmap.training.hills.scenes import Scene, draw_machine, draw_scene
from fieldmap.training.loop import as_input, device, fit

SIDE_PX, BATCH, VIEWS = 128, 8, 3
HIT_CELLS, MISS_CELLS = 1.4, 2.2
"""Cells this near a hill are to fire, and those this far are not."""
FAINTEST = 2.6
"""In robust deviations of the ground."""


class Finder(nn.Module):
    """For each 2 cm cell: the log odds of a hill close by, and the way to it. It sees about 40 cm around."""

    def __init__(self) -> None:
        super().__init__()
        self.near = nn.Sequential(conv_unit(3, 16, 5, 2), conv_unit(16, 16))
        self.down = conv_unit(16, 32, 3, 2)
        self.wide = nn.ModuleList(
            nn.Sequential(nn.Conv2d(32, 32, 3, 1, step, step, bias=False), nn.BatchNorm2d(32), nn.ReLU(inplace=True))
            for step in (1, 2, 4)
        )
        self.up = nn.Sequential(conv_unit(32, 16, 1), nn.Upsample(scale_factor=2))
        self.mix = conv_unit(16, 16)
        self.head = nn.Conv2d(16, 3, 3, padding=1)
        self.head.bias = nn.Parameter(torch.tensor([-3.0, 0, 0]))

    def forward(self, pixels: Tensor) -> Tensor:
        near = self.near((pixels - 128) / 32)
        wide = self.down(near)
        for layer in self.wide:
            wide = wide + layer(wide)
        return self.head(self.mix(near + self.up(wide)))


def train_finder(folder: Path, closeups: Sequence[Closeup], steps: int, checkpoint: Path) -> None:
    """Write `finder.onnx`."""
    views = [view for seed in range(max(4, steps // 4)) for view in _views(closeups, np.random.default_rng([1, seed]))]

    def batch_loss(network: Finder, rng: np.random.Generator) -> Tensor:
        turned = [_turned(views[index], rng) for index in rng.integers(len(views), size=BATCH)]
        output = network(as_input([picture for picture, _ in turned])).float()
        shift = torch.from_numpy(np.stack([_shifts(hills) for _, hills in turned])).to(device())
        distance = shift.norm(dim=1)
        hit, counted = distance < HIT_CELLS, (distance < HIT_CELLS) | (distance > MISS_CELLS)
        finding = functional.binary_cross_entropy_with_logits(output[:, 0][counted], hit[counted].float())
        placing = ((output[:, 1:] - shift).abs().sum(dim=1) * (distance < MISS_CELLS)).mean()
        return 10 * finding + placing

    network = fit(Finder(), batch_loss, steps, checkpoint, rate=6e-3)
    examples = [picture[None] for picture, _ in views[:: len(views) // 64 + 1]]
    export(network, folder / "finder.onnx", examples, any_size=True, keep_float=[".*head.*"])


def _views(closeups: Sequence[Closeup], rng: np.random.Generator) -> list[tuple[Array, Points]]:
    """One paddy through several cameras. Its hills range far wider than any one crop's, down to faint flecks."""
    conditions = replace(
        draw_conditions(rng),
        length_m=rng.uniform(0.07, 0.17) if rng.random() < 0.8 else rng.uniform(0.17, 0.25),
        uneven=rng.uniform(0.05, 0.3),
        opacity=min(rng.uniform(0.45, 1.6), 1),
    )
    machine = draw_machine(rng, *(rng.random(2) ** 4 * 0.25))
    machine = replace(machine, hill_spacing_m=max(machine.hill_spacing_m, 0.8 * conditions.length_m))
    if rng.random() < 0.25:
        machine = replace(machine, jitter_m=rng.uniform(0.015, 0.03))
    if rng.random() < 0.15:
        machine = replace(machine, missing=rng.uniform(0.1, 1.4))
    scene = draw_scene(SIDE_PX * GSD_MM / 1000, 1.6, machine, rng, closeups, conditions, bund=rng.random() < 0.1)
    scene = scene.resampled(2.56)
    views = [_seen(scene.photographed(rng.choice([2.56, 4, 5, 5, 6.4]), rng, 1.1), rng) for _ in range(VIEWS)]
    return [view for view in views if view]


def _seen(scene: Scene, rng: np.random.Generator) -> tuple[Array, Points] | None:
    """None if the hills hardly show: such pictures would teach the network to guess them from the rows."""
    hills = scene.hills
    if rng.random() < 0.08:
        edge_px = rng.integers(len(scene.image) // 3)
        scene.image[:, :edge_px] = 0  # beyond the photo
        hills = hills[hills[:, 0] > edge_px - 4]
    contrast, hills_m = measure_contrast(scene.image, scene.gsd_mm), hills * scene.gsd_mm / 1000
    if len(hills) and np.median(contrast.peak(hills_m) / contrast.deviation[contrast.index(hills_m)]) < FAINTEST:
        return None
    return contrast.picture, hills_m * 1000 / GSD_MM


def _turned(view: tuple[Array, Points], rng: np.random.Generator) -> tuple[Array, Points]:
    picture, hills = view
    if rng.random() < 0.5:
        picture, hills = picture.transpose(1, 0, 2), hills[:, ::-1]
    flips = rng.random(2) < 0.5
    return np.flip(picture, tuple(np.flatnonzero(flips[::-1]))), np.where(flips, SIDE_PX - hills, hills)


def _shifts(hills: Points) -> Array:
    """From each cell to the nearest hill, in cells."""
    side = SIDE_PX // STRIDE
    shifts = np.full((2, side + 16, side + 16), 9, np.float32)
    window = np.indices((7, 7))[::-1] - 3
    for place in hills[(abs(hills - SIDE_PX / 2) < SIDE_PX / 2 + 8).all(axis=1)] / STRIDE + 8:
        column, row = place.astype(int)
        part, towards = shifts[:, row - 3 : row + 4, column - 3 : column + 4], (place % 1 - 0.5)[:, None, None] - window
        np.copyto(part, towards, where=(towards**2).sum(axis=0) < (part**2).sum(axis=0))
    return shifts[:, 8:-8, 8:-8]

"""The network that finds hills in a picture of local contrast, and its training."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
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
from fieldmap.training.hills.material import Material
from fieldmap.training.hills.scenes import Scene, draw_machine, draw_scene
from fieldmap.training.loop import as_input, fit, on_device

SIDE_PX, BATCH, VIEWS = 128, 8, 3
HIT_CELLS, MISS_CELLS = 1.4, 2.2
"""Cells this near a hill are to fire, and those this far are not."""
FAINTEST = 2.6
"""In robust deviations of the ground."""
View = tuple[Array, Points]
"""A picture of contrast, and the hills in its pixels."""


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


def train_finder(network: Finder, folder: Path, material: Material, steps: int, checkpoint: Path, rate: float) -> None:
    """Write `finder.onnx`."""
    real = [(measure_contrast(s.image, s.gsd_mm).picture, s.hills * s.gsd_mm / GSD_MM) for s in material.labelled]
    real_count = round(BATCH * material.labelled_share) if real else 0
    seeds = range(max(4, steps * (BATCH - real_count) // BATCH // 4))
    views = [view for seed in seeds for view in _views(material.closeups, np.random.default_rng([1, seed]))]

    def batch_loss(network: Finder, rng: np.random.Generator) -> Tensor:
        chosen = [views[index] for index in rng.integers(len(views), size=BATCH - real_count)]
        chosen += [_window(real[rng.integers(len(real))], rng) for _ in range(real_count)]
        turned = [_turned(view, rng) for view in chosen]
        output = network(as_input([picture for picture, _ in turned])).float()
        shift = on_device([_shifts(hills) for _, hills in turned])
        distance = shift.norm(dim=1)
        hit, counted = distance < HIT_CELLS, (distance < HIT_CELLS) | (distance > MISS_CELLS)
        finding = functional.binary_cross_entropy_with_logits(output[:, 0][counted], hit[counted].float())
        placing = ((output[:, 1:] - shift).abs().sum(dim=1) * (distance < MISS_CELLS)).mean()
        return 10 * finding + placing

    network = fit(network, batch_loss, steps, checkpoint, rate=rate)
    examples = [picture[None] for picture, _ in views[:: len(views) // 64 + 1]]
    examples += [_window(view, np.random.default_rng(0))[0][None] for view in real[:: len(real) // 16 + 1]]
    export(network, folder / "finder.onnx", examples, any_size=True, keep_float=[".*head.*"])


def _views(closeups: Sequence[Closeup], rng: np.random.Generator) -> list[View]:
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


def _seen(scene: Scene, rng: np.random.Generator) -> View | None:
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


def _window(view: View, rng: np.random.Generator) -> View:
    """A square of a labelled photo's contrast, which may reach a little beyond it. There nothing stands out."""
    picture, hills = view
    spare = np.array(picture.shape[1::-1]) - SIDE_PX
    corner = rng.integers(np.minimum(spare, 0) - 8, np.maximum(spare, 0) + 9)
    shift = np.column_stack([np.eye(2), -corner])
    return cv2.warpAffine(picture, shift, (SIDE_PX, SIDE_PX), borderValue=(128, 128, 128)), hills - corner


def _turned(view: View, rng: np.random.Generator) -> View:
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

"""The frame detector: a small U-shaped network that sees the whole frame from each corner."""

import itertools
from collections import deque
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fieldmap.crops.wheat.frames.maps import STRIDE, VIEW_PX
from fieldmap.training.backbones import Residual, conv_unit
from fieldmap.training.frames.pictures import Painter, Pictures
from fieldmap.training.loop import device, fit
from fieldmap.training.losses import focal_loss

DOWN = (24, 40, 64, 96, 112, 112)
UP = (112, 96, 64, 48, 32)


class FrameNet(nn.Module):
    """Gives the channels of `Maps` at every fourth pixel. The picture's sides are multiples of 64."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = conv_unit(3, DOWN[0], 5, 2)
        self.down = nn.ModuleList(
            nn.Sequential(Residual(inputs, width, 2), Residual(width, width, 1))
            for inputs, width in itertools.pairwise(DOWN)
        )
        self.beside = nn.ModuleList(conv_unit(skip, width, 1) for skip, width in zip(DOWN[-2:0:-1], UP, strict=False))
        self.up = nn.ModuleList(conv_unit(inputs, width) for inputs, width in itertools.pairwise(UP))
        self.last, self.head = conv_unit(UP[-1], UP[-1]), nn.Conv2d(UP[-1], 7, 1)
        nn.init.normal_(self.head.weight, std=0.01)
        self.head.bias = nn.Parameter(torch.tensor([-5.0, 0, 0, -3.5, 0, 0, -3]))

    def forward(self, pixels: Tensor) -> Tensor:
        x, skips = self.stem((pixels - 114) / 58), []
        for stage in self.down:
            x = stage(x)
            skips.append(x)
        for beside, up, skip in zip(self.beside, self.up, skips[-2::-1], strict=True):
            x = up(beside(skip) + functional.interpolate(x, scale_factor=2))
        return self.head(self.last(x))


def train_network(
    network: FrameNet,
    painter: Painter,
    steps: int,
    batch: int,
    checkpoint: Path,
    size_px: int = VIEW_PX,
    **schedule: Any,
) -> FrameNet:
    """`schedule` is passed on to `fit`."""
    # A CPU takes twice as long to draw a picture as to learn from it, so there each is used again, mirrored.
    fresh_share = 1 if device().type == "cuda" else 0.25
    recent: deque[Pictures] = deque(maxlen=1 if fresh_share == 1 else 60)

    def batch_loss(network: FrameNet, rng: np.random.Generator) -> Tensor:
        if len(recent) < 10 or rng.random() < fresh_share:
            with torch.autocast(device().type, enabled=False):
                recent.append(painter.draw(batch, size_px, rng))
        pictures = recent[int(rng.integers(len(recent)))].mirrored(rng)
        return loss(network(pictures.images.contiguous(memory_format=torch.channels_last)), pictures)

    return fit(network, batch_loss, steps, checkpoint, muon=True, **schedule)


def loss(output: Tensor, wanted: Pictures) -> Tensor:
    """Corners and inner edges are wanted where they are hidden too; bars only where they show."""
    output = output.float()
    along = (torch.arange(output.shape[-1], device=output.device) + 0.5) * STRIDE
    cells = torch.stack(torch.meshgrid(along, along, indexing="xy"))
    corners = wanted.corners[..., None, None]
    photo = functional.max_pool2d(wanted.photo.float(), STRIDE)[:, 0]

    to_corners = (corners - cells) / STRIDE
    joined = wanted.sides & wanted.sides.roll(1, 1) & wanted.in_view
    to_corner, corner_cells = _nearest(to_corners, joined)
    own_cell = to_corner.abs().amax(1) <= 0.5
    heat = torch.where(own_cell & (corner_cells < 1), 1, torch.exp(-0.5 * (corner_cells / 1.3) ** 2).clamp(max=0.99))

    sides = (corners.roll(-1, 1) - corners) / STRIDE
    share = (-(to_corners * sides).sum(2, keepdim=True) / (sides**2).sum(2, keepdim=True)).clamp(0, 1)
    to_edge, edge_cells = _nearest(to_corners + share * sides, wanted.sides)
    edge = torch.exp(-0.5 * edge_cells**2) * photo
    bar = (functional.max_pool2d(wanted.seen, STRIDE)[:, 0] * 2).clamp(max=1)
    return (
        focal_loss(output[:, 0], heat) / (3 * len(output))
        + _offset_loss(output[:, 1:3], to_corner, corner_cells < 1.6)
        + 25 * functional.binary_cross_entropy_with_logits(output[:, 3], edge)
        + 3 * _offset_loss(output[:, 4:6], to_edge, (edge_cells < 1.5) * photo)
        + 10 * functional.binary_cross_entropy_with_logits(output[:, 6], bar)
    )


def _nearest(offsets: Tensor, there: Tensor) -> tuple[Tensor, Tensor]:
    """Of four offsets from each cell, the shortest that is there, and its length."""
    length, which = torch.where(there[..., None, None], offsets.norm(dim=2), 1e3).min(1)
    return offsets.gather(1, which[:, None, None].expand(-1, 1, 2, -1, -1))[:, 0], length


def _offset_loss(found: Tensor, wanted: Tensor, where: Tensor) -> Tensor:
    return ((found - wanted).abs().sum(1) * where).sum() / where.sum().clamp(min=1)

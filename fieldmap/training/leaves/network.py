"""One network behind two methods: features to regress the count from, and a heatmap of leaf tips."""

from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fieldmap.core.arrays import Array, Points
from fieldmap.training.backbones import ResNet18, conv_unit
from fieldmap.training.losses import focal_loss

SIZE_PX, BANDS = 256, 4
FROZEN = ("conv1", "bn1", "layer1")
TIP_STRIDE, DENSITY_STRIDE = 4, 8
DENSITY_SCALE = 8  # keeps the density channel near 1 on a leaf


class SideNet(nn.Module):
    """Gives the count, the logits of tips, and the density of leaves that most of the count is summed from."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = ResNet18(stages=3)
        # ImageNet's edges and textures serve as they are, and leaving them saves two fifths of the training time.
        for name in FROZEN:
            self.backbone.get_submodule(name).requires_grad_(False)
        self.from16, self.from8 = conv_unit(256, 64, 1), conv_unit(128, 64, 1)
        self.merge = conv_unit(64, 64)
        self.tips, self.density = nn.Conv2d(64, 4, 1), nn.Conv2d(64, 1, 1)
        self.hidden = nn.Linear(256, 1)
        for head, bias in ((self.tips, -4.0), (self.density, 0.07), (self.hidden, 0.0)):
            nn.init.normal_(head.weight, std=0.003)
            head.bias = nn.Parameter(torch.full((len(head.weight),), bias))

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for name in FROZEN:
            self.backbone.get_submodule(name).eval()
        return self

    def features(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """The last maps at strides 8 and 16."""
        _, at8, at16 = self.backbone(pixels)
        return self.merge(self.from8(at8) + functional.interpolate(self.from16(at16), scale_factor=2)), at16

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x, at16 = self.features(pixels)
        with torch.autocast(x.device.type, enabled=False):  # a thousand cells are summed, so their bias must be exact
            density = self.density(x.float())[:, 0] / DENSITY_SCALE
            count = density.sum((1, 2)) + self.hidden(at16.float().mean((2, 3)))[:, 0]
        return count, functional.pixel_shuffle(self.tips(x), 2)[:, 0].float(), density


class Readout(nn.Module):
    """What is shipped: the logits of tips, and both feature maps averaged over bands from the top to the foot."""

    def __init__(self, network: SideNet) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        maps = self.network.features(pixels)
        fine, deep = (one.reshape(one.shape[0], one.shape[1], BANDS, -1).mean(3) for one in maps)
        return functional.pixel_shuffle(self.network.tips(maps[0]), 2)[:, 0], fine, deep


def bumps(points: Points, stride: int, sigma: float) -> Array:
    """A map for each point, with a Gaussian bump on it."""
    centres = np.arange(SIZE_PX // stride) + 0.5
    across, down = (np.exp(-0.5 * ((centres - at[:, None] / stride) / sigma) ** 2) for at in points.T)
    return (down[:, :, None] * across[:, None]).astype(np.float32)


def tip_loss(logits: Tensor, tips: Points) -> Tensor:
    maps = bumps(tips, TIP_STRIDE, 1.2)
    heat = torch.from_numpy((maps / maps.max((1, 2), keepdims=True)).max(0)).to(logits.device)
    return focal_loss(logits, heat) / 10


def density_loss(density: Tensor, roots: Points) -> Tensor:
    """Squared error of the count in windows of three sizes, so that a leaf placed a little off costs little."""
    maps = bumps(roots, DENSITY_STRIDE, 1.0)
    excess = (density - torch.from_numpy((maps / maps.sum((1, 2), keepdims=True)).sum(0)).to(density.device))[None]
    return torch.stack(
        [
            share * (functional.avg_pool2d(excess, cells, cells // 2, cells // 2) * cells**2).square().sum()
            for cells, share in ((2, 0.5), (4, 0.15), (8, 0.05))
        ]
    ).sum()

"""A narrow network that marks each plant's heart and says how many leaves it shows."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fieldmap.core.arrays import Array, Points
from fieldmap.crops.maize.detect import STRIDE
from fieldmap.training.backbones import Residual, conv_unit
from fieldmap.training.losses import focal_loss

USUAL_LEAVES = 4.5


class PlantNet(nn.Module):
    """Gives, at every fourth pixel, the logit of a heart and the leaves of the plant that would have it there."""

    def __init__(self) -> None:
        super().__init__()
        self.to4 = nn.Sequential(conv_unit(3, 16, stride=2), conv_unit(16, 32, stride=2), conv_unit(32, 32))
        self.to8 = nn.Sequential(conv_unit(32, 64, stride=2), Residual(64, 64, 1))
        self.to16 = nn.Sequential(conv_unit(64, 96, stride=2), Residual(96, 96, 1), conv_unit(96, 64))
        self.merge = conv_unit(64, 64)
        self.heart, self.leaves = nn.Conv2d(64, 4, 1), nn.Conv2d(64, 4, 1)
        for head, bias in ((self.heart, -4.0), (self.leaves, 0.0)):
            nn.init.normal_(head.weight, std=0.01)
            head.bias = nn.Parameter(torch.full((4,), bias))

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        at8 = self.to8(self.to4((pixels - 114) / 58))
        x = self.merge(at8 + functional.interpolate(self.to16(at8), scale_factor=2))
        heart, leaves = (functional.pixel_shuffle(head(x), 2)[:, 0] for head in (self.heart, self.leaves))
        return heart, leaves + USUAL_LEAVES


def targets(plants: Points, leaves: Array, size_px: int) -> Array:
    """Heat, and the leaves of the nearest plant, at each output cell."""
    centres = np.arange(size_px // STRIDE) + 0.5
    if not len(plants):
        return np.zeros((2, len(centres), len(centres)), np.float32)
    sigma = 0.8 + 0.1 * np.nan_to_num(leaves[:, None], nan=USUAL_LEAVES)  # a larger plant's heart is less sharp
    across, down = (np.exp(-0.5 * ((centres - at[:, None] / STRIDE) / sigma) ** 2) for at in plants.T)
    bumps = (down / down.max(1, keepdims=True))[:, :, None] * (across / across.max(1, keepdims=True))[:, None]
    return np.stack([bumps.max(0), leaves[bumps.argmax(0)]]).astype(np.float32)


def loss(output: tuple[Tensor, Tensor], wanted: Tensor) -> Tensor:
    (logits, leaves), heat = (part.float() for part in output), wanted[:, 0]
    weight = heat.square() * (heat > 0.3) * wanted[:, 1].isfinite()
    counting = (weight * (leaves - wanted[:, 1].nan_to_num()).square()).sum() / weight.sum().clamp(min=1)
    return focal_loss(logits, heat) / (heat >= 1).sum().clamp(min=10) + counting

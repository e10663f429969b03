"""The accurate ear network: DINOv2's features, sharpened by a shallow convolutional path."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from fieldmap.training.backbones import Residual, conv_unit
from fieldmap.training.dinov2 import DEPTH, WIDTH, Dinov2
from fieldmap.training.ears.head import box_head

TAPS = (3, 7, 11)


class AccurateNet(nn.Module):
    """Gives an ear's score and box at every eighth pixel."""

    def __init__(self, gsd_mm: float, width: int = 128) -> None:
        super().__init__()
        self.backbone = Dinov2()
        self.spread = conv_unit(WIDTH * len(TAPS), 4 * width, 1)
        self.detail = nn.Sequential(conv_unit(3, 32, 5, 4), conv_unit(32, width, 3, 2))
        self.merge = nn.Sequential(Residual(width, width, 1), Residual(width, width, 1))
        self.head = box_head(width, gsd_mm)

    def forward(self, pixels: Tensor) -> Tensor:
        pixels = (pixels - 114) / 58
        features = functional.pixel_shuffle(self.spread(torch.cat(self.backbone(pixels, TAPS), 1)), 2)
        return self.head(self.merge(self.detail(pixels) + features))


def pretrained(gsd_mm: float) -> AccurateNet:
    network = AccurateNet(gsd_mm)
    network.backbone.pretrained()
    return network


def pace(name: str) -> float:
    """Early layers learn slowest, which keeps what pretraining taught about other light and other plants."""
    if not name.startswith("backbone."):
        return 1
    parts = name.split(".")
    return 0.2 * 0.82 ** (DEPTH - 1 - int(parts[2]) if parts[1] == "blocks" else DEPTH)

"""The networks that class a hill's crop as qualified, floating or damaged. They take BGR values in 0-255."""

import torch
from torch import Tensor, nn

from fieldmap.training.backbones import conv_unit

INCEPTIONS = (
    ((64, 96, 128, 16, 32, 32), (128, 128, 192, 32, 96, 64)),
    (
        (192, 96, 208, 16, 48, 64),
        (160, 112, 224, 24, 64, 64),
        (128, 128, 256, 24, 64, 64),
        (112, 144, 288, 32, 64, 64),
        (256, 160, 320, 32, 128, 128),
    ),
    ((256, 160, 320, 32, 128, 128), (384, 192, 384, 48, 128, 128)),
)
"""GoogLeNet's three groups of modules, by the widths of their six convolutions."""


def _against_ground(pixels: Tensor) -> Tensor:
    """Without the ground's colour and the exposure, which say nothing of the hill."""
    ground = pixels.mean(dim=(2, 3), keepdim=True)
    return (pixels - ground) * (6 / (ground.mean(dim=1, keepdim=True) + 30))


class Compact(nn.Module):
    """For crops of 112 px, at a fiftieth of GoogLeNet's cost."""

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            conv_unit(3, 16, 5, 2),
            conv_unit(16, 32, 3, 2),
            conv_unit(32, 32),
            conv_unit(32, 64, 3, 2),
            conv_unit(64, 64),
            conv_unit(64, 64, 3, 2),
            conv_unit(64, 64),
            conv_unit(64, 64, 3, 2),
        )
        # It keeps where things are, since the hill in the middle is the one that is meant.
        self.head = nn.Sequential(nn.Flatten(), nn.Dropout(0.2), nn.Linear(64 * 16, 3))

    def forward(self, pixels: Tensor) -> Tensor:
        return self.head(self.body(_against_ground(pixels)))


class Inception(nn.Module):
    def __init__(self, inputs: int, widths: tuple[int, ...]) -> None:
        super().__init__()
        one, to_three, three, to_five, five, pooled = widths
        self.outputs = one + three + five + pooled
        self.paths = nn.ModuleList(
            [
                conv_unit(inputs, one, 1),
                nn.Sequential(conv_unit(inputs, to_three, 1), conv_unit(to_three, three, 3)),
                nn.Sequential(conv_unit(inputs, to_five, 1), conv_unit(to_five, five, 5)),
                nn.Sequential(nn.MaxPool2d(3, 1, 1), conv_unit(inputs, pooled, 1)),
            ]
        )

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([path(x) for path in self.paths], dim=1)


class GoogLeNet(nn.Module):
    """The 22 layers for crops of 224 px. Batch normalisation stands in for ImageNet weights and side outputs."""

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = [
            conv_unit(3, 64, 7, 2),
            nn.MaxPool2d(3, 2, 1),
            conv_unit(64, 64, 1),
            conv_unit(64, 192),
        ]
        width = 192
        for group in INCEPTIONS:
            layers.append(nn.MaxPool2d(3, 2, 1))
            for widths in group:
                layers.append(module := Inception(width, widths))
                width = module.outputs
        self.body = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten())
        self.head = nn.Sequential(nn.Dropout(0.4), nn.Linear(width, 3))

    def forward(self, pixels: Tensor) -> Tensor:
        return self.head(self.body(_against_ground(pixels)))

"""YOLOX for one class: CSPDarknet, a path-aggregation neck and decoupled heads."""

import math

import torch
from torch import Tensor, nn

from fieldmap.training.ears.papers.fusion import Carafe, Iaff

PRIOR = 0.01


class Yolox(nn.Module):
    """Gives, for each cell of strides 8, 16 and 32: centre offset, log size in strides, object and class logits.

    `width` is the stem's channels and `depth` the first stage's blocks: 48 and 2 in YOLOX-m.
    """

    def __init__(self, width: int, depth: int, *, carafe: bool = False, iaff: bool = False) -> None:
        super().__init__()
        c4, c8, c16, c32 = (width * times for times in (2, 4, 8, 16))
        # Focus, a 3 x 3 convolution over pixels regrouped in twos, is this 6 x 6 one at stride 2.
        self.to8 = nn.Sequential(
            _unit(3, width, 6, 2),
            _unit(width, c4, 3, 2),
            _Csp(c4, c4, depth, residual=True),
            _unit(c4, c8, 3, 2),
            _Csp(c8, c8, 3 * depth, residual=True),
        )
        self.to16 = nn.Sequential(_unit(c8, c16, 3, 2), _Csp(c16, c16, 3 * depth, residual=True))
        self.to32 = nn.Sequential(_unit(c16, c32, 3, 2), _Spp(c32), _Csp(c32, c32, depth))
        self.narrow32, self.narrow16 = _unit(c32, c16), _unit(c16, c8)
        self.up16, self.up8 = _Up(c16, depth, carafe), _Up(c8, depth, carafe)
        self.down16, self.down32 = _Down(c8, depth, iaff), _Down(c16, depth, iaff)
        self.heads = nn.ModuleList(_Head(channels, c8) for channels in (c8, c16, c32))

    def forward(self, pixels: Tensor) -> Tensor:
        at8 = self.to8((pixels - 114) / 58)
        at16 = self.to16(at8)
        at32 = self.narrow32(self.to32(at16))
        at16 = self.narrow16(self.up16(at32, at16))
        at8 = self.up8(at16, at8)
        at16 = self.down16(at8, at16)
        maps = (at8, at16, self.down32(at16, at32))
        return torch.cat([head(x).flatten(2) for head, x in zip(self.heads, maps, strict=True)], 2).transpose(1, 2)


def _unit(inputs: int, outputs: int, size: int = 1, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs, eps=1e-3), nn.SiLU())


class _Csp(nn.Module):
    """Half the channels pass through bottlenecks, and half go round them."""

    def __init__(self, inputs: int, outputs: int, depth: int, residual: bool = False) -> None:
        super().__init__()
        half, self.residual = outputs // 2, residual
        self.through, self.around, self.join = _unit(inputs, half), _unit(inputs, half), _unit(outputs, outputs)
        self.blocks = nn.ModuleList(nn.Sequential(_unit(half, half), _unit(half, half, 3)) for _ in range(depth))

    def forward(self, x: Tensor) -> Tensor:
        y = self.through(x)
        for block in self.blocks:
            y = y + block(y) if self.residual else block(y)
        return self.join(torch.cat([y, self.around(x)], 1))


class _Spp(nn.Module):
    """Maxima over 5, 9 and 13 cells, each found from the one before."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.narrow, self.join = _unit(channels, channels // 2), _unit(2 * channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        maps = [self.narrow(x)]
        for _ in range(3):
            maps.append(torch.max_pool2d(maps[-1], 5, 1, 2))
        return self.join(torch.cat(maps, 1))


class _Up(nn.Module):
    def __init__(self, channels: int, depth: int, carafe: bool) -> None:
        super().__init__()
        self.double_size = Carafe(channels) if carafe else nn.Upsample(scale_factor=2)
        self.merge = _Csp(2 * channels, channels, depth)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        return self.merge(torch.cat([self.double_size(coarse), fine], 1))


class _Down(nn.Module):
    def __init__(self, channels: int, depth: int, iaff: bool) -> None:
        super().__init__()
        self.halve_size = _unit(channels, channels, 3, 2)
        self.fuse = Iaff(channels) if iaff else None
        self.merge = _Csp(channels if iaff else 2 * channels, 2 * channels, depth)

    def forward(self, fine: Tensor, coarse: Tensor) -> Tensor:
        halved = self.halve_size(fine)
        return self.merge(self.fuse(halved, coarse) if self.fuse else torch.cat([halved, coarse], 1))


class _Head(nn.Module):
    def __init__(self, inputs: int, channels: int) -> None:
        super().__init__()
        self.stem = _unit(inputs, channels)
        self.box_and_object, self.kind = _branch(channels, [0, 0, 0, 0]), _branch(channels, [])

    def forward(self, x: Tensor) -> Tensor:
        x = self.stem(x)
        return torch.cat([self.box_and_object(x), self.kind(x)], 1)


def _branch(channels: int, biases: list[float]) -> nn.Sequential:
    """Gives a value for each of `biases`, and then a logit that starts at the prior."""
    last = nn.Conv2d(channels, len(biases) + 1, 1)
    last.bias = nn.Parameter(torch.tensor([*biases, math.log(PRIOR / (1 - PRIOR))]))
    return nn.Sequential(_unit(channels, channels, 3), _unit(channels, channels, 3), last)

"""The two changes that Yang and others make to YOLOX's neck."""

import torch
from torch import Tensor, nn
from torch.nn import functional

REACH = 5


class Carafe(nn.Module):
    """Doubles a map's size. Each new cell mixes the 5 x 5 old ones around it, with weights read from the map."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.compress = nn.Conv2d(channels, 64, 1)
        self.encode = nn.Conv2d(64, 4 * REACH**2, 3, padding=1)
        # It starts close to the nearest-neighbour doubling that it replaces. An even mix would blur small ears away.
        nn.init.normal_(self.encode.weight, std=0.001)
        self.encode.bias = nn.Parameter(4.0 * (torch.arange(REACH**2) == REACH**2 // 2).repeat(4))

    def forward(self, x: Tensor) -> Tensor:
        count, channels, height, width = x.shape
        weights = self.encode(self.compress(x)).permute(0, 2, 3, 1).reshape(-1, 4, REACH**2).softmax(-1)
        # Slices rather than unfold, which is exported as slow gathers.
        shifts = [slice(start, start + 1 - REACH or None) for start in range(REACH)]
        around = functional.pad(x, [REACH // 2] * 4).permute(0, 2, 3, 1)
        around = torch.cat([around[:, :, shift] for shift in shifts], 3)
        around = torch.cat([around[:, shift] for shift in shifts], 3)
        mixed = (weights @ around.reshape(-1, REACH**2, channels)).reshape(count, height, width, 2, 2 * channels)
        return mixed.transpose(2, 3).reshape(count, 2 * height, 2 * width, channels).permute(0, 3, 1, 2)


class Iaff(nn.Module):
    """Iterative attentional fusion: a blend of two maps, weighted by attention to a first such blend."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = _Attention(channels), _Attention(channels)

    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        difference = x - y
        return y + difference * self.second(y + difference * self.first(x + y))


class _Attention(nn.Module):
    """Multi-scale channel attention: each cell's own channels, and their mean over the picture."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.local, self.overall = (
            nn.Sequential(
                nn.Conv2d(channels, channels // 4, 1, bias=False),
                nn.BatchNorm2d(channels // 4),
                nn.ReLU(inplace=True),
                nn.Conv2d(channels // 4, channels, 1, bias=False),
                nn.BatchNorm2d(channels),
            )
            for _ in range(2)
        )

    def forward(self, x: Tensor) -> Tensor:
        return (self.local(x) + self.overall(x.mean((2, 3), keepdim=True))).sigmoid()

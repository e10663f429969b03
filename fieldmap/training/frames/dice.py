"""Random settings for a batch of pictures, and the pixel arithmetic that draws them."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional


@dataclass(frozen=True)
class Dice:
    """Each draw is count x channels x 1 x 1, so it broadcasts over a batch of square pictures."""

    count: int
    size_px: int
    generator: torch.Generator

    def uniform(self, low: float = 0, high: float = 1, channels: int = 1) -> Tensor:
        shape = (self.count, channels, 1, 1)
        return low + (high - low) * torch.rand(shape, generator=self.generator, device=self.generator.device)

    def spread(self, low: float, high: float, channels: int = 1) -> Tensor:
        """Uniform in the logarithm."""
        return self.uniform(math.log(low), math.log(high), channels).exp()

    def chance(self, share: float, channels: int = 1) -> Tensor:
        return self.uniform(channels=channels) < share

    def angle(self, square_share: float, channels: int = 1) -> Tensor:
        """Any direction; in that share of pictures, along the picture's edges."""
        angle = self.uniform(0, 2 * math.pi, channels)
        return torch.where(self.chance(square_share, channels), angle - angle % (math.pi / 2), angle)

    def clouds(self, cells: int) -> Tensor:
        """Smooth noise of about unit spread, with that many blotches across a picture."""
        noise = torch.randn((self.count, 1, cells, cells), generator=self.generator, device=self.generator.device)
        return functional.interpolate(noise, self.size_px, mode="bilinear")

    def pixels(self) -> tuple[Tensor, Tensor]:
        """x and y of each pixel's centre."""
        along = torch.arange(self.size_px, device=self.generator.device) + 0.5
        return along.view(1, 1, 1, -1), along.view(1, 1, -1, 1)


def turned(x: Tensor, y: Tensor, angle: Tensor) -> tuple[Tensor, Tensor]:
    cos, sin = angle.cos(), angle.sin()
    return cos * x - sin * y, sin * x + cos * y


def covered(inside_px: Tensor) -> Tensor:
    """The share of a pixel that a shape covers, from how far inside its edge the pixel's centre lies."""
    return (inside_px + 0.5).clamp(0, 1)

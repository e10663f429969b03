"""How much boxes overlap."""

import torch
from torch import Tensor


def corners(centres: Tensor, sizes: Tensor) -> Tensor:
    return torch.cat([centres - sizes / 2, centres + sizes / 2], -1)


def centres_and_sizes(boxes: Tensor) -> tuple[Tensor, Tensor]:
    """Sizes are at least a pixel, so that the empty boxes that pad a batch have a logarithm."""
    return (boxes[..., :2] + boxes[..., 2:]) / 2, (boxes[..., 2:] - boxes[..., :2]).clamp(min=1)


def iou(first: Tensor, second: Tensor) -> Tensor:
    """Of boxes given by their corners on the last axis. The other axes broadcast."""
    shared = _area(first[..., :2].maximum(second[..., :2]), first[..., 2:].minimum(second[..., 2:]))
    return shared / (_area(*first.chunk(2, -1)) + _area(*second.chunk(2, -1)) - shared + 1e-6)


def _area(low: Tensor, high: Tensor) -> Tensor:
    width, height = (high - low).clamp(min=0).unbind(-1)
    return width * height

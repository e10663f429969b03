"""The ear detector: a centre heatmap and boxes over a small feature pyramid."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fieldmap.core.arrays import Array
from fieldmap.crops.wheat.detect import STRIDE
from fieldmap.training.backbones import ResNet18, conv_unit
from fieldmap.training.losses import focal_loss


class EarNet(nn.Module):
    """Gives, at every second pixel: score logit, centre offset x and y, and log width and height."""

    def __init__(self, width: int = 48) -> None:
        super().__init__()
        self.backbone = ResNet18(stages=3)
        self.from16, self.from8, self.from4 = conv_unit(256, 64, 1), conv_unit(128, 64, 1), conv_unit(64, width, 1)
        self.merge8, self.merge4 = conv_unit(64, width), conv_unit(width, width)
        self.head = nn.Conv2d(width, 5 * 4, 1)
        nn.init.normal_(self.head.weight, std=0.01)
        self.head.bias = nn.Parameter(torch.tensor([-3.0, 0, 0, 2.4, 2.4]).repeat_interleave(4))

    def forward(self, pixels: Tensor) -> Tensor:
        at4, at8, at16 = self.backbone(pixels)
        x = self.merge8(self.from8(at8) + functional.interpolate(self.from16(at16), scale_factor=2))
        x = self.merge4(self.from4(at4) + functional.interpolate(x, scale_factor=2))
        return functional.pixel_shuffle(self.head(x), 2)


def targets(boxes: Array, size_px: int) -> Array:
    """Heat, box weight and the box itself (4 channels) at each output cell."""
    cells = size_px // STRIDE
    maps = np.zeros((6, cells, cells), np.float32)
    centres, sizes = (boxes[:, :2] + boxes[:, 2:]) / 2 / STRIDE, (boxes[:, 2:] - boxes[:, :2]) / STRIDE
    offsets = np.arange(-4, 5)
    for box, centre, size in zip(boxes, centres, sizes, strict=True):
        if not (min(centre) >= 0 and max(centre) < cells):
            continue
        column, row = centre.astype(int)
        xs, ys = (at[(at >= 0) & (at < cells)] for at in (column + offsets, row + offsets))
        sigma = (0.16 * size).clip(0.6, 1.8)
        bump = np.outer(
            np.exp(-0.5 * ((ys + 0.5 - centre[1]) / sigma[1]) ** 2),
            np.exp(-0.5 * ((xs + 0.5 - centre[0]) / sigma[0]) ** 2),
        )
        bump /= bump.max()
        window = maps[:, ys[0] : ys[-1] + 1, xs[0] : xs[-1] + 1]
        nearest = bump > window[0]
        window[0, nearest] = bump[nearest]
        window[1, nearest] = (bump**2 / (bump**2).sum())[nearest]
        window[2:, nearest] = box[:, None]
    return maps


def loss(output: Tensor, wanted: Tensor, exact_boxes: Tensor) -> Tensor:
    """Focal loss on centres and IoU on boxes.

    Boxes of freely turned pictures are too loose to learn sizes from, so only their centres count.
    """
    output = output.float()
    heat, weight = wanted[:, 0], wanted[:, 1]

    picture, row, column = (weight > 0.02).nonzero(as_tuple=True)
    found, box = output[picture, 1:5, row, column], wanted[picture, 2:, row, column]
    centre = (torch.stack([column, row], 1) + 0.5 + found[:, :2]) * STRIDE
    size, true_size = found[:, 2:].clamp(max=5).exp(), box[:, 2:] - box[:, :2]
    shared = (box[:, 2:].minimum(centre + size / 2) - box[:, :2].maximum(centre - size / 2)).clamp(min=0).prod(1)
    iou = shared / (size.prod(1) + true_size.prod(1) - shared)
    shift = ((centre - (box[:, :2] + box[:, 2:]) / 2).abs() / true_size.clamp(min=6)).sum(1)
    placing = (3 * (1 - iou) * exact_boxes[picture] + shift) * weight[picture, row, column]
    return (placing.sum() + focal_loss(output[:, 0], heat)) / (heat >= 1).sum().clamp(min=20)

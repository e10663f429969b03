"""The last layer of both ear networks."""

import math

import torch
from torch import nn

USUAL_EAR_MM = 22


def box_head(inputs: int, gsd_mm: float) -> nn.Conv2d:
    """Score logit, centre offset x and y, and log width and height. At first it finds few ears, all of one size."""
    head, side = nn.Conv2d(inputs, 5, 1), math.log(USUAL_EAR_MM / gsd_mm)
    nn.init.normal_(head.weight, std=0.01)
    head.bias = nn.Parameter(torch.tensor([-3.5, 0, 0, side, side]))
    return head

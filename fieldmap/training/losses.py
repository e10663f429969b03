"""Losses that several networks share."""

import torch
from torch import Tensor
from torch.nn import functional


def focal_loss(logits: Tensor, heat: Tensor) -> Tensor:
    """Summed over a heatmap that is 1 at each object's centre. Cells near a centre are penalised less."""
    score = logits.sigmoid()
    return -torch.where(
        heat >= 1,
        (1 - score) ** 2 * functional.logsigmoid(logits),
        score**2 * (1 - heat) ** 4 * functional.logsigmoid(-logits),
    ).sum()

"""YOLOX's loss, with SimOTA choosing which cells answer for each ear, for a whole batch at once."""

import torch
from torch import Tensor
from torch.nn import functional

from fieldmap.crops.wheat.papers.yolox import STRIDES
from fieldmap.training.ears.papers.overlap import centres_and_sizes, corners, iou

IOU_COST, IOU_WEIGHT, BEST_FEW = 3, 5, 10


def loss(output: Tensor, boxes: Tensor, real: Tensor, size_px: int) -> Tensor:
    """For square pictures. `real` tells which of each picture's boxes are not padding."""
    output = output.float()
    centres, sizes = centres_and_sizes(boxes[:, :, None])
    cells, middles, strides, inside = _candidates(centres, size_px)
    # From here the axes are picture, ear and candidate.
    said = output.gather(1, cells.flatten(1)[..., None].expand(-1, -1, 6)).unflatten(1, cells.shape[1:])
    found = corners(middles + said[..., :2] * strides, said[..., 2:4].clamp(max=6).exp() * strides)
    overlap = iou(found, boxes[:, :, None])
    chosen = assign(overlap.detach(), said[..., 4:].detach(), cells, inside & real[..., None], output.shape[1]).float()

    exact = torch.cat([(centres - middles) / strides, (sizes / strides).log()], -1)
    placing = IOU_WEIGHT * (1 - overlap**2) + (said[..., :4] - exact).abs().sum(-1)
    kind = functional.binary_cross_entropy_with_logits(said[..., 5], overlap.detach(), reduction="none")
    taken = torch.zeros_like(output[..., 4]).scatter_reduce(1, cells.flatten(1), chosen.flatten(1), "amax")
    objects = functional.binary_cross_entropy_with_logits(output[..., 4], taken, reduction="sum")
    return (((placing + kind) * chosen).sum() + objects) / chosen.sum().clamp(min=1)


def assign(overlap: Tensor, logits: Tensor, cells: Tensor, allowed: Tensor, cell_count: int) -> Tensor:
    """Each ear takes its cheapest cells, as many as its best overlaps add up to. A cell serves its cheapest ear."""
    cost = -functional.logsigmoid(logits).mean(-1) - IOU_COST * (overlap + 1e-8).log()
    cost = cost.where(allowed, torch.inf)
    wanted = (overlap * allowed).topk(BEST_FEW).values.sum(-1, keepdim=True).long().clamp(min=1)
    chosen = allowed & (cost <= cost.sort().values.gather(-1, wanted - 1))
    bids, where = cost.where(chosen, torch.inf).flatten(1), cells.flatten(1)
    lowest = bids.new_full((len(bids), cell_count), torch.inf).scatter_reduce(1, where, bids, "amin")
    return chosen & (bids == lowest.gather(1, where)).view_as(chosen)


def _candidates(centres: Tensor, size_px: int) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The 3 x 3 cells around each centre at each stride: number, middle, stride, and whether it is in the picture."""
    nine = torch.arange(9, device=centres.device)
    around = torch.stack([nine % 3, nine // 3], 1) - 1
    levels, first = [], 0
    for stride in STRIDES:
        across = size_px // stride
        place = (centres / stride).floor().long() + around
        column, row = place.clamp(0, across - 1).unbind(-1)
        middles, inside = (place + 0.5) * stride, ((place >= 0) & (place < across)).all(-1)
        levels.append((first + row * across + column, middles, torch.full_like(middles, stride), inside))
        first += across**2
    cells, middles, strides, inside = (torch.cat(parts, 2) for parts in zip(*levels, strict=True))
    return cells, middles, strides, inside

"""Task-aligned loss: each ear trains the few cells near its centre that already find it best."""

import torch
from torch import Tensor
from torch.nn import functional

from fieldmap.training.mosaics import Batch

REACH_CELLS = 2
CELLS_PER_EAR = 6
GOOD_IOU = 0.75
"""A box this good earns the full score, so that a softer photo of the same ears scores little lower."""


def loss(maps: Tensor, batch: Batch) -> Tensor:
    """`maps` holds at each cell the score's logit, the centre's offset in cells, and the log width and height."""
    rows, columns = maps.shape[2:]
    stride, flat = batch.images.shape[2] / rows, maps.float().flatten(2)
    centres = (batch.boxes[..., :2] + batch.boxes[..., 2:])[:, :, None] / 2
    sizes = (batch.boxes[..., 2:] - batch.boxes[..., :2])[:, :, None].clamp(min=1)
    steps = torch.arange(-REACH_CELLS, REACH_CELLS + 1, device=maps.device)
    near = (centres / stride).floor() + torch.stack(torch.meshgrid(steps, steps, indexing="xy"), 2).view(-1, 2)
    x, y = near.long().unbind(3)
    cell = y.clamp(0, rows - 1) * columns + x.clamp(0, columns - 1)

    def found_at(cell: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        logit, *box = flat.gather(2, cell.flatten(1)[:, None].expand(-1, 5, -1)).view(-1, 5, *cell.shape[1:]).unbind(1)
        centre = torch.stack([cell % columns + 0.5 + box[0], cell // columns + 0.5 + box[1]], 3) * stride
        return logit, centre, torch.stack(box[2:], 3).clamp(max=6).exp()

    with torch.no_grad():
        logit, centre, size = found_at(cell)
        # Where only an ear's centre is known, its size is taken to be what the network sees there.
        middle = cell.shape[2] // 2
        sizes = torch.where(batch.exact.view(-1, 1, 1, 1), sizes, size[:, :, middle : middle + 1])
        inside = (((near + 0.5) * stride - centres).abs() <= (sizes / 2).clamp(min=0.75 * stride)).all(3)
        allowed = inside & (x >= 0) & (x < columns) & (y >= 0) & (y < rows) & (batch.weights[..., None] > 0)
        iou = _iou(centre, size, centres, sizes).clamp(min=0.01) * allowed
        fitness, best = (logit.sigmoid().clamp(min=1e-6).sqrt() * iou**6).topk(CELLS_PER_EAR)
        cell, iou = cell.gather(2, best), iou.gather(2, best)
        # A cell that two ears want goes to the one that it overlaps more.
        claims = torch.zeros_like(flat[:, 0]).scatter_reduce(1, cell.flatten(1), iou.flatten(1), "amax")
        won = iou >= claims.gather(1, cell.flatten(1)).view_as(iou)
        fitness, quality = fitness * won, ((iou * won).amax(2, keepdim=True) / GOOD_IOU).clamp(max=1)
        wanted = fitness / fitness.amax(2, keepdim=True).clamp(min=1e-20) * quality * batch.weights[..., None]
        scores = torch.zeros_like(claims).scatter_reduce(1, cell.flatten(1), wanted.flatten(1), "amax")

    _, centre, size = found_at(cell)
    apart = ((centre - centres) ** 2).sum(3) / (sizes**2).sum(3)
    placing = (1 - _iou(centre, size, centres, sizes)) * batch.exact.view(-1, 1, 1) + (apart + 1e-4).sqrt()
    scoring = functional.binary_cross_entropy_with_logits(flat[:, 0], scores, reduction="sum")
    return (scoring + 2.5 * (placing * wanted).sum()) / wanted.sum().clamp(min=30)


def _iou(centre: Tensor, size: Tensor, other_centre: Tensor, other_size: Tensor) -> Tensor:
    sides = ((size + other_size) / 2 - (centre - other_centre).abs()).minimum(size.minimum(other_size)).clamp(min=0)
    shared, first, second = (pair[..., 0] * pair[..., 1] for pair in (sides, size, other_size))
    return shared / (first + second - shared)

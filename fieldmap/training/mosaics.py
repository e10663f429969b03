"""Training pictures from labelled photos laid edge to edge, made on the training device."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch
from torch import Tensor

from fieldmap.core.arrays import Array, Pixels
from fieldmap.training.cameras import recolour, rephotograph
from fieldmap.training.labels import LabelledPhoto
from fieldmap.training.loop import as_bytes, device, full_precision, on_device

TILE_MM = 307.2
COARSEST_GSD_MM = 3.4
SCALE_SD, MOST_SCALE = 0.22, 0.55
"""Of the logarithm of the scale."""
LEAST_VISIBLE = 0.25
BLACK_SHARE = 0.1
"""Black pads a photo when it is counted."""


@dataclass(frozen=True)
class Batch:
    images: Tensor
    boxes: Tensor
    """N x boxes x 4: left, top, right and bottom."""
    weights: Tensor
    """How sure each box is. Those of 0 are padding."""
    exact: Tensor
    """For each picture, whether its boxes' sizes can be learned from. Turning a box freely loosens it."""


class Mosaics:
    def __init__(
        self, photos: Sequence[LabelledPhoto], gsd_mm: float, guessed: Sequence[tuple[LabelledPhoto, Array]] = ()
    ) -> None:
        """`guessed` are model-labelled photos, each with its boxes' weights. They make up half of the draws."""
        self.gsd_mm = gsd_mm
        self.tile_px = round(TILE_MM / max(gsd_mm / 1.3, min(photo.gsd_mm for photo in photos)))
        # Labels that were clicked as points come in boxes of one size, which teach nothing about sizes.
        self.sized = any(np.ptp(photo.boxes[:, 2] - photo.boxes[:, 0]) > 1 for photo in photos if len(photo.boxes))

        # Small sites hold most of the variety, so their photos are drawn more often.
        per_site = Counter(photo.site for photo in photos)
        own = [(tile, (per_site[photo.site] + 4) ** -0.45) for photo in photos for tile in self._cut(photo)]
        others = [tile for photo, weights in guessed for tile in self._cut(photo, weights)]
        black = np.zeros((self.tile_px, self.tile_px, 4), np.uint8), np.zeros((0, 5))
        images, boxes = zip(*(tile for tile, _ in own), *others, black, strict=True)
        chances = np.array([chance for _, chance in own])
        chances = np.append(chances, np.full(len(others), chances.sum() / max(len(others), 1)))
        self.chances = np.append(chances / chances.sum() * (1 - BLACK_SHARE), BLACK_SHARE)

        # Four bytes a pixel, so that one lookup fetches all its channels.
        self.pixels = torch.from_numpy(np.stack(images)).view(torch.int32).ravel().to(device())
        most = max(1, *map(len, boxes))
        self.boxes = on_device(np.stack([np.pad(some, ((0, most - len(some)), (0, 0))) for some in boxes]))

    def draw(self, count: int, size_px: int, rng: np.random.Generator, turned: float = 0.0) -> Batch:
        """Pictures in any light from any camera. A share of them is `turned` freely, the rest by right angles."""
        batch = self.canopies(count, size_px, rng, turned)
        images = rephotograph(batch.images, rng, max(COARSEST_GSD_MM / self.gsd_mm, 1.2))
        return replace(batch, images=images.contiguous(memory_format=torch.channels_last))

    def examples(self, count: int, size_px: int) -> list[Array]:
        """Batches of one picture each, as an exported network takes them."""
        rng = np.random.default_rng(0)
        return [as_bytes(self.draw(1, size_px, rng).images) for _ in range(count)]

    @full_precision
    def canopies(
        self,
        count: int,
        size_px: int,
        rng: np.random.Generator,
        turned: float = 0.0,
        colour: float = 1.0,
        spread: float = 1.0,
    ) -> Batch:
        """The pictures before a camera degrades them. `colour` and `spread` scale how far colours and sizes vary."""
        free = rng.random(count) < turned
        angle = np.pi / 2 * np.where(free, rng.uniform(0, 4, count), rng.integers(4, size=count))
        scale = np.exp(spread * rng.normal(0, SCALE_SD, (count, 1)).clip(-MOST_SCALE, MOST_SCALE))
        scale = scale * np.exp(rng.normal(0, 0.05, (count, 2)))  # lenses squeeze the edges of a photo
        scale[:, 0] *= rng.choice([-1, 1], count)
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]).transpose(2, 0, 1)
        to_tiles = turn * scale[:, None] * self.gsd_mm / TILE_MM

        reach = abs(to_tiles).sum(2) * size_px / 2
        centre = reach + rng.random((count, 2))
        across = math.ceil((centre + reach).max())
        chosen = torch.from_numpy(rng.choice(len(self.chances), (count, across**2), p=self.chances))
        chosen = chosen.to(device(), non_blocking=True)
        origin = on_device(centre - to_tiles.sum(2) * size_px / 2)
        images = self._painted(chosen, on_device(to_tiles), origin, size_px)
        boxes, weights = self._placed(chosen, on_device(np.linalg.inv(to_tiles)), origin, size_px)

        room = math.ceil(self.boxes.shape[1] * (abs(np.linalg.det(to_tiles)).max() * size_px**2 + 0.5))
        weights, kept = weights.topk(min(room, weights.shape[1]))
        boxes = boxes.gather(1, kept[..., None].expand(-1, -1, 4))
        images = recolour(images.contiguous(), rng, colour)
        return Batch(images, boxes, weights, on_device(~free & self.sized) > 0)

    def _painted(self, chosen: Tensor, to_tiles: Tensor, origin: Tensor, size_px: int) -> Tensor:
        side, across = self.tile_px, math.isqrt(chosen.shape[1])
        steps = to_tiles[..., None] * (torch.arange(size_px, device=device()) + 0.5)
        at = (steps[:, :, 0] + origin[..., None])[:, :, None] + steps[:, :, 1, :, None]
        tile = at.floor().clamp_(0, across - 1)
        at = at.sub_(tile).mul_(side).sub_(0.5).clamp_(0, side - 1.001)
        whole = at.floor()
        right, down = at.sub_(whole)[..., None].unbind(1)
        first = chosen.mul(side**2).gather(1, tile[:, 0].add(tile[:, 1], alpha=across).long().flatten(1))
        first = first.view(-1, size_px, size_px) + whole[:, 0].add(whole[:, 1], alpha=side).long()

        def tap(offset: int) -> Tensor:
            return self.pixels[offset:].take(first)[..., None].view(torch.uint8)[..., :3].float()

        return tap(0).lerp_(tap(1), right).lerp_(tap(side).lerp_(tap(side + 1), right), down).permute(0, 3, 1, 2)

    def _placed(self, chosen: Tensor, to_picture: Tensor, origin: Tensor, size_px: int) -> tuple[Tensor, Tensor]:
        across, place = math.isqrt(chosen.shape[1]), torch.arange(chosen.shape[1], device=device())
        boxes = self.boxes[chosen]
        corners = torch.stack([place % across, place // across], 1)[:, None]
        centres = ((boxes[..., :2] + boxes[..., 2:4]) / 2 / self.tile_px + corners).flatten(1, 2) - origin[:, None]
        halves = ((boxes[..., 2:4] - boxes[..., :2]) / 2 / self.tile_px).flatten(1, 2)
        centres, halves = centres @ to_picture.mT, (halves**2 @ to_picture.mT**2).sqrt()
        cut = torch.cat([centres - halves, centres + halves], 2).clamp(0, size_px)
        visible = (cut[..., 2:] - cut[..., :2]).prod(2) > LEAST_VISIBLE * 4 * halves.prod(2)
        return cut, boxes[..., 4].flatten(1) * visible

    def _cut(self, photo: LabelledPhoto, weights: Array | None = None) -> Iterator[tuple[Pixels, Array]]:
        """Tiles that cover the photo, each with its boxes and their weights. Only a small photo is padded."""
        side = self.tile_px
        photo = photo.resampled(TILE_MM / side)
        starts = [
            np.linspace(0, max(length - side, 0), math.ceil(length / side - 0.1) or 1).astype(int)
            for length in photo.image.shape[:2]
        ]
        weights = np.ones(len(photo.boxes)) if weights is None else weights
        for top, left in itertools.product(*starts):
            part = cv2.cvtColor(photo.image[top : top + side, left : left + side], cv2.COLOR_BGR2BGRA)
            cut = (photo.boxes - [left, top, left, top]).clip(0, side)
            visible = _areas(cut) > LEAST_VISIBLE * _areas(photo.boxes)
            padded = cv2.copyMakeBorder(part, 0, side - part.shape[0], 0, side - part.shape[1], cv2.BORDER_CONSTANT)
            yield padded, np.column_stack([cut, weights])[visible]


def _areas(boxes: Array) -> Array:
    return (boxes[:, 2:] - boxes[:, :2]).prod(1)

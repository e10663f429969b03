"""Training pictures: frames of many makes, painted into real canopies and partly hidden by them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fieldmap.core.arrays import Pixels
from fieldmap.training.cameras import generator_from, recolour, rephotograph
from fieldmap.training.frames.canopies import Canopies
from fieldmap.training.frames.dice import Dice, covered, turned
from fieldmap.training.frames.shapes import Bars, Pose, bars, pose
from fieldmap.training.labels import LabelledPhoto
from fieldmap.training.loop import on_device

RED, WHITE, WOOD = (35, 35, 205), (238, 238, 238), (105, 155, 195)
PAINTS_BGR = (
    *[RED] * 4,
    *[WHITE] * 4,
    *[WOOD] * 2,
    (35, 205, 235),  # yellow
    (40, 220, 240),
    (195, 95, 30),  # blue
    (215, 150, 60),
    (25, 120, 240),  # orange
    (22, 22, 22),  # black
    (45, 42, 40),
    (125, 125, 125),  # grey
    (190, 185, 180),  # aluminium
    (50, 75, 125),  # rust
)


@dataclass(frozen=True)
class Pictures:
    images: Tensor
    """N x 3 x H x W, BGR in 0-255."""
    corners: Tensor
    """N x 4 x 2: the inner corners in pixels, hidden or not."""
    sides: Tensor
    """N x 4: whether there is a bar from each corner to the next."""
    in_view: Tensor
    """N x 4: whether the corner is within the photo."""
    photo: Tensor
    """N x 1 x H x W: false in the black padding around the photo."""
    seen: Tensor
    """N x 1 x H x W: the share of each pixel where a bar shows."""

    def mirrored(self, rng: np.random.Generator) -> "Pictures":
        """In one of a square's eight positions."""
        planes, corners = [self.images, self.photo, self.seen], self.corners
        for _ in range(rng.integers(4)):
            planes = [plane.transpose(2, 3).flip(3) for plane in planes]
            corners = torch.stack([self.images.shape[2] - corners[..., 1], corners[..., 0]], -1)
        if rng.random() < 0.5:
            planes, corners = [plane.transpose(2, 3) for plane in planes], corners.flip(2)
        return replace(self, images=planes[0], photo=planes[1], seen=planes[2], corners=corners)


class Painter:
    def __init__(self, photos: Sequence[LabelledPhoto]) -> None:
        self.canopies = Canopies(photos)
        self.paints = on_device(PAINTS_BGR)

    def draw(self, count: int, size_px: int, rng: np.random.Generator) -> Pictures:
        dice = Dice(count, size_px, generator_from(rng))
        canopy, ears = self.canopies.draw(dice)
        canopy = recolour(canopy, rng, 0.8)
        at = pose(dice)
        drawn = bars(dice, at)
        plain = dice.chance(0.25)
        blobs, tones = self.canopies.blobs(dice)

        shadow = _shadow(dice, drawn.cover) * dice.uniform(0.15, 0.65) * dice.chance(0.5)
        cover = drawn.cover * (1 - _hidden(dice, at, canopy, ears))
        images = torch.lerp(canopy * (1 - shadow), self._paint(dice, drawn, plain, blobs), cover)
        # Some shapes show the canopy that was there, some another piece of it, and some are flat colour.
        over = ((blobs - 1 + dice.uniform(0, 0.7) * dice.uniform()) * 12).clamp(0, 1) * dice.chance(0.5)
        flat = canopy.mean((2, 3), keepdim=True) * dice.uniform(0.85, 1.25, 3) * (0.8 + tones * dice.uniform(0, 1))
        leaves = torch.where(dice.chance(0.5), canopy, torch.where(dice.chance(0.5), canopy.flip(2), flat))
        images = torch.lerp(images, leaves, over).clamp(0, 255)

        images = torch.where(dice.chance(0.5), images, recolour(images, rng, 0.6))
        images = torch.where(dice.chance(0.3), images, rephotograph(images, rng, 1.6))
        photo, in_view = _photo(dice, at)
        corners = torch.stack(at.corners, -1).view(count, 4, 2)
        seen = cover * (1 - over) * photo
        return Pictures(images * photo, corners, drawn.sides.view(count, 4), in_view.view(count, 4), photo, seen)

    def draw_photos(self, count: int, size_px: int, rng: np.random.Generator) -> tuple[Pixels, Pictures]:
        """The same, with the pictures also as bytes: N x height x width x 3."""
        drawn = self.draw(count, size_px, rng)
        return drawn.images.permute(0, 2, 3, 1).round().byte().contiguous().cpu().numpy(), drawn

    def _colour(self, dice: Dice) -> Tensor:
        chosen = (dice.uniform().flatten() * len(self.paints)).long() % len(self.paints)
        usual = self.paints[chosen][..., None, None] * dice.uniform(0.8, 1.12) + dice.uniform(-16, 16, 3)
        return torch.where(dice.chance(0.12), dice.uniform(0, 255, 3), usual).clamp(0, 255)

    def _paint(self, dice: Dice, drawn: Bars, plain: Tensor, blobs: Tensor) -> Tensor:
        """The colour of the bars at every pixel."""
        striped = dice.chance(0.14) & (drawn.along / dice.spread(0.05, 0.9) % 1 < dice.uniform(0.15, 0.5))
        second = striped | (drawn.is_elbow & dice.chance(0.4)) | (dice.chance(0.03) & (drawn.side % 2 == 0))
        colour = torch.where(second | (drawn.is_pole & dice.chance(0.6)), self._colour(dice), self._colour(dice))

        # Light from one side falls on the inner edge of one bar and on the outer edge of the bar opposite.
        lean = torch.cos(drawn.side * (torch.pi / 2) + dice.angle(0)) * dice.uniform(0, 0.7)
        facing = drawn.across * lean + ((1 - drawn.across**2) * (1 - lean**2)).sqrt()
        tube = dice.chance(0.55)
        light = 1 + tube * (facing.clamp(min=0) - 0.9) * dice.uniform(0.2, 0.8) + lean * dice.uniform(0, 0.3)
        grain = torch.sin(drawn.across * dice.uniform(3, 12) + 2 * torch.sin(drawn.along * dice.uniform(2, 9)))
        light = light + grain * dice.uniform(0, 0.14) * dice.chance(0.3)
        light = light + dice.clouds(6) * dice.uniform(0, 0.16) + dice.clouds(80) * dice.uniform(0, 0.1)
        dappled = (blobs.flip(3) > dice.uniform(0.3, 1)) & dice.chance(0.4)
        light = light * (1 - dappled * dice.uniform(0.2, 0.6))
        gleam = facing.clamp(min=0) ** 14 * dice.uniform(0, 130) * (tube & dice.chance(0.5))
        return torch.where(plain, colour, colour * light + gleam).clamp(0, 255)


def _shadow(dice: Dice, cover: Tensor) -> Tensor:
    x, y = dice.pixels()
    shift_x, shift_y = turned(dice.spread(0.003, 0.04), torch.zeros_like(dice.uniform()), dice.angle(0))
    grid = torch.stack(torch.broadcast_tensors(x / dice.size_px + shift_x, y / dice.size_px + shift_y), -1)[:, 0]
    sharp = functional.grid_sample(cover, grid * 2 - 1, align_corners=False)
    return torch.lerp(sharp, functional.avg_pool2d(sharp, 5, 1, 2), dice.chance(0.65).float())


def _hidden(dice: Dice, at: Pose, canopy: Tensor, ears: Tensor) -> Tensor:
    """Where the canopy stands above the bars: its ears, its brightest parts, whole stretches, and corners."""
    by_ears = ((ears - dice.uniform(0, 1.2) * dice.chance(0.75)) * 10).clamp(0, 1) * dice.chance(0.7)
    grey = functional.avg_pool2d(canopy.mean(1, keepdim=True), 3, 1, 1)
    height = (grey - grey.mean((2, 3), keepdim=True)) / (grey.std((2, 3), keepdim=True) + 1)
    by_light = ((height + 0.5 * dice.clouds(8) - dice.uniform(0.3, 2)) * 6).clamp(0, 1) * dice.chance(0.3)
    stretches = ((dice.clouds(14) + 0.4 * height - dice.uniform(0.6, 1.8)) * 8).clamp(0, 1) * dice.chance(0.25)
    x, y = dice.pixels()
    reach_px = dice.uniform(0.03, 0.25, 4) * at.half_px * (dice.chance(0.35) & dice.chance(0.45, 4))
    at_corners = covered((reach_px * (1 + 0.2 * height) - torch.hypot(x - at.corners[0], y - at.corners[1])) - 0.5)
    return by_ears.maximum(by_light).maximum(stretches).maximum(at_corners.amax(1, keepdim=True))


def _photo(dice: Dice, at: Pose) -> tuple[Tensor, Tensor]:
    """The rectangle that is photo and not padding, as pixels and as which corners it holds. A few cut the frame."""
    angle = dice.angle(0.7)
    margins = torch.where(dice.chance(0.25, 4), dice.uniform(-0.015, 0.25, 4), 2) * dice.size_px
    x, y = turned(*at.corners, angle)
    limits = torch.cat([edge.amax(1, keepdim=True) for edge in (x, -x, y, -y)], 1) + margins

    def within(x: Tensor, y: Tensor) -> Tensor:
        on_sheet = (x.minimum(y) > 0) & (x.maximum(y) < dice.size_px)
        x, y = turned(x, y, angle)
        return on_sheet & (x < limits[:, :1]) & (-x < limits[:, 1:2]) & (y < limits[:, 2:3]) & (-y < limits[:, 3:])

    return within(*dice.pixels()), within(*at.corners)

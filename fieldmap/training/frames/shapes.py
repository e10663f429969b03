"""Where a drawn frame lies in its picture, and the bars of it and of things that look like it.

On the frame's plane, its inner edges are at u = ±1 and v = ±1.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from fieldmap.training.frames.dice import Dice, covered, turned

POLES = 3
FRAME_LAYERS = 4
"""The frame itself, its overhanging ends in two directions, and strings across it. Poles follow."""


@dataclass(frozen=True)
class Pose:
    corners: tuple[Tensor, Tensor]
    """x and y in pixels of the four inner corners, along the channels. Side k runs from corner k to the next."""
    u: Tensor
    v: Tensor
    unit_px: Tensor
    """Pixels to a unit of u or v, at each pixel."""
    half_px: Tensor


@dataclass(frozen=True)
class Bars:
    """What each pixel shows of the bar that is uppermost there."""

    cover: Tensor
    across: Tensor
    """From -1 at one edge to 1 at the other."""
    along: Tensor
    """In half sides of the frame."""
    is_pole: Tensor
    is_elbow: Tensor
    side: Tensor
    sides: Tensor
    """Which of the frame's four sides are there, along the channels."""


def pose(dice: Dice) -> Pose:
    size = dice.size_px
    signs = torch.arange(4, device=dice.generator.device).view(1, 4, 1, 1)
    u, v = (signs % 3 > 0) * 2.0 - 1, (signs > 1) * 2.0 - 1
    # A found frame is looked at again, square to the picture and large, so that view is drawn often.
    squared = dice.chance(0.25)
    tilt = torch.where(squared, 0.06, dice.uniform() * dice.chance(0.85))
    lean_u, lean_v = dice.uniform(-0.2, 0.2) * tilt, dice.uniform(-0.2, 0.2) * tilt
    squeeze, axis = 1 - dice.uniform(0, 0.35) * tilt, dice.angle(0)
    angle = torch.where(squared, dice.angle(1) + dice.uniform(-0.015, 0.015), dice.angle(0.1))

    depth = 1 + lean_u * u + lean_v * v
    x, y = turned(u / depth, v / depth, axis)
    x, y = turned(x, y * squeeze, angle - axis)
    low_x, low_y = x.amin(1, keepdim=True), y.amin(1, keepdim=True)
    wide, high = x.amax(1, keepdim=True) - low_x, y.amax(1, keepdim=True) - low_y
    fill = torch.where(dice.chance(0.5), dice.spread(max(0.15, 48 / size), 0.97), dice.uniform(0.45, 0.98))
    fill = torch.where(squared, dice.uniform(0.62, 0.88), fill)
    fill = torch.where(dice.chance(0.07), dice.uniform(1, 1.9), fill)
    half_px = fill * size / wide.maximum(high)
    slip = dice.uniform(-0.4, 0.4, 2) * size * dice.chance(0.08)
    centre_x = dice.uniform(0.05, 0.95) * (size - wide * half_px) - low_x * half_px + slip[:, :1]
    centre_y = dice.uniform(0.05, 0.95) * (size - high * half_px) - low_y * half_px + slip[:, 1:]

    column, row = dice.pixels()
    u, v = turned((column - centre_x) / half_px, (row - centre_y) / half_px, axis - angle)
    u, v = turned(u, v / squeeze, -axis)
    near = (1 - lean_u * u - lean_v * v).clamp(min=0.05)
    return Pose((centre_x + x * half_px, centre_y + y * half_px), u / near, v / near, half_px * near, half_px)


def bars(dice: Dice, at: Pose) -> Bars:
    u, v, far_u, far_v = at.u, at.v, at.u.abs(), at.v.abs()
    thinnest = 0.9 * max(1, dice.size_px / 384) / at.half_px
    width = torch.where(dice.chance(0.6), dice.uniform(0.03, 0.11), dice.spread(0.008, 0.22)).maximum(thinnest)
    there, hoop = dice.chance(0.87), dice.chance(0.015)
    sides = there & ~(dice.chance(0.07) & dice.chance(0.4, 4))
    upright = far_u > far_v
    side = torch.where(upright, torch.where(u > 0, 1, 3), torch.where(v > 0, 2, 0))
    here = sides.expand(-1, -1, *side.shape[2:]).gather(1, side)

    radius = torch.where(hoop, 1, dice.uniform(0, 0.08) * dice.chance(0.4))
    rounded = torch.hypot((far_u - 1 + radius).clamp(min=0), (far_v - 1 + radius).clamp(min=0)) - radius
    bent = (dice.chance(0.3) | hoop) & (far_u.minimum(far_v) > 1 - radius)
    outside = torch.where(bent, rounded, far_u.maximum(far_v) - 1)
    is_elbow = dice.chance(0.25) & (far_u.minimum(far_v) > 1 - width * dice.uniform(0.5, 2.5))
    swell = 1 + is_elbow * dice.uniform(0, 0.45)
    overhang = 1 + width + dice.uniform(0.02, 0.35, 2)
    overhangs = dice.chance(0.22) & dice.chance(0.8, 2) & sides.all(1, keepdim=True) & ~hoop
    cell = 2 / dice.uniform(2, 6).floor()
    off_string = (((u + 1) / cell + 0.5) % 1 - 0.5).abs().minimum((((v + 1) / cell + 0.5) % 1 - 0.5).abs()) * cell
    strung = dice.chance(0.06) & there & (outside < 0)

    # Each layer: the offset from the bar's middle, half its width, the place along it, and where it is drawn.
    half = width / 2
    layers = [
        (outside - half, half * swell, torch.where(upright, v, u), here),
        (far_v - 1 - half, half, u, overhangs[:, :1] & (far_u > 1) & (far_u < overhang[:, :1])),
        (far_u - 1 - half, half, v, overhangs[:, 1:] & (far_v > 1) & (far_v < overhang[:, 1:])),
        (off_string, half * dice.uniform(0.1, 0.5), u + v, strung),
        _poles(dice, at, half, torch.where(there, 0.13, 0.5)),
    ]
    cover = torch.cat([_strip(offset, half, at.unit_px) * drawn for offset, half, _, drawn in layers], 1)
    most, top = cover.max(1, keepdim=True)
    across = torch.cat([offset / half for offset, half, _, _ in layers], 1).gather(1, top).clamp(-1, 1)
    along = torch.cat([along for _, _, along, _ in layers], 1).gather(1, top)
    return Bars(most, across, along, top >= FRAME_LAYERS, is_elbow & (top == 0), side, sides & ~hoop)


def _poles(dice: Dice, at: Pose, frame_half: Tensor, share: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Stakes, tapes and labels; half of them lie square to the frame and to each other."""
    offset, along = turned(at.u, at.v, dice.angle(0.4, POLES))
    offset, along = offset - dice.uniform(-1.8, 1.8, POLES), along - dice.uniform(-1.5, 1.5, POLES)
    label = dice.chance(0.2, POLES)
    half = torch.where(label, dice.spread(0.06, 0.4, POLES), frame_half * dice.spread(0.4, 1.8, POLES))
    reach = torch.where(label, half * dice.uniform(0.7, 1.5, POLES), dice.spread(0.5, 8, POLES))
    return offset, half, along, (dice.uniform(channels=POLES) < share) & (along.abs() < reach)


def _strip(offset: Tensor, half: Tensor, unit_px: Tensor) -> Tensor:
    return covered((half - offset) * unit_px) + covered((half + offset) * unit_px) - 1

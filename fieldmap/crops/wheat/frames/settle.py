"""A closer look at a proposed frame: fitting its four inner edges, and weighing the evidence for them."""

from dataclasses import dataclass

import numpy as np

from fieldmap.core.arrays import Array, Pixels
from fieldmap.crops.wheat.frames.maps import STRIDE, VIEW_PX, Maps, look, read
from fieldmap.crops.wheat.frames.propose import is_plausible, propose
from fieldmap.imagery.quad import ALONG, INWARD, UNIT, Quad
from fieldmap.models.model import Model

SIDE_PX = 288
MARGIN_PX = (VIEW_PX - SIDE_PX) // 2
LEAST_EDGE, LEAST_BAR = 0.5, 0.15
_STEPS = np.linspace(0.02, 0.98, 72)[:, None]


@dataclass(frozen=True)
class Settled:
    quad: Quad
    edges: Array
    """For each side, the network's mean chance that an inner edge runs there."""
    bars: Array
    """For each side, the share of its length along which a bar shows."""

    @property
    def is_frame(self) -> bool:
        return bool(self.edges.min() >= LEAST_EDGE and self.bars.min() >= LEAST_BAR)


def settle(image: Pixels, rough: Quad, model: Model) -> Settled | None:
    """None if the proposal does not hold up at all."""
    closer = propose(look(rough.with_margin(image, SIDE_PX, MARGIN_PX), model))
    if not closer:
        return None
    quad, fits = Quad.through(rough.to_pixels((closer[0].corners - MARGIN_PX) / SIDE_PX)), []
    # Each look is turned, so that whatever leaning the network has cancels out.
    for turns in range(4):
        turned = Quad(np.roll(quad.corners, turns, axis=0))
        maps = look(turned.with_margin(image, SIDE_PX, MARGIN_PX), model)
        inward = _edge_offsets(maps)
        quad = Quad(np.roll(turned.moved(inward).corners, -turns, axis=0))
        if not is_plausible(quad):
            return None
        fits.append((quad.corners, *np.roll(_evidence(maps, inward), -turns, axis=1)))
    corners, edges, bars = (np.mean(part, axis=0) for part in zip(*fits, strict=True))
    return Settled(Quad(corners), edges, bars)


def runs_on(image: Pixels, quad: Quad, model: Model) -> bool:
    """Whether bars go on well beyond the corners, as around some cells of a strung frame that is not all in view."""
    side_px = VIEW_PX // 2
    bar = look(quad.with_margin(image, side_px, side_px // 2), model).bar
    beyond = np.linspace(0.25, 0.35, 8)[:, None]
    lines = UNIT[:, None] + ALONG[:, None] * np.vstack([-beyond, 1 + beyond])
    shows = read(bar, (lines + 0.5) * side_px - INWARD[:, None] * STRIDE / 4) > 0.5
    return bool((shows.reshape(8, -1).mean(axis=1) > 0.5).sum() >= 2)


def _edge_offsets(maps: Maps) -> Array:
    """How far in each side's start and end should move. Every cell near an edge votes for a point on it."""
    row, column = np.nonzero(maps.edge > 0.1)
    votes = ((np.column_stack([column, row]) + 0.5 + maps.to_edge[:, row, column].T) * STRIDE - MARGIN_PX) / SIDE_PX
    offsets = np.zeros((4, 2))
    for side in range(4):
        along, inward = (votes - UNIT[side]) @ ALONG[side], (votes - UNIT[side]) @ INWARD[side]
        ends = np.column_stack([1 - along, along])
        trust = (maps.edge * (0.2 + maps.bar))[row, column] * (abs(along - 0.5) < 0.48)
        for reach_px in (12, 6, 3, 2, 2):
            weights = trust * (1 - ((inward - ends @ offsets[side]) * SIDE_PX / reach_px) ** 2).clip(0)
            offsets[side] += np.linalg.lstsq(ends * weights[:, None], (inward - ends @ offsets[side]) * weights)[0]
    return offsets.clip(-0.1, 0.1)


def _evidence(maps: Maps, inward: Array) -> Array:
    moved = inward[:, :1, None] * (1 - _STEPS) + inward[:, 1:, None] * _STEPS
    on_edges = (UNIT[:, None] + ALONG[:, None] * _STEPS + INWARD[:, None] * moved) * SIDE_PX + MARGIN_PX
    shows = read(maps.bar, on_edges - INWARD[:, None] * STRIDE / 4) > 0.5
    return np.array([read(maps.edge, on_edges).mean(axis=1), shows.mean(axis=1)])

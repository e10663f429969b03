"""One potted plant in front of a plain backdrop, seen from the side."""

from dataclasses import dataclass

import cv2
import numpy as np

from fieldmap.core.arrays import Array, Pixels, Points
from fieldmap.simulate.maize.blades import Blades, fill, fixed, stroke

POINTS = 48
DRAWN_PX = 700  # the side of a square of the picture's area, before it is halved to smooth the edges


@dataclass(frozen=True)
class SideView:
    image: Pixels
    tips: Points
    """Where each leaf ends, or leaves the picture."""
    roots: Points
    """Where each leaf stands clear of the stem and the whorl."""


@dataclass(frozen=True)
class _Plant:
    """Lengths are in units of a full-grown leaf."""

    ribbons: Array
    maturity: Array
    dead: Array
    stem: Array
    girth: float
    flowers: bool


def side_view(leaves: int, rng: np.random.Generator) -> SideView:
    plant = _grow(leaves, rng)
    outline = plant.ribbons[..., [0, 2]].reshape(-1, 2)
    room = 0.01 if rng.random() < 0.8 else rng.uniform(0, 0.3, 2)
    low, high = outline.min(0) - room, outline.max(0) + room
    low[1], high[1] = -0.015 if rng.random() < 0.85 else -0.3, max(high[1], plant.stem[-1, 2] + 0.3 * plant.flowers)
    walled = rng.random() < leaves / 22
    if walled:  # a cabinet's walls cut the longest leaves off
        reach = rng.uniform(0.5, 0.75)
        low[0], high[0] = max(low[0], plant.stem[:, 0].min() - reach), min(high[0], plant.stem[:, 0].max() + reach)
    if rng.random() < 0.12 * plant.stem[-1, 2] + 0.05:
        high[1] = max(high[1] - rng.uniform(0, 0.4), plant.stem[-1, 2] + 0.12)
    scale = DRAWN_PX / np.sqrt((high - low).prod())
    size = (np.ceil((high - low) * scale / 2) * 2).astype(int)

    def to_pixels(points: Array) -> Array:
        return (points[..., [0, 2]] - [low[0], high[1]]) * [scale, -scale]

    image = _backdrop(size, rng, walled)
    _draw_pot(image, fixed(to_pixels(np.array([[-1, 0, 0], [1, 0, 0]]) * rng.uniform(0.09, 0.22))), scale, rng)
    ribbons = to_pixels(plant.ribbons)
    _draw_plant(image, plant, fixed(ribbons), fixed(to_pixels(plant.stem)), scale, rng)

    midribs, each = ribbons[:, 1], np.arange(leaves)
    inside = ((midribs >= 0) & (midribs < size)).all(-1)
    last = POINTS - 1 - inside[:, ::-1].argmax(1)
    root = np.minimum((np.interp(plant.maturity, [0.2, 1], [0.85, 0.2]) * POINTS).astype(int), last)
    tips, roots = (midribs[each, place].clip(0, size - 1) / 2 for place in (last, root))
    return SideView(cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), tips, roots)


def _grow(leaves: int, rng: np.random.Generator) -> _Plant:
    """Leaves are numbered from the youngest. Each plant draws a habit, and each leaf differs from it a little."""

    def vary(sd: float) -> Array:
        return np.exp(rng.normal(0, sd, leaves))

    age = np.arange(leaves)
    flowers = leaves >= 9 and rng.random() < 0.2
    whorl = rng.uniform(1.8, 3) + leaves * rng.uniform(0.05, 0.25)
    maturity = np.ones(leaves) if flowers else np.minimum((age + rng.uniform(0.5, 1.4)) / whorl, 1)
    lowness = ((age - leaves * 0.45) / (leaves * 0.55 - 1)).clip(0)
    size = 1 - rng.uniform(0, 0.7) * lowness**1.5
    size *= np.interp(age, [0, 4], [rng.uniform(0.4, 0.8), 1]) if flowers else 0.12 + 0.88 * maturity**0.9

    tall = flowers or rng.random() < (leaves - 8) / 25
    internode = rng.uniform(0.13, 0.24) if tall else rng.uniform(0.035, 0.085 + 0.005 * leaves)
    gaps = internode * maturity ** rng.uniform(1.5, 3) * vary(0.25) * (1 - rng.uniform(0, 0.5) * lowness)
    bare = rng.uniform(0.02, 0.5 if rng.random() < 0.6 else 0.15)
    height = bare + gaps[::-1].cumsum()[::-1] - gaps[-1]
    lean = rng.normal(0, 0.05 if rng.random() < 0.8 else 0.15, 2) / [1, 1 + height[0]]
    base = np.column_stack([lean[0] * height + lean[1] * height**2, np.zeros(leaves), height])

    untidy = rng.random() < (0.6 if flowers else 0.15)
    dead = (age >= leaves - rng.integers(1, 2 + leaves // 5)) & (rng.random() < (0.6 if untidy else 0.2))
    turned = rng.normal(0, 0.7 if untidy else 0.3) + rng.normal(0, 0.06) * (age - leaves / 2)
    azimuth = np.pi * (age + rng.integers(2)) + turned + rng.normal(0, 0.55 if untidy else 0.22, leaves)
    tilt = rng.uniform(0.3, 0.85) * maturity**1.4 * (1 + rng.uniform(0, 0.8) * lowness) * vary(0.15)
    bend = rng.triangular(0.5, 2.2, 2.8) * maturity ** rng.uniform(0.9, 2.5) * vary(0.22)
    broken = (rng.random(leaves) < (0.45 if untidy else 0.07)) & (maturity > 0.6)
    if rng.random() < 0.12:  # the whorl flops to one side
        azimuth = np.where(age < rng.integers(2, 7), rng.normal(np.pi * rng.integers(2), 0.4, leaves), azimuth)
    size *= np.where((rng.random(leaves) < 0.03 + 0.08 * untidy) & (maturity == 1), rng.uniform(0.25, 0.6), 1)  # torn
    blades = Blades(
        base=base,
        length=size * vary(0.08) * np.where(dead, 0.7, 1),
        width=rng.uniform(0.065, 0.145) * size**0.7 * (1 - 0.4 * lowness) * (0.95 + 0.2 * tall) * vary(0.1),
        azimuth=azimuth,
        tilt=tilt + (lean[0] + 2 * lean[1] * height) * np.cos(azimuth) + rng.normal(0, 0.04, leaves),
        bend=bend,
        stiffness=rng.uniform(1, 1.9) * vary(0.2) * (1 + 1.2 * (1 - maturity)),
        fold=np.interp(maturity + lowness, [0.5, 1, 1.5], [1.2, rng.uniform(0.3, 0.8), 0.2]),
        twist=rng.normal(0, rng.uniform(0.3, 1) + (1.2 - maturity) + dead + untidy / 2),
        ripple=rng.uniform(0.1, 0.55) * np.sqrt(maturity) * vary(0.2),
        break_at=np.where(dead, rng.uniform(0.02, 0.2, leaves), np.where(broken, rng.uniform(0.2, 0.8, leaves), 1)),
    )
    ribbons = blades.ribbons(rng, POINTS)
    ribbons[..., [0, 2]] /= 1 + ribbons[..., 1:2] * rng.uniform(0, 0.12)
    return _Plant(
        ribbons,
        maturity,
        dead,
        np.vstack([[0, 0, -0.02], base[::-1]]),
        rng.uniform(0.016, 0.034) * (1 + 0.3 * tall),
        flowers,
    )


def _backdrop(size: Array, rng: np.random.Generator, walled: bool) -> Pixels:
    across, down = np.linspace(-1, 1, 16)[None, :, None], np.linspace(0, 1, 16)[:, None, None]
    tint = np.array([rng.uniform(0.85, 1), rng.uniform(0.95, 1), 1]) * rng.uniform(215, 300)
    if rng.random() < 0.06:
        tint = rng.uniform(130, 240) * np.array([rng.uniform(1, 1.25), 1, rng.uniform(0.8, 1.1)])
    light = 1 - rng.uniform(0, 0.25) * down**2 - rng.uniform(0, 0.35) * walled * across**6
    image = cv2.resize((light * tint).clip(0, 255).astype(np.uint8), size.tolist())
    if walled:
        image[:, : rng.integers(12)] = image[:, size[0] - rng.integers(12) :] = rng.uniform(20, 70)
    return image


def _draw_pot(image: Pixels, rim: Array, scale: float, rng: np.random.Generator) -> None:
    body = np.array([rim[0], rim[1], rim[1] + [0, 2.2 * scale], rim[0] + [0, 2.2 * scale]], np.int32)
    fill(image, body[:2], body[:1:-1], (rng.uniform(20, 220) * rng.uniform([0.5, 0.7, 1], 1)).tolist())
    stroke(image, rim, (np.array([0.8, 0.9, 1]) * rng.uniform(90, 210)).tolist(), 0.03 * scale)
    if rng.random() < 0.25:
        foot = rim.mean(0) + np.array([rng.normal(0, 0.25) * scale, 0])
        stake = np.array([foot, foot + np.array([rng.normal(0, 0.4), -rng.uniform(1, 5)]) * scale])
        stroke(image, stake.astype(np.int32), [rng.uniform(20, 80)] * 3, 0.007 * scale)


def _draw_plant(
    image: Pixels, plant: _Plant, ribbons: Array, stem: Array, scale: float, rng: np.random.Generator
) -> None:
    pale = rng.random() ** 2.5
    green = (np.array([28, 52, 36]) + pale * np.array([22, 85, 72])) * rng.uniform(0.8, 1.25)
    straw = np.array([60, 150, 195]) * rng.uniform(0.5, 1.1)
    depth = plant.ribbons[:, 1, POINTS // 3, 1] + 0.1 * (1 - plant.maturity)
    for leaf in np.argsort(-depth):
        one, midrib, other = ribbons[leaf]
        colour = green * (1 + rng.uniform(0, 0.9) * (1 - plant.maturity[leaf]) * np.array([0, 1, 0.9]))
        withers = leaf >= len(ribbons) - 2 and rng.random() < 0.05 + 0.35 * pale + 0.3 * plant.dead[leaf]
        fill(image, one, other, colour.tolist())
        for edge in (one, other):
            fill(image, edge, midrib, (colour * rng.uniform(0.75, 1.25)).tolist())
        stroke(image, midrib[: POINTS * 3 // 4], (colour * 1.15).tolist(), 0.005 * scale)
        stroke(image, midrib[: POINTS // 6], colour.tolist(), 0.011 * scale)
        if withers:
            start = rng.integers(POINTS * 3 // 4)
            for edge in (one, other):
                fill(image, edge[start:], midrib[start:], straw.tolist())
    foot = np.array([25, 28, 50]) if rng.random() < 0.5 else green
    for joint in range(len(stem) - 1):
        colour = foot + (green * 1.2 - foot) * min(1, joint / 2)
        stroke(image, stem[joint : joint + 2], colour.tolist(), plant.girth * scale * (1 - 0.4 * joint / len(stem)))
    if plant.flowers and rng.random() < 0.7:
        top = stem[-1] - [0, 1.2 * scale]
        stroke(image, np.array([stem[-1], top], np.int32), green.tolist(), 0.008 * scale)
        for angle in rng.normal(0, 0.7, rng.integers(3, 14)):
            turn = angle * np.linspace(0.6, 1.8, 6)
            steps = np.column_stack([np.sin(turn), -np.cos(turn)]) * rng.uniform(0.15, 0.3) * scale
            branch = np.vstack([top, top + steps.cumsum(0)]).astype(np.int32)
            stroke(image, branch, (straw * [1.5, 1, 0.85]).tolist(), 0.005 * scale)

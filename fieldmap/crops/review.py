"""How a person checks a crop's model, and what their checks say of its figures."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import shapely

from fieldmap.core.arrays import Array, Points
from fieldmap.stats.correction import Checked, Correction, correct

FEWEST_CHECKS = 8
"""Fewer cannot show their own error, so they correct nothing."""
VERIFYING_CHECKS = 20
"""This many lift the unverified mark."""
AREA = "area_m2"
"""An amount that every patch has."""


@dataclass(frozen=True)
class Figure:
    """A figure of the summary as one amount over another."""

    top: str
    bottom: str = AREA
    scale: float = 1
    """From that ratio to the summary's unit: 100 for a percentage."""
    proportional: bool = True
    """Whether a model errs by a factor, as with counts, or by a difference, as with leaves per plant."""


@dataclass(frozen=True)
class Review:
    """A mark is a point with a whole number: the index of its class, or a count such as its leaves."""

    kind: Literal["points", "classes", "counts"]
    instructions: str
    size_m: tuple[float, float]
    """A patch's length and width."""
    marks: Callable[[Mapping[str, Array]], tuple[Points, Array]]
    """The model's marks, from `Observed.arrays`."""
    amounts: Callable[[Array], Mapping[str, Array]]
    """What each mark adds to each amount, from the marks' numbers."""
    figures: Mapping[str, Figure]
    classes: tuple[str, ...] = ()
    rare: tuple[int, ...] = ()
    """Classes that patches are drawn around more often."""
    bearing_deg: Callable[[Mapping[str, Array], Points], float] = lambda arrays, place: 90
    """Which way a patch's length should run at a place, clockwise from north."""
    least_marks: int = 0
    """In a thin crop, patches grow until they tend to hold this many marks, up to 1.7 times their length."""
    box_m: float = 0
    """The side of a mark's box in training labels, or 0 for points."""


@dataclass(frozen=True)
class Check:
    """An answered patch, in the field's frame."""

    area: shapely.Geometry
    chance: float
    """How likely it was to be drawn, against 1 for ground drawn evenly."""
    values: Array
    """The numbers of the user's marks inside it."""


def corrections(
    review: Review, checks: Sequence[Check], seen: Iterable[tuple[shapely.Geometry, Points, Array]]
) -> dict[str, Correction]:
    """For each figure that the checks can correct. `seen` gives each image's share and its marks inside it."""
    if len(checks) < FEWEST_CHECKS:
        return {}
    tree = shapely.STRtree([check.area for check in checks])
    totals: dict[str, float] = {}
    model: list[list[Array]] = [[np.zeros(0, int)] for _ in checks]
    for share, points, values in seen:
        for name, amount in _sums(review, values, share.area).items():
            totals[name] = totals.get(name, 0) + amount
        for index in tree.query(share):
            model[index].append(values[shapely.contains_xy(checks[index].area, points[:, 0], points[:, 1])])

    ours = [_sums(review, np.concatenate(found), check.area.area) for found, check in zip(model, checks, strict=True)]
    theirs = [_sums(review, check.values, check.area.area) for check in checks]
    amounts = {
        name: Checked(total, np.array([one[name] for one in ours]), np.array([one[name] for one in theirs]))
        for name, total in totals.items()
    }
    weights = 1 / np.array([check.chance for check in checks])
    stands_for = weights * totals[AREA] / (weights @ amounts[AREA].user)
    found = {
        name: correct(amounts[figure.top], amounts[figure.bottom], stands_for, proportional=figure.proportional)
        for name, figure in review.figures.items()
    }
    return {name: correction for name, correction in found.items() if correction}


def _sums(review: Review, values: Array, area_m2: float) -> dict[str, float]:
    return {name: float(amount.sum()) for name, amount in review.amounts(values).items()} | {AREA: area_m2}

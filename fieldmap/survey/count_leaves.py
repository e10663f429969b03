"""Counting the leaves of maize plants in side views."""

from collections.abc import Iterable
from pathlib import Path

from fieldmap.core.arrays import Pixels
from fieldmap.core.parallel import Progress, silent
from fieldmap.crops.maize.side import count_side_view, half_width
from fieldmap.models.model import find_model
from fieldmap.survey.loose import Count, Counts, count_photos


def count_leaves(
    paths: Iterable[str | Path], *, model: str | Path | None = None, progress: Progress = silent
) -> Counts:
    """Count the leaves of the one plant in each photo. Counts keep a decimal, which makes a group's mean surer."""
    counter = find_model("leaves", model)

    def count(image: Pixels) -> Count:
        leaves = count_side_view(image, counter)
        reach = half_width(leaves, counter)
        figures = {"count": leaves, "count_low": max(leaves - reach, 1), "count_high": leaves + reach}
        return Count({name: round(value, 1) for name, value in figures.items()})

    return count_photos(paths, count, progress)

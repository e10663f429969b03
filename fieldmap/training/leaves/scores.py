"""Scoring a leaf counter on labelled side views."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fieldmap.core.arrays import Array
from fieldmap.core.errors import FieldmapError, UnusableImage
from fieldmap.core.parallel import in_order
from fieldmap.crops.maize.side import count_side_view, half_width
from fieldmap.models.model import Model, find_model
from fieldmap.training.labels.entries import Entry
from fieldmap.training.labels.photos import load_photo
from fieldmap.training.labels.seen import unseen
from fieldmap.training.labels.splits import choose
from fieldmap.training.leaves.photos import leaves_of, read_side_views


def evaluate_leaves(
    data: Path, *, split: str = "val", classes: str = "", model: str | Path | None = None
) -> dict[str, float]:
    """The paper's three scores, the RMSE, and the share of photos whose interval holds the label."""
    counter = find_model("leaves", model)
    scores = score(counter, unseen(choose(read_side_views(data, classes), split, data), counter, split))
    if not scores["photos"]:
        raise FieldmapError(f"The model refused every photo of '{split}' in {data}. Fine-tune it on such photos.")
    return scores


def score(model: Model, entries: Sequence[Entry]) -> dict[str, float]:
    def count(entry: Entry) -> float:
        try:
            return count_side_view(load_photo(entry).image, model)
        except UnusableImage:
            return np.nan

    found, counts = np.array(in_order(count, entries)), np.array([*map(leaves_of, entries)])
    found, counts = found[np.isfinite(found)], counts[np.isfinite(found)]
    if not len(found):
        return {"photos": 0, "refused": len(entries)}
    held = abs(found - counts) <= [half_width(leaves, model) for leaves in found]
    return errors_of(found, counts) | {
        "refused": len(entries) - len(found),
        "within_interval": round(float(held.mean()), 3),
    }


def errors_of(found: Array, counts: Array) -> dict[str, float]:
    errors = found - counts
    squared = np.square(errors).mean()
    figures = {"mean_error": errors.mean(), "absolute_error": abs(errors).mean(), "squared_error": squared}
    return {"photos": len(errors)} | {
        name: round(float(x), 3) for name, x in (figures | {"rmse": squared**0.5}).items()
    }

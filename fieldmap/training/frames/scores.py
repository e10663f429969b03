"""Scoring the whole frame finder on frames drawn into canopies that it never saw."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import shapely

from fieldmap.core.arrays import Array, Pixels
from fieldmap.core.errors import UnusableImage
from fieldmap.crops.wheat.frames.find import find_frame
from fieldmap.imagery.quad import ALONG, INWARD, UNIT, Quad
from fieldmap.models.model import Model, find_model
from fieldmap.training.frames.pictures import Painter
from fieldmap.training.labels import read_labelled
from fieldmap.training.labels.seen import unseen

PHOTO_PX = 1024
WRONG_AREA_PCT = 5
KINDS = CLEAR, HIDDEN, BURIED, CUT, PART, NONE = (
    "frame, over 2/3 of each bar shows",
    "frame, 1/3 to 2/3 of some bar",
    "frame, under 1/3 of some bar",
    "frame, a corner outside the photo",
    "bars that make no frame",
    "no bars",
)


def evaluate_frames(
    data: Path, *, split: str = "val", model: str | Path | None = None, pictures: int = 400
) -> list[dict[str, object]]:
    """A row for each kind of picture. A frame is wrong if there is none, or 5% of the area is lost or gained."""
    finder, results = find_model("frames", model), defaultdict(list)
    for kind, image, truth in drawn_photos(
        Painter(unseen(read_labelled(data, split, 0.6, finest_mm=0.6), finder, split)), pictures
    ):
        results[kind].append(_errors(image, truth, finder))
    return [_row(kind, np.array(results[kind])) for kind in KINDS if kind in results]


def drawn_photos(painter: Painter, count: int, seed: int = 1) -> Iterator[tuple[str, Pixels, Quad | None]]:
    """Each picture with its kind, and its frame if that has four sides."""
    for batch in range(-(-count // 4)):
        images, drawn = painter.draw_photos(4, PHOTO_PX, np.random.default_rng([seed, batch]))
        parts = (part.cpu().numpy() for part in (drawn.corners, drawn.sides, drawn.in_view, drawn.seen[:, 0]))
        for image, corners, sides, in_view, seen in zip(images, *parts, strict=True):
            if not sides.all():
                yield PART if sides.any() else NONE, image, None
            else:
                quad = Quad.through(corners.astype(float))
                shown = _least_shown(quad, seen)
                kind = CLEAR if shown > 2 / 3 else HIDDEN if shown > 1 / 3 else BURIED
                yield kind if in_view.all() else CUT, image, quad


def _least_shown(quad: Quad, seen: Array) -> float:
    """Of the side whose inner edge is hidden most."""
    along = UNIT[:, None] + ALONG[:, None] * np.linspace(0, 1, 200)[:, None] - INWARD[:, None] * 1.2 / quad.side_px
    x, y = quad.to_pixels(along).clip(0, len(seen) - 1).astype(int).T
    return float((seen[y, x] > 0.3).mean(axis=0).min())


def _errors(image: Pixels, truth: Quad | None, model: Model) -> tuple[float, float, float]:
    """Of the corners in pixels, of the area in percent, and the ground wrongly in or out. NaN if it is refused."""
    try:
        found = find_frame(image, model)
    except UnusableImage:
        return np.nan, np.nan, np.nan
    if truth is None:
        return np.inf, np.inf, np.inf
    off_px = np.linalg.norm(found.corners[:, None] - truth.corners, axis=2).min(axis=1).mean()
    lost_or_gained = max(
        shapely.area(shapely.difference([found.outline, truth.outline], [truth.outline, found.outline]))
    )
    return off_px, 100 * abs(found.outline.area / truth.outline.area - 1), 100 * lost_or_gained / truth.outline.area


def _row(kind: str, errors: Array) -> dict[str, object]:
    corner_px, area_pct, misplaced_pct = errors.T
    right = misplaced_pct <= WRONG_AREA_PCT

    def quantile(values: Array, share: float) -> float | None:
        return round(float(np.quantile(values[right], share)), 2) if right.any() else None

    return {
        "pictures of": kind,
        "pictures": len(errors),
        "found": int(right.sum()),
        "refused": int(np.isnan(area_pct).sum()),
        "wrong": int((misplaced_pct > WRONG_AREA_PCT).sum()),
        "corner_px_median": quantile(corner_px, 0.5),
        "area_pct_median": quantile(area_pct, 0.5),
        "area_pct_95th": quantile(area_pct, 0.95),
    }

"""Mapping a crop's `observe` over a flight's images."""

import functools
import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import shapely
from affine import Affine

from fieldmap import __version__
from fieldmap.core.errors import UnusableImage
from fieldmap.core.parallel import Progress, as_finished
from fieldmap.crops import get_crop
from fieldmap.crops.base import Plot
from fieldmap.fields.shapes import polygons_of
from fieldmap.fields.shares import SMALLEST_M2, shares_of
from fieldmap.imagery.card import reading_card
from fieldmap.imagery.frame import Frame
from fieldmap.imagery.listing import OUTSIDE, Placement
from fieldmap.imagery.patch import Patch, Source
from fieldmap.models.model import Model
from fieldmap.store.checkpoints import Checkpoints
from fieldmap.store.observations import Observation, pack

MOSAIC_PIXELS = 12_000_000
"""Shared among a flight's thumbnails."""


@dataclass(frozen=True)
class Task:
    """All that a worker needs to look at one image."""

    source: Source
    share: shapely.Geometry
    plots: Sequence[Plot]
    crop: str
    model: Model
    frame: Frame
    thumbnail_px: int

    @functools.cached_property
    def key(self) -> str:
        """Changes with anything that would change the result."""
        plots = [(plot.area.wkb_hex, plot.settings) for plot in self.plots]
        parts = [self.source.describe(), self.share.wkb_hex, plots, self.crop, self.model.digest, self.frame.crs]
        return hashlib.sha256(json.dumps([__version__, *parts], sort_keys=True).encode()).hexdigest()


def observe(task: Task) -> Observation | str:
    """What the image shows of its share, or the reason that it cannot be used."""
    crop = get_crop(task.crop)
    needs = crop.needs(task.model)
    try:
        with reading_card(task.source.path):
            patch = task.source.read(task.share.buffer(needs.margin_m, 2), needs)
        share = polygons_of(task.share.intersection(patch.seen))
        if share.area < SMALLEST_M2:
            return Observation(shapely.Polygon().wkb, None, b"", b"")
        observed = crop.observe(patch, share, task.plots, task.model)
    except UnusableImage as error:
        return str(error)
    judged = None if observed.judged is None else task.frame.unproject(observed.judged).wkb
    share = task.frame.unproject(share)
    return Observation(share.wkb, judged, _thumbnail(patch, share.bounds, task), pack(observed.arrays))


def observe_flight(
    placement: Placement,
    plots: Sequence[Plot],
    crop: str,
    model: Model,
    frame: Frame,
    done: Checkpoints,
    scheduler: str | None,
    progress: Progress,
) -> list[Task]:
    """The tasks whose results are now in `done`. Files that gave nothing get their reason in the placement."""
    area = shapely.union_all([plot.area for plot in plots])
    tree = shapely.STRtree([plot.area for plot in plots])
    margin_m = get_crop(crop).needs(model).margin_m
    sources = placement.sources
    tasks: list[Task] = []
    while sources:
        shares = shares_of(area, sources)
        size_px = int(np.clip((MOSAIC_PIXELS / len(sources)) ** 0.5, 96, 640))
        tasks = [
            Task(source, share, _plots_near(share.buffer(margin_m, 2), plots, tree), crop, model, frame, size_px)
            for source, share in zip(sources, shares, strict=True)
            if not share.is_empty
        ]
        waiting = [task for task in tasks if task.key not in done]
        rejected: dict[Path, str] = {}
        for finished, (task, result) in enumerate(as_finished(observe, waiting, scheduler), 1):
            if isinstance(result, str):
                rejected[task.source.path] = placement.listings[task.source.path].reason = result
            else:
                done[task.key] = result
            progress(f"Counting {crop}", len(tasks) - len(waiting) + finished, len(tasks))
        if not rejected:
            break
        # Their ground goes to their neighbours, who look again.
        sources, tasks = [source for source in sources if source.path not in rejected], []

    tasks = [task for task in tasks if not shapely.from_wkb(done.share(task.key)).is_empty]
    used = {task.source.path for task in tasks}
    for source in sources:
        if source.path not in used:
            covered = source.countable().intersection(area).area > SMALLEST_M2
            reason = "Other photos are nearer to all of its ground." if used else "It is blank over every field."
            placement.listings[source.path].reason = reason if covered else OUTSIDE
    return tasks


def _plots_near(area: shapely.Geometry, plots: Sequence[Plot], tree: shapely.STRtree) -> list[Plot]:
    near = (plots[index] for index in sorted(tree.query(area, "intersects")))
    return [Plot(polygons_of(plot.area.intersection(area.envelope)), plot.settings) for plot in near]


def _thumbnail(patch: Patch, bounds: Sequence[float], task: Task) -> bytes:
    """A JPEG of a box of longitude and latitude."""
    west, south, east, north = bounds
    corners = patch.to_pixels(task.frame.xy(np.array([[west, north], [east, north], [west, south]])))
    sides = np.hypot(*(corners[1:] - corners[0]).T)
    shrink = max(sides.prod() ** 0.5 / task.thumbnail_px, 4)
    width, height = np.ceil(sides / shrink).astype(int)
    (a, d), (b, e) = (corners[1:] - corners[0]) / [[2 * width], [2 * height]]
    to_patch = Affine(a, b, corners[0, 0], d, e, corners[0, 1]) @ Affine.translation(0.5, 0.5)
    matrix = np.reshape(to_patch[:6], (2, 3))
    large = cv2.warpAffine(patch.image, matrix, (2 * width, 2 * height), flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR)
    small = cv2.resize(large, (width, height), interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 70])[1].tobytes()

"""What a crop gives the pipeline, and what the pipeline gives a crop."""

import dataclasses
import datetime
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from fieldmap.core.arrays import Array, Points
from fieldmap.core.layers import Rows
from fieldmap.crops.review import VERIFYING_CHECKS, Review
from fieldmap.crops.settings import Setting
from fieldmap.fields.grid import Grid
from fieldmap.imagery.frame import Frame
from fieldmap.imagery.patch import Needs, Patch
from fieldmap.models.model import Model
from fieldmap.stats.correction import Correction
from fieldmap.stats.surface import Tally

Settings = Mapping[str, Any]
"""A field's settings for one season, by `Setting.name`. Those not given are absent."""


@dataclass(frozen=True)
class Plot:
    """The part of one field that a patch shows, in the flight's frame."""

    area: shapely.Geometry
    settings: Settings


@dataclass(frozen=True)
class Observed:
    """What one image showed. It is stored, and is all that `derive` has of the image."""

    arrays: dict[str, Array]
    """Arrays whose names end in "xy" hold ground points; "xy" itself holds the plants."""
    judged: shapely.Geometry | None = None
    """The part of the share that could be judged, if not all of it."""


@dataclass(frozen=True)
class Sighting:
    """One image's observation, in the frame of the field that is being derived."""

    share: shapely.Geometry
    """The ground of this field that the image counts."""
    unjudged_m2: float
    """Ground of this field that the image was given but could not judge."""
    gsd_mm: float
    scale_sd: float
    load: Callable[[], dict[str, Array]]
    """Reads `Observed.arrays`. They may hold points outside the share."""
    id: int = 0
    """Its row of the store's observations."""

    def holds(self, points: Points) -> Array:
        shapely.prepare(self.share)
        return shapely.contains_xy(self.share, points[:, 0], points[:, 1])


@dataclass(frozen=True)
class FieldSurvey:
    """One flight over one field, in the field's frame."""

    field: str
    date: datetime.date | None
    frame: Frame
    grid: Grid
    """`grid.area` is the field less its margin and the ground left out."""
    sightings: Sequence[Sighting]
    settings: Settings
    card: Mapping[str, Any]
    """The card of the model that made the observations."""
    earlier: Callable[[], Sequence["FieldSurvey"]] = tuple
    """The season's earlier flights over this field, oldest first."""
    corrections: Mapping[str, Correction] = dataclasses.field(default_factory=dict)
    """What the user's checks say of each figure in the crop's `Review`. Rates are fractions here."""
    measurements: Sequence[Mapping[str, Any]] = ()
    """What the user measured on the ground in this season. Places are under "xy"."""
    frame_m: float | None = None
    """If each sighting is the inside of a sampling frame, its side."""

    def is_verified(self, figure: str) -> bool:
        return figure in self.corrections and self.corrections[figure].checks >= VERIFYING_CHECKS

    def marks(self, review: Review) -> Iterator[tuple[shapely.Geometry, Points, Array]]:
        """Each image's share, and the model's marks inside it."""
        for sighting in self.sightings:
            points, values = review.marks(sighting.load())
            inside = sighting.holds(points)
            yield sighting.share, points[inside], values[inside]

    @property
    def scale_sd(self) -> float:
        """The relative error of lengths. The flight shares it, so it does not shrink with more photos."""
        areas = [sighting.share.area + 1e-9 for sighting in self.sightings]
        return float(np.average([sighting.scale_sd for sighting in self.sightings], weights=areas)) if areas else 0

    def tally(self, count: Callable[[Sighting], tuple[Points, Mapping[str, Array]]]) -> dict[str, Tally]:
        """Sum amounts by image and cell, reading one image at a time. Each tally's weight is its area.

        `count` gives an image's points and, by name, an amount for each. Points outside its share are left out.
        """
        places: list[tuple[Array, Array, Array]] = []
        sums: dict[str, list[Array]] = {}
        for number, sighting in enumerate(self.sightings):
            cells, areas_m2 = self.grid.overlap(sighting.share)
            points, amounts = count(sighting)
            located = self.grid.locate(points)
            kept = sighting.holds(points) & np.isin(located, cells)
            entry = np.searchsorted(cells, located[kept])
            places.append((np.full(len(cells), number), cells, areas_m2))
            for name, amount in amounts.items():
                sums.setdefault(name, []).append(np.bincount(entry, amount[kept], len(cells)))
        image, cell, area_m2 = (np.concatenate(part) for part in zip(*places, strict=True))
        return {name: Tally(image, cell, area_m2, np.concatenate(parts), area_m2) for name, parts in sums.items()}


@dataclass(frozen=True)
class Derived:
    summary: dict[str, Any]
    """The crop's columns of `field_summary`, and any of `note` and `unverified`."""
    layers: dict[str, Rows]
    """In the field's frame. The pipeline adds the flight and the field to each row."""
    budgets: dict[str, dict[str, float]] = dataclasses.field(default_factory=dict)
    """For each figure in the summary, its standard errors by cause."""


@dataclass(frozen=True)
class Crop:
    name: str
    job: str
    """The kind of model that it needs."""
    settings: tuple[Setting, ...]
    needs: Callable[[Model], Needs]
    observe: Callable[[Patch, shapely.Geometry, Sequence[Plot], Model], Observed]
    """Looks at a patch and its share. It is pure, and runs on many threads or workers at once."""
    derive: Callable[[FieldSurvey], Derived]
    """Makes a field's layers from stored observations. The survey has at least one sighting."""
    check: Callable[[Settings], None] = lambda settings: None
    """Raises `FieldmapError` if the settings do not go together."""
    review: Review | None = None

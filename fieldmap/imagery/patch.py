"""Ground seen from straight above at an even resolution, and what it can be read from."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import shapely
from affine import Affine

from fieldmap.core.arrays import Pixels, Points
from fieldmap.imagery.frame import move, move_shape


@dataclass(frozen=True)
class Patch:
    """Pixels outside `seen` are black. Ground coordinates are metres in the flight's frame."""

    image: Pixels
    transform: Affine
    """From pixels to the ground: a turn and an even scale."""
    seen: shapely.Geometry
    source_gsd_mm: float
    """The resolution before resampling."""
    camera: tuple[float, float, float] | None = None
    """East, north and height of the camera. An orthomosaic has none."""
    original: tuple[Pixels, Callable[[Points], Points]] | None = None
    """If this is only an overview: the photo as it was decoded, and where places on the ground lie in that."""

    @property
    def gsd_mm(self) -> float:
        return 1000 * abs(self.transform.determinant) ** 0.5

    def to_ground(self, pixels: Points) -> Points:
        return move(pixels, self.transform)

    def to_pixels(self, ground: Points) -> Points:
        return move(ground, ~self.transform)

    def in_pixels(self, geometry: shapely.Geometry) -> shapely.Geometry:
        return move_shape(geometry, ~self.transform)


@dataclass(frozen=True)
class Needs:
    """What counting one crop asks of the imagery."""

    working_gsd_mm: float
    """Imagery is resampled to this."""
    coarsest_gsd_mm: float
    """Coarser imagery is refused."""
    sharp_at_mm: float | None
    """Blur is judged at this resolution. With None, no photo is refused for its quality."""
    surface_m: float
    """The usual height of the counted surface above the soil."""
    surface_sd_m: float
    margin_m: float
    """Ground beyond an image's share that the crop looks at."""
    upsample: bool = True
    """If false, imagery coarser than `working_gsd_mm` keeps its own resolution."""
    overview_mm: float | None = None
    """If given, a photo's patch is made only this fine, and its detail is left in `Patch.original`."""

    @classmethod
    def of_bare_ground(cls) -> "Needs":
        """For looking at a flight with no crop in mind: any resolution will do."""
        return cls(1, math.inf, sharp_at_mm=4, surface_m=0, surface_sd_m=0, margin_m=0, upsample=False)

    def gsd_for(self, source_gsd_mm: float) -> float:
        return self.working_gsd_mm if self.upsample else max(self.working_gsd_mm, source_gsd_mm)


class Source(Protocol):
    """A placed photo, or one block of an orthomosaic. It holds no pixels, so it can be sent to a worker."""

    @property
    def path(self) -> Path: ...
    @property
    def digest(self) -> str: ...
    @property
    def gsd_mm(self) -> float: ...
    @property
    def scale_sd(self) -> float:
        """The relative standard error of lengths on the ground."""

    @property
    def centre(self) -> Points: ...

    def countable(self) -> shapely.Geometry: ...

    def to_pixels(self, ground: Points) -> Points: ...
    def to_ground(self, pixels: Points) -> Points: ...

    def read(self, area: shapely.Geometry, needs: Needs) -> Patch:
        """The pixels that cover the area. Raises `UnusableImage` if they are broken, blurred or burnt out."""

    def describe(self) -> dict[str, Any]:
        """JSON from which `fieldmap.imagery.sources.restore` makes this again."""


def lay_out(area: shapely.Geometry, right: Points, gsd_mm: float) -> tuple[Affine, tuple[int, int]]:
    """The transform and the width and height of a picture that covers the area, with its x axis along `right`."""
    (x, y), step = right / np.hypot(*right), gsd_mm / 1000
    turned = Affine(x * step, y * step, 0, y * step, -x * step, 0)
    left, top, right_edge, bottom = move_shape(area, ~turned).bounds
    size = int(np.ceil(right_edge - left)), int(np.ceil(bottom - top))
    return turned @ Affine.translation(left, top), size

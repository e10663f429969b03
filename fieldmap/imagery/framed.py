"""A photo of a sampling frame, as a source of patches. The frame gives the scale; it is laid on the map north up."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from fieldmap.core.arrays import Points
from fieldmap.imagery.decode import decode_upright
from fieldmap.imagery.patch import Needs, Patch, lay_out
from fieldmap.imagery.quad import Quad
from fieldmap.imagery.quality import judge

_DOWN = np.array([1, -1])


@dataclass(frozen=True)
class FramedPhoto:
    path: Path
    digest: str
    corners: list[list[float]]
    """The frame's inner corners, in the pixels of the upright photo."""
    side_m: float
    scale_sd: float
    east: float
    north: float

    @property
    def quad(self) -> Quad:
        return Quad(np.array(self.corners))

    @property
    def gsd_mm(self) -> float:
        return 1000 * self.side_m / self.quad.side_px

    @property
    def centre(self) -> Points:
        return np.array([self.east, self.north])

    def countable(self) -> shapely.Geometry:
        return shapely.box(*(self.centre - self.side_m / 2), *(self.centre + self.side_m / 2))

    def to_pixels(self, ground: Points) -> Points:
        return self.quad.to_pixels((ground - self.centre) * _DOWN / self.side_m + 0.5)

    def to_ground(self, pixels: Points) -> Points:
        return (self.quad.to_square(pixels) - 0.5) * self.side_m * _DOWN + self.centre

    def read(self, area: shapely.Geometry, needs: Needs) -> Patch:
        gsd_mm = needs.gsd_for(self.gsd_mm)
        transform, size = lay_out(area, np.array([1.0, 0.0]), gsd_mm)
        corner = np.array(~transform @ tuple(self.centre - _DOWN * self.side_m / 2))
        image = self.quad.rectified(decode_upright(self.path), 1000 * self.side_m / gsd_mm, corner, size)
        if needs.sharp_at_mm:
            judge(image, needs.sharp_at_mm / gsd_mm)
        return Patch(image, transform, self.countable(), self.gsd_mm)

    def describe(self) -> dict[str, Any]:
        return asdict(self) | {"kind": "frame", "path": str(self.path)}

    @classmethod
    def restore(cls, described: dict[str, Any]) -> "FramedPhoto":
        rest = {name: value for name, value in described.items() if name not in ("kind", "path")}
        return cls(Path(described["path"]), **rest)

"""A photo with its place on the ground, as a source of patches."""

import contextlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import shapely

from fieldmap.core.arrays import Points
from fieldmap.core.errors import UnusableImage
from fieldmap.imagery.decode import decode
from fieldmap.imagery.frame import move
from fieldmap.imagery.lattice import Lattice
from fieldmap.imagery.lens import Lens
from fieldmap.imagery.patch import Needs, Patch, lay_out
from fieldmap.imagery.quality import LEAST_SHARPNESS, judge, top_strip
from fieldmap.imagery.view import Attitude, View

STEP_PX = 32
"""Rays are traced this far apart, and interpolated between."""


@dataclass(frozen=True)
class PlacedPhoto:
    path: Path
    digest: str
    view: View
    scale_sd: float

    @property
    def gsd_mm(self) -> float:
        return self.view.gsd_mm

    @property
    def centre(self) -> Points:
        return self.view.nadir

    def countable(self) -> shapely.Geometry:
        return self.view.countable()

    def to_pixels(self, ground: Points) -> Points:
        return self.view.to_pixels(ground)

    def to_ground(self, pixels: Points) -> Points:
        return self.view.to_ground(pixels)

    def read(self, area: shapely.Geometry, needs: Needs) -> Patch:
        view, gsd_mm = self.view, needs.gsd_for(self.gsd_mm)
        image = decode(self.path, shrink=1.05 * gsd_mm / self.gsd_mm)
        scale = np.array(image.shape[1::-1]) / [view.lens.width, view.lens.height]
        if needs.sharp_at_mm:
            judge(image, needs.sharp_at_mm / self.gsd_mm * scale[0])
        original = None
        if needs.overview_mm:
            decoded, gsd_mm = scale.copy(), max(gsd_mm, needs.overview_mm)
            original = image, lambda ground: view.to_pixels(ground) * decoded
        if (shrink := gsd_mm / self.gsd_mm * scale[0]) > 2:  # remapping would skip pixels
            image = cv2.resize(image, None, fx=1 / int(shrink), fy=1 / int(shrink), interpolation=cv2.INTER_AREA)
            scale /= int(shrink)

        seen = view.footprint()
        transform, (width, height) = lay_out(area.intersection(seen), view.attitude.rotation[:2, 0], gsd_mm)
        lattice = Lattice(width, height, STEP_PX)
        pixels = view.to_pixels(move(lattice.points(), transform)) * scale - 0.5
        patch = np.empty((height, width, 3), np.uint8)
        for rows, (x, y) in lattice.bands(pixels):
            cv2.remap(image, x, y, cv2.INTER_LINEAR, dst=patch[rows])
        return Patch(patch, transform, seen, self.gsd_mm, (view.east, view.north, view.distance_m), original)

    def screen(self, needs: Needs) -> float:
        """The photo's sharpness, from its top rows alone unless they leave doubt. Raises as `read` does."""
        lens, shrink = self.view.lens, (needs.sharp_at_mm or self.gsd_mm) / self.gsd_mm
        with contextlib.suppress(UnusableImage):
            strip = top_strip(self.path, lens.width, lens.height)
            if strip is not None and (found := judge(strip, shrink)) > 1.4 * LEAST_SHARPNESS:
                return found
        image = decode(self.path, shrink)
        return judge(image, shrink * image.shape[1] / lens.width)

    def describe(self) -> dict[str, Any]:
        return asdict(self) | {"kind": "photo", "path": str(self.path)}

    @classmethod
    def restore(cls, described: dict[str, Any]) -> "PlacedPhoto":
        view = described["view"]
        lens = Lens(**view["lens"] | {"distortion": tuple(view["lens"]["distortion"])})
        view = View(**view | {"lens": lens, "attitude": Attitude(**view["attitude"])})
        return cls(Path(described["path"]), described["digest"], view, described["scale_sd"])

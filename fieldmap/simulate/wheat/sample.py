"""The sample wheat flight: a plot that is photographed whole, and a field that is only sampled."""

from dataclasses import dataclass, replace
from pathlib import Path

import shapely

from fieldmap.core.arrays import Pixels
from fieldmap.imagery.lens import Lens
from fieldmap.imagery.view import View
from fieldmap.simulate.boundaries import write_boundaries
from fieldmap.simulate.drone import Drone, strips
from fieldmap.simulate.wheat.field import WheatField
from fieldmap.simulate.wheat.stand import CANOPY_M, ThinPatch

LENS = Lens(1200, 900, 2000, 1999, 602, 447, (-0.12, 0.04, 0.0004, -0.0002, 0))
"""A canopy compresses badly, so the photos are small enough for some dozens to fit in a repository."""
DISTANCE_M = 3.9


@dataclass(frozen=True)
class SampleField:
    name: str
    variety: str
    ear_mass_g: float | None
    boundary: shapely.Polygon
    overlap: float
    growth: WheatField

    @property
    def wheat(self) -> WheatField:
        return replace(self.growth, sown=self.boundary)

    def views(self) -> list[View]:
        views = strips(self.boundary, LENS, DISTANCE_M, self.overlap, seed=self.growth.seed)
        return views if self.overlap > 0 else [view for view in views if self.boundary.contains(view.footprint())]

    def attributes(self) -> dict[str, object]:
        return {
            "name": self.name,
            "crop": "wheat",
            "variety": self.variety,
            "ear_mass": self.ear_mass_g,
            "true_ears_m2": round(len(self.wheat.ears(self.boundary.bounds)) / self.boundary.area, 1),
        }


PYLON_BASE = shapely.box(-8.6, 4.9, -7.4, 6.1)
FIELDS = (
    SampleField(
        "Wheat plot (simulated)",
        "Simulated A",
        ear_mass_g=1.3,
        boundary=shapely.box(-14.5, 2.2, -5.5, 7.8) - PYLON_BASE,
        overlap=0.35,
        growth=WheatField(3, 530, 0.13, wavelength_m=9, patches=(ThinPatch(-12, 4.3, 1.7, 0.6),)),
    ),
    SampleField(
        "Wheat field (simulated)",
        "Simulated B",
        ear_mass_g=None,
        boundary=shapely.Polygon([(-48, 11), (-5.5, 11), (-5.5, 37), (-41, 37), (-48, 31)]),
        overlap=-2.05,
        growth=WheatField(8, 465, 0.15, wavelength_m=42, patches=(ThinPatch(-33, 21, 8, 0.4),)),
    ),
)


def write_sample(flights: Path, fields: Path) -> None:
    """Write the photos to `flights`/wheat, and the boundaries with their true density to `fields`/wheat.geojson."""
    outlines = [field.boundary for field in FIELDS]
    write_boundaries(fields / "wheat.geojson", [field.attributes() for field in FIELDS], outlines)

    views = [view for field in FIELDS for view in field.views()]
    Drone(surface_m=CANOPY_M, quality=55).fly(flights / "wheat", views, _photograph)


def _photograph(view: View) -> Pixels:
    below = min(FIELDS, key=lambda field: field.boundary.distance(shapely.Point(view.nadir)))
    return below.wheat.photograph(view)

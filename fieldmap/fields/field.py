"""A field as a boundary file gives it."""

from dataclasses import dataclass, field

import shapely

from fieldmap.imagery.frame import Frame

Attribute = str | int | float | bool | None


@dataclass(frozen=True)
class Field:
    name: str
    boundary: shapely.Geometry
    """A valid polygon or multipolygon in longitude and latitude (EPSG:4326)."""
    attributes: dict[str, Attribute] = field(default_factory=dict)
    """The file's other columns. Dates are ISO text."""
    named: bool = True
    """False if the file gave no name and this one was made up."""

    @property
    def frame(self) -> Frame:
        return Frame.around(shapely.get_coordinates(self.boundary.centroid))

    @property
    def area_m2(self) -> float:
        return self.frame.project(self.boundary).area

"""The rows of one picture, their gaps, and the ground that has no rows."""

from dataclasses import dataclass

import numpy as np
import shapely

from fieldmap.core.arrays import Array, Points
from fieldmap.crops.rice.rows.clearance import Clearance
from fieldmap.crops.rice.rows.gaps import LEAST_ORDER, Gaps, find_gaps
from fieldmap.crops.rice.rows.lattice import Lattice, fit_lattice
from fieldmap.crops.rice.rows.links import Links, link_hills
from fieldmap.fields.shapes import polygons_of


@dataclass(frozen=True)
class Spacing:
    """What the user says the transplanter was set to, if anything."""

    hill: float | None = None
    row: float | None = None


@dataclass(frozen=True)
class Layout:
    lattice: Lattice
    links: Links
    gaps: Gaps

    def misfits(self) -> Array:
        """Hills that the rows have no place for: between two rows, or hard by another hill."""
        lattice = self.lattice
        crowded = abs(lattice.at[lattice.near[:, 0]] - lattice.at) < 0.55 * self.links.spacing
        return (lattice.stray | crowded) & (lattice.order > 2 * LEAST_ORDER)

    def open_ground(self, view: shapely.Geometry) -> tuple[shapely.Geometry, shapely.Geometry]:
        """Where plants stand in no rows, and where there is neither a hill nor a gap."""
        lattice, row = self.lattice, self.lattice.row_spacing
        in_rows = lattice.order > LEAST_ORDER
        clearance = Clearance.of(np.concatenate([lattice.at[in_rows], self.gaps.at]), view, row / 8)
        scattered = shapely.Polygon()
        if not in_rows.all():
            others = Clearance.of(lattice.at[~in_rows], view, row / 8).distance
            scattered = clearance.outline(others < np.minimum(clearance.distance, 2 * row))
        # A row tends the ground for half a spacing on each side.
        bare = clearance.beyond(0.9 * row, grown=0.4 * row).intersection(view).difference(scattered)
        return scattered, polygons_of(bare)


def lay_out(xy: Points, view: shapely.Geometry, given: Spacing) -> Layout | None:
    """None if the hills are too few to show rows, or none of the view is clear."""
    lattice = None if view.is_empty else fit_lattice(xy, given.hill, given.row)
    if lattice is None:
        return None
    links = link_hills(lattice)
    return Layout(lattice, links, find_gaps(lattice, links, view))

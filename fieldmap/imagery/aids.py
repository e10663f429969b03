"""What the user can add to imagery whose own tags fall short."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import shapely


@dataclass(frozen=True)
class Aids:
    positions: Path | None = None
    """A table of corrected camera positions."""
    terrain: Path | None = None
    """A GeoTIFF of the soil's ellipsoidal height."""
    bands: tuple[int, ...] | None = None
    """An orthomosaic's red, green and blue bands, counted from 1."""
    date: datetime.date | None = None
    """Which survey is meant, if the folder holds several."""
    fields: Sequence[shapely.Geometry] = ()
    """Boundaries in longitude and latitude, which tell that too."""

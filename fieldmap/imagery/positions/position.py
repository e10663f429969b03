"""Where a photo was taken, as a file beside it says."""

from dataclasses import dataclass

from fieldmap.imagery.view import Attitude


@dataclass(frozen=True)
class Position:
    """Whatever is None was not given, and the photo's own tags stand."""

    lon: float
    lat: float
    altitude_m: float | None = None
    sd_m: float | None = None
    fixed: bool | None = None
    attitude: Attitude | None = None

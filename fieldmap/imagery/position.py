"""Where a photo was taken, as a file beside it says."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Position:
    """Whatever is None was not given, and the photo's own tags stand."""

    lon: float
    lat: float
    altitude_m: float | None = None
    sd_m: float | None = None
    vertical_sd_m: float | None = None
    fixed: bool | None = None
    yaw: float | None = None
    """The three angles are a DJI gimbal's, as in `Attitude`. Use them together: near straight down they trade off."""
    pitch: float | None = None
    roll: float | None = None
    source: str = ""
    """The name of the file."""

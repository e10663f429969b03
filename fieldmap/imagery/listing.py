"""What became of each file of a flight."""

import datetime
import re
from dataclasses import dataclass
from pathlib import Path

import shapely

from fieldmap.imagery.patch import Source

OUTSIDE = "It lies outside every field."


@dataclass
class Listing:
    path: Path
    digest: str | None = None
    taken: datetime.datetime | None = None
    camera: str | None = None
    rtk: str | None = None
    lonlat: tuple[float, float] | None = None
    footprint: shapely.Geometry | None = None
    """In the flight's frame."""
    gsd_mm: float | None = None
    height_m: float | None = None
    height_source: str | None = None
    scale_sd_pct: float | None = None
    yaw_correction_deg: float | None = None
    sharpness: float | None = None
    retake: bool = False
    reason: str | None = None
    """Why it is skipped. None if it is used."""

    @property
    def reason_kind(self) -> str:
        """The reason without its figures and file names, to group files by."""
        return re.sub(r"\S*\d\S*", "", self.reason or "")

    @property
    def status(self) -> str:
        return "skipped" if self.reason else "used"


@dataclass(frozen=True)
class Placement:
    """The sources that can be counted, and a listing of every file."""

    sources: list[Source]
    listings: dict[Path, Listing]

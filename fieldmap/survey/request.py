"""What a run is asked to do."""

import datetime
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from fieldmap.core.errors import FieldmapError
from fieldmap.crops import crop_name
from fieldmap.imagery.aids import Aids

CANOPY_LIMITS_M = (0, 5)
FRAME_LIMITS_M = (0.2, 3)


@dataclass(frozen=True)
class Request:
    """The fields are the arguments of `fieldmap.survey.run.run`."""

    imagery: Path
    out: Path
    fields: Path | None = None
    crop: str | None = None
    flight: str | None = None
    date: datetime.date | None = None
    cell_m: float | None = None
    canopy_m: float | None = None
    margin_m: float = 0
    frame_m: float | None = None
    model: str | Path | None = None
    scheduler: str | None = None
    seasons: Path | None = None
    aids: Aids = field(default_factory=Aids)
    settings: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.out.suffix.lower() != ".gpkg" or self.out.is_dir():
            raise FieldmapError(f"{self.out} is not the name of a GeoPackage. Give --out a file that ends in .gpkg.")
        if self.flight is not None and not self.flight.strip():
            raise FieldmapError("--flight is empty. Give a name, or leave the option out.")
        check_metres("--cell", self.cell_m, 0.25, 1000)
        check_metres("--canopy-height", self.canopy_m, *CANOPY_LIMITS_M)
        check_metres("--margin", self.margin_m, 0, 100)
        check_metres("--frame", self.frame_m, *FRAME_LIMITS_M)
        if self.frame_m and crop_name(self.crop or "") != "wheat":
            raise FieldmapError(f"--frame does not apply to {self.crop}. Leave it out, or check --crop.")

    def to_json(self) -> str:
        given = {name: value for name, value in asdict(self).items() if name not in ("imagery", "out", "scheduler")}
        return json.dumps(given, default=str, ensure_ascii=False)


def check_metres(option: str, value: float | None, least: float, most: float) -> None:
    if value is not None and not least <= value <= most:
        raise FieldmapError(f"{option} {value:g} is outside {least:g} to {most:g}. Give it in metres.")

"""What a pilot asks for, and what each crop needs of a flight."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from fieldmap.core.errors import FieldmapError
from fieldmap.crops import get_crop
from fieldmap.imagery.cameras import CAMERAS, M350_DRONE, Camera
from fieldmap.models.model import find_model

Pattern = Literal["cover", "sample"]
HIGHEST_M = 120
"""The usual legal ceiling."""


@dataclass(frozen=True)
class Usual:
    """One height at which a crop is flown, unless the pilot says otherwise."""

    pattern: Pattern
    gsd_mm: float
    variation: float = 15
    """The standard deviation between photos of one field, in the unit of `precision`. An assumption."""
    precision: float = 5
    """Half the 95% interval of the field's mean: per cent of it, or percentage points for rice's rates."""


@dataclass(frozen=True, kw_only=True)
class Need(Usual):
    """One height of this flight, with the limits of the model that will count its photos."""

    surface_m: float
    coarsest_gsd_mm: float
    most_blur_mm: float | None
    """The longest smear on the ground that is counted right, if the model's card says."""


USUAL = {
    "wheat": (Usual("sample", 1.3),),
    "rice": (Usual("cover", 5, 3, 1), Usual("sample", 1, 3, 1)),
    "maize": (Usual("cover", 3),),
}
OTHER_CROPS = (Usual("sample", math.inf),)
"""As coarse as the model allows."""
COARSEST = ("coarsest_gsd_mm", "coarsest_classified_mm")
"""Where a model's card gives the limit of the first height, and of the second."""
HEADROOM = 0.97
"""Of that limit, since an aircraft holds its height only so well and the ground is not level."""
LIMITS = {
    "gsd": (0.2, 50),
    "low_gsd": (0.2, 50),
    "precision": (0.1, 50),
    "variation": (0.1, 100),
    "canopy_height": (0, 5),
    "setback": (0, 200),
    "transit_height": (5, HIGHEST_M),
    "battery_minutes": (5, 120),
}


@dataclass(frozen=True)
class Request:
    """The options of `fieldmap plan`. Lengths are metres and resolutions mm/px. None takes the crop's default."""

    crop: str
    camera: str
    pattern: Pattern | None = None
    """For rice, that of the high flight."""
    gsd: float | None = None
    low_gsd: float | None = None
    """That of rice's low samples."""
    precision: float | None = None
    variation: float | None = None
    canopy_height: float | None = None
    setback: float = 5
    transit_height: float = 30
    battery_minutes: float | None = None
    """Flying time to use of each battery."""
    join: bool = False
    """Whether one mission may fly several neighbouring fields."""
    m350: bool = False
    model: str | Path | None = None
    """The one that will count the photos."""

    def __post_init__(self) -> None:
        for name, (low, high) in LIMITS.items():
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                raise FieldmapError(f"--{name.replace('_', '-')} is {value:g}. Give a value from {low:g} to {high:g}.")

    def needs(self) -> list[Need]:
        crop = get_crop(self.crop)
        usuals, model = USUAL.get(crop.name, OTHER_CROPS), find_model(crop.job, self.model)
        if self.low_gsd and len(usuals) == 1:
            raise FieldmapError(f"{crop.name.capitalize()} is flown at one height. Use --gsd, not --low-gsd.")
        # Asking for a precision is asking for a sample, unless the crop has one anyway.
        pattern = self.pattern or ("sample" if self.precision and len(usuals) == 1 else None)
        needs = []
        for usual, key, asked, gsd_mm in zip(usuals, COARSEST, (pattern, None), (self.gsd, self.low_gsd), strict=False):
            coarsest_mm = round(HEADROOM * model.card[key], 1)
            needs.append(
                Need(
                    asked or usual.pattern,
                    gsd_mm or min(usual.gsd_mm, coarsest_mm),
                    self.variation or usual.variation,
                    self.precision or usual.precision,
                    surface_m=crop.needs(model).surface_m if self.canopy_height is None else self.canopy_height,
                    coarsest_gsd_mm=coarsest_mm,
                    most_blur_mm=model.card.get("most_blur_mm"),
                )
            )
        return needs

    def chosen_camera(self) -> Camera:
        camera = CAMERAS.get(self.camera.strip().casefold())
        if camera is None:
            raise FieldmapError(
                f"fieldmap does not know the camera '{self.camera}'. Give one of: {', '.join(CAMERAS)}."
            )
        if not self.m350:
            return camera
        if not camera.key.startswith("p1") or camera.aircraft.wpml is None:
            raise FieldmapError(f"A Matrice 350 does not carry the camera '{camera.key}'. Leave out --m350.")
        return replace(camera, aircraft=replace(camera.aircraft, wpml=replace(camera.aircraft.wpml, drone=M350_DRONE)))

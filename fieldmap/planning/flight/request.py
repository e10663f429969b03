"""What a pilot asks for, and what each crop needs of a flight."""

from dataclasses import dataclass, replace
from typing import Literal

from fieldmap.core.errors import FieldmapError
from fieldmap.crops import crop_name
from fieldmap.imagery.cameras import CAMERAS, M350_DRONE, Camera

Pattern = Literal["cover", "sample"]
HIGHEST_M = 120
"""The usual legal ceiling."""


@dataclass(frozen=True)
class Need:
    """One height at which a crop is flown."""

    pattern: Pattern
    gsd_mm: float
    coarsest_gsd_mm: float
    surface_m: float
    variation: float = 15
    """The standard deviation between photos of one field, in the unit of `precision`. An assumption."""
    precision: float = 5
    """Half the 95% interval of the field's mean: per cent of it, or percentage points for rice's rates."""


NEEDS = {
    "wheat": (Need("sample", 1.3, 3, 0.8),),
    "rice": (Need("cover", 5, 6, 0.05, 3, 1), Need("sample", 1, 2, 0.05, 3, 1)),
    "maize": (Need("cover", 3, 5, 0.12),),
}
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

    def __post_init__(self) -> None:
        for name, (low, high) in LIMITS.items():
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                raise FieldmapError(f"--{name.replace('_', '-')} is {value:g}. Give a value from {low:g} to {high:g}.")

    def needs(self) -> list[Need]:
        crop = crop_name(self.crop)
        if crop not in NEEDS:
            raise FieldmapError(f"fieldmap cannot plan for '{self.crop}'. Give one of: {', '.join(NEEDS)}.")
        if self.low_gsd and len(NEEDS[crop]) == 1:
            raise FieldmapError(f"{crop.capitalize()} is flown at one height. Use --gsd, not --low-gsd.")
        # Asking for a precision is asking for a sample, unless the crop has one anyway.
        pattern = self.pattern or ("sample" if self.precision and len(NEEDS[crop]) == 1 else None)
        return [
            replace(
                need,
                pattern=(None if low else pattern) or need.pattern,
                gsd_mm=(self.low_gsd if low else self.gsd) or need.gsd_mm,
                surface_m=need.surface_m if self.canopy_height is None else self.canopy_height,
                variation=self.variation or need.variation,
                precision=self.precision or need.precision,
            )
            for low, need in enumerate(NEEDS[crop])
        ]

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

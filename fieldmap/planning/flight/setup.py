"""The height, speed, shutter and photo spacing that give a resolution with one camera."""

import functools
import math
from dataclasses import dataclass

import shapely

from fieldmap.core.errors import FieldmapError
from fieldmap.imagery.cameras import Camera
from fieldmap.imagery.view import WIDEST_VIEW_DEG, Attitude, View
from fieldmap.planning.flight.request import HIGHEST_M, Need

PAIR_OVERLAP = 0.37
"""Matching needs 35%. The rest is for drift."""
PAIR_BASE, LONGEST_BASE = 0.5, 0.6
"""The distance between two photos, as a share of that to the crop. Further apart, a canopy looks too different."""
SIDE_OVERLAP = 0.15
BLUR_PX = 1.0
"""Where the model's card gives no limit."""
SHUTTERS = (1000, 1250, 1600, 2000)
"""One over the exposure in seconds. Slower, the wind blurs leaves; faster, DJI's mechanical shutters give way."""
FASTEST_M_S, BETWEEN_SAMPLES_M_S = 8.0, 5.0
ROLLING_READOUT_S, ROLLING_STRETCH = 0.03, 0.01
"""An electronic shutter stretches the picture by the ground flown while it is read out."""


@dataclass(frozen=True)
class Setup:
    """The top of each picture points along the aircraft's heading, which is along the strips."""

    need: Need
    camera: Camera
    height_m: float
    """Above the soil."""

    @classmethod
    def choose(cls, need: Need, camera: Camera) -> "Setup":
        distance_m = max(need.gsd_mm / 1000 * camera.lens.focal_px, camera.aircraft.clearance_m)
        setup = cls(need, camera, min(math.floor(10 * (need.surface_m + distance_m) + 1e-6) / 10, HIGHEST_M))
        if setup.distance_m < camera.aircraft.clearance_m - 1e-6:
            setup = cls(need, camera, round(setup.height_m + 0.1, 1))
        if max(setup.gsd_mm, need.gsd_mm) > need.coarsest_gsd_mm + 1e-6:
            raise FieldmapError(
                f"Photos at {max(setup.gsd_mm, need.gsd_mm):.1f} mm/px are too coarse to count. "
                f"Ask for {need.coarsest_gsd_mm:g} mm/px or finer."
            )
        return setup

    @property
    def distance_m(self) -> float:
        return self.height_m - self.need.surface_m

    @property
    def gsd_mm(self) -> float:
        return 1000 * self.distance_m / self.camera.lens.focal_px

    @property
    def across_m(self) -> float:
        return self.camera.width * self.gsd_mm / 1000

    @property
    def along_m(self) -> float:
        return self.camera.height * self.gsd_mm / 1000

    @functools.cached_property
    def countable(self) -> shapely.Polygon:
        """The ground that one photo counts, around the origin, heading north."""
        return View(self.camera.lens, Attitude(), 0, 0, self.distance_m).countable()

    @property
    def step_m(self) -> float:
        """Between the photos of a strip, so that every two in a row measure the scale."""
        return min(LONGEST_BASE * self.distance_m, (1 - PAIR_OVERLAP) * self.along_m)

    @property
    def swath_m(self) -> float:
        """The width that a strip counts without a gap."""
        reach_m = self.distance_m * math.tan(math.radians(WIDEST_VIEW_DEG))
        return min(self.across_m, 2 * math.sqrt(reach_m**2 - (self.step_m / 2) ** 2))

    @property
    def strip_spacing_m(self) -> float:
        return (1 - SIDE_OVERLAP) * self.swath_m

    @property
    def pair_m(self) -> float:
        """Between a sample's two photos, which lie side by side. Without RTK a pair measures nothing: 0."""
        return min(PAIR_BASE * self.distance_m, (1 - PAIR_OVERLAP) * self.across_m) if self.camera.rtk else 0

    @property
    def blur_mm(self) -> float:
        """The most ground that may pass during an exposure."""
        return self.need.most_blur_mm or BLUR_PX * self.gsd_mm

    @property
    def speed_m_s(self) -> float:
        if self.need.pattern == "sample":
            return BETWEEN_SAMPLES_M_S
        limits = [FASTEST_M_S, self.blur_mm / 1000 * SHUTTERS[-1]]
        limits.append(self.step_m / self.camera.aircraft.interval_s)
        if not self.camera.mechanical_shutter:
            limits.append(ROLLING_STRETCH * self.along_m / ROLLING_READOUT_S)
        return max(math.floor(10 * min(limits)) / 10, 0.1)

    @property
    def shutter(self) -> int:
        """Samples are taken from a hover."""
        moving_m_s = self.speed_m_s if self.need.pattern == "cover" else 0
        return next((one for one in SHUTTERS if 1000 * moving_m_s / one <= self.blur_mm), SHUTTERS[-1])

"""Drone cameras that fieldmap knows by name, and the aircraft that carry them."""

import math
from dataclasses import dataclass

from fieldmap.imagery.lens import Lens

FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)


@dataclass(frozen=True)
class Wpml:
    """How a DJI Pilot 2 mission names the aircraft and camera."""

    drone: int
    sub_drone: int
    payload: int
    lens: str = "wide"
    zoom_mm: float | None = None
    """The 35 mm equivalent focal length to zoom to."""


@dataclass(frozen=True)
class Aircraft:
    minutes: float
    """The longest flight on one battery, in still air."""
    interval_s: float = 2
    """The shortest time between JPEG photos."""
    clearance_m: float = 3
    """The least height above the crop to plan for."""
    wpml: Wpml | None = None


@dataclass(frozen=True)
class Camera:
    key: str
    title: str
    exif_models: tuple[str, ...]
    sensor_width_mm: float
    focal_mm: float
    width: int
    height: int
    aircraft: Aircraft
    rtk: bool = False
    mechanical_shutter: bool = False

    @property
    def lens(self) -> Lens:
        return Lens.pinhole(self.width, self.height, self.focal_mm / self.sensor_width_mm * self.width)


_M3E = Aircraft(42, 0.7, wpml=Wpml(77, 0, 66))
_M3E_TELE = Aircraft(42, wpml=Wpml(77, 0, 66, "zoom", 168))
_M3T = Aircraft(42, wpml=Wpml(77, 1, 67))
_M3T_TELE = Aircraft(42, wpml=Wpml(77, 1, 67, "zoom", 168))
_M3M = Aircraft(42, 0.7, wpml=Wpml(77, 2, 68, "visable"))  # DJI's spelling.
_M300 = Aircraft(42, 0.7, 6, Wpml(60, 0, 50, ""))
M350_DRONE = 89

CAMERAS = {
    camera.key: camera
    for camera in (
        Camera("p4rtk", "Phantom 4 RTK", ("FC6310R",), 13.2, 8.8, 5472, 3648, Aircraft(30, 2.5), True, True),
        Camera("p4pro", "Phantom 4 Pro", ("FC6310", "FC6310S"), 13.2, 8.8, 5472, 3648, Aircraft(30), False, True),
        Camera("p4", "Phantom 3 or 4", ("FC330", "FC300S", "FC300X"), 6.17, 3.61, 4000, 3000, Aircraft(23)),
        Camera("mavic2pro", "Mavic 2 Pro", ("L1D-20c",), 13.2, 10.26, 5472, 3648, Aircraft(31)),
        Camera("mavic3", "Mavic 3", ("L2D-20c",), 17.4, 12.29, 5280, 3956, Aircraft(46)),
        Camera("m3e", "Mavic 3 Enterprise", ("M3E",), 17.4, 12.29, 5280, 3956, _M3E, True, True),
        Camera("m3e-tele", "Mavic 3 Enterprise, tele camera", ("M3E",), 6.4, 29.9, 4000, 3000, _M3E_TELE, True),
        Camera("m3t", "Mavic 3 Thermal", ("M3T",), 6.4, 4.4, 4000, 3000, _M3T, True),
        Camera("m3t-tele", "Mavic 3 Thermal, tele camera", ("M3T",), 6.4, 29.9, 4000, 3000, _M3T_TELE, True),
        Camera("m3m", "Mavic 3 Multispectral", ("M3M",), 17.4, 12.29, 5280, 3956, _M3M, True, True),
        Camera("p1-24", "Matrice with P1, 24 mm", ("ZenmuseP1",), 35.9, 24, 8192, 5460, _M300, True, True),
        Camera("p1-35", "Matrice with P1, 35 mm", ("ZenmuseP1",), 35.9, 35, 8192, 5460, _M300, True, True),
        Camera("p1-50", "Matrice with P1, 50 mm", ("ZenmuseP1",), 35.9, 50, 8192, 5460, _M300, True, True),
        Camera("mavicpro", "Mavic Pro", ("FC220",), 6.16, 4.73, 4000, 3000, Aircraft(27)),
        Camera("air", "Mavic Air", ("FC2103",), 6.3, 4.5, 4056, 3040, Aircraft(21)),
        Camera("air2", "Mavic Air 2", ("FC3170",), 6.4, 4.5, 4000, 3000, Aircraft(34)),
        Camera("air2s", "Air 2S", ("FC3411",), 13.2, 8.38, 5472, 3648, Aircraft(31)),
        Camera("mini3pro", "Mini 3 Pro", ("FC3582",), 9.7, 6.72, 4032, 3024, Aircraft(34)),
        Camera("mini4pro", "Mini 4 Pro", ("FC8482",), 9.7, 6.72, 4032, 3024, Aircraft(34)),
    )
}


def identify(exif_model: str, focal_mm: float) -> Camera | None:
    """The known camera with that name and lens. One aircraft's wide and tele cameras share a name."""
    for camera in CAMERAS.values():
        if exif_model in camera.exif_models and abs(focal_mm / camera.focal_mm - 1) < 0.1:
            return camera
    return None

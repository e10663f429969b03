"""Drone cameras that fieldmap knows by name."""

import math
from dataclasses import dataclass

from fieldmap.imagery.lens import Lens

FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)


@dataclass(frozen=True)
class Camera:
    key: str
    title: str
    exif_models: tuple[str, ...]
    sensor_width_mm: float
    focal_mm: float
    width: int
    height: int
    rtk: bool = False

    @property
    def lens(self) -> Lens:
        return Lens.pinhole(self.width, self.height, self.focal_mm / self.sensor_width_mm * self.width)


CAMERAS = {
    camera.key: camera
    for camera in (
        Camera("p4rtk", "Phantom 4 RTK", ("FC6310R",), 13.2, 8.8, 5472, 3648, rtk=True),
        Camera("p4pro", "Phantom 4 Pro", ("FC6310", "FC6310S"), 13.2, 8.8, 5472, 3648),
        Camera("mavic2pro", "Mavic 2 Pro", ("L1D-20c",), 13.2, 10.26, 5472, 3648),
        Camera("m3e", "Mavic 3 Enterprise", ("M3E",), 17.4, 12.29, 5280, 3956, rtk=True),
        Camera("m3e-tele", "Mavic 3 Enterprise, tele camera", ("M3E", "M3T"), 6.4, 29.9, 4000, 3000, rtk=True),
        Camera("m3m", "Mavic 3 Multispectral", ("M3M",), 17.4, 12.29, 5280, 3956, rtk=True),
        Camera("p1-24", "Matrice with P1, 24 mm", ("ZenmuseP1",), 35.9, 24, 8192, 5460, rtk=True),
        Camera("p1-35", "Matrice with P1, 35 mm", ("ZenmuseP1",), 35.9, 35, 8192, 5460, rtk=True),
        Camera("p1-50", "Matrice with P1, 50 mm", ("ZenmuseP1",), 35.9, 50, 8192, 5460, rtk=True),
        Camera("mavicpro", "Mavic Pro", ("FC220",), 6.16, 4.73, 4000, 3000),
        Camera("air", "Mavic Air", ("FC2103",), 6.3, 4.5, 4056, 3040),
        Camera("air2", "Mavic Air 2", ("FC3170",), 6.4, 4.5, 4000, 3000),
        Camera("mini3pro", "Mini 3 Pro", ("FC3582",), 9.7, 6.72, 4032, 3024),
    )
}


def identify(exif_model: str, focal_mm: float) -> Camera | None:
    """The known camera with that name and lens. One aircraft's wide and tele cameras share a name."""
    for camera in CAMERAS.values():
        if exif_model in camera.exif_models and abs(focal_mm / camera.focal_mm - 1) < 0.1:
            return camera
    return None

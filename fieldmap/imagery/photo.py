"""What a drone photo's tags say of where the camera was and how it pointed."""

import datetime
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from fieldmap.core.errors import UnusableImage
from fieldmap.imagery.lens import Lens
from fieldmap.imagery.optics import read_optics
from fieldmap.imagery.positions.position import Position
from fieldmap.imagery.tags import Tags, numbers
from fieldmap.imagery.view import Attitude

Rtk = Literal["fixed", "float", "none"]
POSITION_SD_M: dict[Rtk, float] = {"fixed": 0.015, "float": 0.25, "none": 0.6}
"""Between one photo and the next. The drift that a whole flight shares does not affect its scale."""
_AXES = ("yaw", "pitch", "roll")


@dataclass(frozen=True)
class Photo:
    path: Path
    digest: str
    camera: str
    taken: datetime.datetime | None
    lon: float
    lat: float
    altitude_m: float | None
    above_takeoff_m: float | None
    laser_m: float | None
    rtk: Rtk
    position_sd_m: float
    attitude: Attitude
    yaw_trusted: bool
    tilt_sd_deg: float
    """Between one photo and the next."""
    lens: Lens
    focal_sd: float


def interpret(path: Path, digest: str, tags: Tags, position: Position | None = None) -> Photo:
    """Raises `UnusableImage` if the file is not a colour photo that can be placed."""
    _check_kind(path, tags)
    lon, lat = (position.lon, position.lat) if position else location(tags)
    optics = read_optics(tags)
    attitude, yaw_trusted, tilt_sd_deg = _attitude(tags, position)
    if optics.turned:
        attitude, yaw_trusted = replace(attitude, roll=attitude.roll - 90), False
    rtk = _rtk(tags, position)
    stated_sd_m = position.sd_m if position else tags.xmp_number("rtkstdlon", "gpsxyaccuracy") if rtk == "fixed" else 0
    laser_m = tags.xmp_number("lrftargetdistance") if tags.xmp.get("lrfstatus", "Normal") == "Normal" else None
    return Photo(
        path=path,
        digest=digest,
        camera=tags.text("model"),
        taken=time_taken(tags),
        lon=lon,
        lat=lat,
        altitude_m=position.altitude_m if position and position.altitude_m is not None else _altitude(tags),
        above_takeoff_m=tags.xmp_number("relativealtitude", "abovegroundaltitude", "height"),
        laser_m=laser_m if laser_m and laser_m > 0 else None,
        rtk=rtk,
        position_sd_m=max(POSITION_SD_M[rtk], min(stated_sd_m or 0, POSITION_SD_M["none"])),
        attitude=attitude,
        yaw_trusted=yaw_trusted,
        tilt_sd_deg=tilt_sd_deg,
        lens=optics.lens,
        focal_sd=optics.focal_sd,
    )


def _check_kind(path: Path, tags: Tags) -> None:
    if tags.georeferenced:
        raise UnusableImage("This is an orthomosaic, not a photo. Give the file by itself as the input.")
    thermal_size = (tags.width, tags.height) in ((640, 512), (1280, 1024)) and tags.text("make") == "DJI"
    if thermal_size or "infrared" in tags.xmp.get("imagesource", "").lower() or re.search(r"\d_[TR]$", path.stem):
        raise UnusableImage("This is a thermal frame. Only colour photos are counted.")
    if tags.mode not in ("RGB", "RGBA", "YCbCr"):
        raise UnusableImage("This is a single band or a grey picture. Only colour photos are counted.")


def location(tags: Tags) -> tuple[float, float]:
    # The Phantom 4 RTK misspells longitude. XMP has more digits than EXIF.
    lon, lat = tags.xmp_number("gpslongitude", "gpslongtitude", "longitude"), tags.xmp_number("gpslatitude", "latitude")
    if not (lon and lat):
        lon, lat = _degrees(tags, "gpslongitude", "W"), _degrees(tags, "gpslatitude", "S")
    if lon is None or lat is None or not (lon or lat) or abs(lon) > 180 or abs(lat) > 90:
        raise UnusableImage(
            "Its tags give no position. Use the original from the card (chat apps remove tags), or give --positions."
        )
    return lon, lat


def _degrees(tags: Tags, name: str, negative: str) -> float | None:
    parts = numbers(tags.exif.get(name))
    if not parts:
        return None
    value = sum(abs(part) / 60**place for place, part in enumerate(parts[:3]))
    return -value if tags.text(f"{name}ref").upper().startswith(negative) else value


def _altitude(tags: Tags) -> float | None:
    altitude = tags.xmp_number("absolutealtitude")
    if altitude is None and (altitude := tags.exif_number("gpsaltitude")) and tags.exif_number("gpsaltituderef") == 1:
        return -altitude
    return altitude


def _rtk(tags: Tags, position: Position | None) -> Rtk:
    if position and position.fixed:
        return "fixed"
    if position and position.fixed is False:
        return "float" if (position.sd_m or 1) < 0.5 else "none"
    flag = tags.xmp_number("rtkflag") or 0
    accuracy_m = (position and position.sd_m) or tags.xmp_number("gpsxyaccuracy") or 1
    return "fixed" if flag == 50 or 0 < accuracy_m <= 0.05 else "float" if 32 <= flag < 50 else "none"


def _attitude(tags: Tags, position: Position | None) -> tuple[Attitude, bool, float]:
    """The angles, whether their yaw was really measured, and the error of their tilt."""
    if position and position.attitude:
        return position.attitude, True, 0.2
    course = tags.xmp_number("flightyawdegree") or tags.exif_number("gpsimgdirection") or tags.exif_number("gpstrack")
    yaw, pitch, roll = (tags.xmp_number(f"gimbal{axis}degree", f"camera{axis}degree") for axis in _AXES)
    if pitch is not None and (yaw or pitch or roll):  # some models write zero for all three
        return Attitude(yaw or (0 if roll else course or 0), pitch, roll or 0), bool(yaw), 0.2

    yaw, pitch, roll = (tags.xmp_number(axis, f"{axis}angle") for axis in _AXES)
    yaw = tags.xmp_number("heading") if yaw is None else yaw
    if yaw is None or pitch is None:
        return Attitude(course or 0), False, 2
    if pitch < -60:  # the same tag names, holding a gimbal's angles
        return Attitude(yaw, pitch, roll or 0), True, 0.2
    return Attitude.of_airframe(yaw, pitch, roll or 0), True, 2


def time_taken(tags: Tags) -> datetime.datetime | None:
    for name in ("datetimeoriginal", "createdate"):
        try:
            year, month, day, hour, minute, second = map(int, [*re.findall(r"\d+", tags.text(name)), 0, 0, 0][:6])
            return datetime.datetime(year, month, day, hour, minute, second)
        except (ValueError, OverflowError):
            continue
    return None

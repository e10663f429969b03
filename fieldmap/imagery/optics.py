"""The lens that a photo's tags describe, at the size and turn of the file."""

import math
from dataclasses import dataclass, replace

from fieldmap.core.errors import UnusableImage
from fieldmap.imagery.cameras import FULL_FRAME_DIAGONAL_MM, Camera, identify
from fieldmap.imagery.lens import Lens, is_sound
from fieldmap.imagery.tags import Tags, numbers

_MM_PER_UNIT = {2: 25.4, 3: 10, 4: 1}
_SHOOTS_UPRIGHT = {"FC3582", "FC3682", "FC8482"}  # the Minis whose gimbal turns for portraits


@dataclass(frozen=True)
class Optics:
    lens: Lens
    focal_sd: float
    """The relative standard error of the focal length."""
    turned: bool
    """The pixels were turned a quarter after shooting. Nothing records which way."""


def read_optics(tags: Tags) -> Optics:
    camera = identify(tags.text("model"), tags.exif_number("focallength") or 0)
    shot_width = tags.exif_number("exifimagewidth") or tags.exif_number("pixelxdimension") or tags.width
    shot_height = tags.exif_number("exifimageheight") or tags.exif_number("pixelydimension") or tags.height
    long, short = max(tags.width, tags.height), min(tags.width, tags.height)
    shot = max(shot_width, shot_height), min(shot_width, shot_height)
    if shot[1] <= 0 or abs(long / short / (shot[0] / shot[1]) - 1) > 0.02:
        raise UnusableImage("The photo was cropped, so its scale is unknown. Use the original from the card.")

    lens, focal_sd = _calibrated(tags, camera, shot, long, short) or _nominal(tags, camera, shot[0], long, short)
    if not 0.25 < lens.focal_px / long < 60:
        raise UnusableImage("The focal length in its tags is not believable. Use the original from the card.")
    if tags.width >= tags.height:
        return Optics(lens, focal_sd, turned=False)
    k1, k2, _, _, k3 = lens.distortion
    upright = replace(Lens.pinhole(short, long, lens.focal_px), distortion=(k1, k2, 0, 0, k3))
    return Optics(upright, focal_sd, turned=shot_width > shot_height or tags.text("model") not in _SHOOTS_UPRIGHT)


def _calibrated(
    tags: Tags, camera: Camera | None, shot: tuple[float, float], width: int, height: int
) -> tuple[Lens, float] | None:
    """From DJI's factory calibration, which is in the pixels of the whole sensor."""
    centre_x, centre_y = tags.xmp_number("calibratedopticalcenterx"), tags.xmp_number("calibratedopticalcentery")
    sensor = (camera.width, camera.height) if camera else shot
    if centre_x and centre_y and min(centre_x, centre_y) > 100:
        sensor = 2 * centre_x, 2 * centre_y
    scale = max(width / sensor[0], height / sensor[1])  # other aspect ratios are cut from the sensor's middle

    dewarp = numbers(tags.xmp.get("dewarpdata", "").rpartition(";")[2])
    if len(dewarp) == 9 and min(dewarp[:2]) > 0 and tags.xmp_number("dewarpflag") != 1 and _zoom(tags) == 1:
        fx, fy, cx, cy = (value * scale for value in dewarp[:4])
        lens = Lens(width, height, fx, fy, width / 2 + cx, height / 2 + cy, tuple(dewarp[4:]))
        if is_sound(lens):
            return lens, 0.003
    focal_px = tags.xmp_number("calibratedfocallength") or next(iter(dewarp), 0)
    if focal_px > 100:
        return Lens.pinhole(width, height, focal_px * scale * _zoom(tags)), 0.01
    return None


def _nominal(tags: Tags, camera: Camera | None, shot_width: float, width: int, height: int) -> tuple[Lens, float]:
    focal_mm, equivalent_mm = tags.exif_number("focallength"), tags.exif_number("focallengthin35mmfilm")
    per_unit, unit = tags.exif_number("focalplanexresolution"), tags.exif_number("focalplaneresolutionunit") or 2
    if camera:
        scale = max(width / camera.width, height / camera.height)
        return Lens.pinhole(width, height, camera.lens.focal_px * scale * _zoom(tags)), 0.015

    # The 35 mm figure is of the sensor's diagonal, and a 16:9 photo is cut from a 4:3 sensor.
    diagonal = math.hypot(width, width * 3 / 4 if width / height > 1.6 else height)
    rounded_px = (equivalent_mm or 0) / FULL_FRAME_DIAGONAL_MM * diagonal
    if focal_mm and per_unit and unit in _MM_PER_UNIT:
        focal_px = focal_mm * per_unit / _MM_PER_UNIT[int(unit)] * width / shot_width * _zoom(tags)
        # An editor that resizes a photo may rewrite its size but not its pixel pitch.
        if focal_px > 0 and (rounded_px <= 0 or abs(focal_px / rounded_px - 1) < 0.1):
            return Lens.pinhole(width, height, focal_px), 0.015
    if rounded_px > 0:
        return Lens.pinhole(width, height, rounded_px), 0.03
    raise UnusableImage("Its tags give no focal length, so its scale is unknown. Use the original from the card.")


def _zoom(tags: Tags) -> float:
    return max(tags.exif_number("digitalzoomratio") or 1, 1)

"""Phone photos of sampling frames in simulated wheat.

These frames are drawn by other code than those that the detector learns from.
"""

import datetime
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import shapely
from PIL import ExifTags, Image

from fieldmap.core.arrays import Pixels, Points
from fieldmap.imagery.lens import Lens
from fieldmap.imagery.quad import UNIT, Quad
from fieldmap.imagery.view import Attitude, View
from fieldmap.simulate.drone import FARM
from fieldmap.simulate.wheat.field import WheatField
from fieldmap.simulate.wheat.sample import FIELDS

PHONE = Lens.pinhole(900, 675, 800)
RED, WHITE = (40, 40, 210), (240, 240, 240)
GPS_SD_M = 3


def with_frame(
    canopy: Pixels,
    quad: Quad,
    rng: np.random.Generator,
    colour: Sequence[int] = RED,
    width: float = 0.025,
    ears: int = 40,
) -> Pixels:
    """Bars of that width, as a fraction of the side, around the inner corners. So many ears lie over them."""
    fine = np.zeros(np.multiply(canopy.shape[:2], 4), np.uint8)
    rings = [quad.to_pixels(UNIT + (2 * UNIT - 1) * out) for out in (0, width)]
    cv2.fillPoly(fine, [((4 * ring - 0.5) * 16).astype(np.int32) for ring in rings], 255, shift=4)
    middle = shapely.LinearRing((rings[0] + rings[1]) / 2)
    for x, y in shapely.get_coordinates(middle.interpolate(rng.random(ears), normalized=True)).tolist():
        size = (4 * quad.side_px * rng.uniform((0.03, 0.012), (0.09, 0.025))).tolist()
        cv2.ellipse(fine, ((4 * x, 4 * y), size, rng.uniform(0, 180)), 0, cv2.FILLED)
    cover = cv2.resize(fine, canopy.shape[1::-1], interpolation=cv2.INTER_AREA)[..., None] / np.float32(255)
    return (canopy + cover * (np.array(colour, np.float32) - canopy)).astype(np.uint8)


def photograph_frame(
    wheat: WheatField, view: View, centre: Points, side_m: float, rng: np.random.Generator, colour: Sequence[int] = RED
) -> Pixels:
    """The frame lies level with the ears, with its sides north and east."""
    return with_frame(wheat.photograph(view), Quad.through(view.to_pixels(centre + (UNIT - 0.5) * side_m)), rng, colour)


def from_hand(centre: Points, side_m: float, rng: np.random.Generator) -> View:
    """A phone held over a frame, turned anyhow and a little to one side."""
    attitude, distance_m = Attitude(rng.uniform(0, 360), -90 + rng.uniform(0, 12)), side_m * rng.uniform(1.95, 2.2)
    east, north = centre - distance_m * attitude.spread(np.zeros((1, 2)))[0]
    return View(PHONE, attitude, east, north, distance_m)


def save_from_phone(path: Path, image: Pixels, place: Points | None, day: datetime.date) -> None:
    """As a phone held upright saves it: the pixels on their side, and plain GPS tags with no height or angles."""
    exif, gps = Image.Exif(), ExifTags.GPS
    exif.update({ExifTags.Base.Model: "simulated phone", ExifTags.Base.Orientation: 6})
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: f"{day:%Y:%m:%d} 10:00:00"}
    if place is not None:
        lon, lat = ((degrees // 1, degrees * 60 % 60 // 1, degrees * 3600 % 60) for degrees in FARM.lonlat(place)[0])
        tags = {gps.GPSLongitudeRef: "E", gps.GPSLongitude: lon, gps.GPSLatitudeRef: "N", gps.GPSLatitude: lat}
        exif[ExifTags.IFD.GPSInfo] = tags
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.rot90(image[..., ::-1])).save(path, quality=88, exif=exif)


def write_frame_photos(folder: str | Path) -> None:
    """Six phone photos of a 0.5 m frame, spread over the larger field of the sample wheat flight."""
    rng = np.random.default_rng(0)
    for number, centre in enumerate(np.array([(east, north) for east in (-40, -27, -13) for north in (17, 30)], float)):
        image = photograph_frame(
            FIELDS[1].wheat, from_hand(centre, 0.5, rng), centre, 0.5, rng, (RED, WHITE)[number % 2]
        )
        place = centre + rng.normal(0, GPS_SD_M, 2)
        save_from_phone(Path(folder, f"IMG_{number + 1:04d}.jpg"), image, place, datetime.date(2026, 5, 22))

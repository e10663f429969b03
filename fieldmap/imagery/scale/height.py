"""The distance from each camera to the counted surface, by the most precise means to hand."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fieldmap.core.errors import FieldmapError
from fieldmap.imagery.photo import Photo

TAKEOFF_SD_M = 0.2
"""How far the take-off point tends to lie above or below the field."""
BAROMETER_SD_M = 0.3
LASER_SD_M = 0.12
TERRAIN_SD_M = 0.12
GIVEN_CANOPY_SD_M = 0.05
SORTIE_GAP_S = 240


@dataclass(frozen=True)
class Canopy:
    """The counted surface's height above the soil."""

    height_m: float
    sd_m: float
    given: bool


@dataclass(frozen=True)
class Height:
    distance_m: float
    sd_m: float
    source: str
    """parallax, laser, terrain, takeoff (with the user's canopy height) or usual (with the crop's)."""

    def scale_sd(self, photo: Photo) -> float:
        """The relative error of lengths on the ground. Parallax measures those whatever the focal length."""
        lens_sd = photo.focal_sd / 2 if self.source == "parallax" else photo.focal_sd
        return math.hypot(self.sd_m / self.distance_m, lens_sd)


def from_tags(photo: Photo, canopy: Canopy, soil_m: float | None = None) -> Height | None:
    """The best of the laser range, the terrain model and the take-off height."""
    options = []
    if photo.laser_m:
        distance_m = photo.laser_m * math.cos(math.radians(photo.attitude.tilt_deg))
        options.append(Height(distance_m, LASER_SD_M + 0.001 * distance_m, "laser"))
    if soil_m is not None and photo.altitude_m is not None and photo.rtk == "fixed":
        sd_m = math.hypot(TERRAIN_SD_M, canopy.sd_m)
        options.append(Height(photo.altitude_m - soil_m - canopy.height_m, sd_m, "terrain"))
    if photo.above_takeoff_m is not None:
        sd_m = math.hypot(TAKEOFF_SD_M, canopy.sd_m, 0 if photo.rtk == "fixed" else BAROMETER_SD_M)
        options.append(Height(photo.above_takeoff_m - canopy.height_m, sd_m, "takeoff" if canopy.given else "usual"))
    return min(options, key=lambda option: option.sd_m, default=None)


def from_parallax(distance_m: float, sd_m: float, photo: Photo, canopy: Canopy) -> Height:
    """Adds what pooling cannot shrink: the altitude's own error, and matches that lie below the counted surface."""
    altitude_sd_m = 0.02 if photo.rtk == "fixed" else BAROMETER_SD_M / 2
    return Height(distance_m, math.hypot(sd_m, altitude_sd_m, 0.08 * canopy.height_m, 0.004 * distance_m), "parallax")


def best(tagged: Height | None, measured: Height | None, photo: Photo) -> Height | None:
    """The more precise. A measurement also wins when it shows that the tags' assumptions do not hold."""
    if not (tagged and measured):
        return tagged or measured
    # Without RTK a whole strip's baselines can be wrong together, so only a gross difference counts.
    doubt_m = max(3 * math.hypot(tagged.sd_m, measured.sd_m), 0 if photo.rtk == "fixed" else 0.25 * measured.distance_m)
    refuted = abs(tagged.distance_m - measured.distance_m) > doubt_m
    return measured if measured.sd_m < tagged.sd_m or (refuted and tagged.source != "laser") else tagged


def sorties(photos: Sequence[Photo]) -> tuple[list[int], list[float]]:
    """For photos in the order taken: each one's sortie, and its level on that sortie's own datum."""
    numbers = [0] * len(photos)
    for index in range(1, len(photos)):
        numbers[index] = numbers[index - 1] + _landed_between(photos[index - 1], photos[index])

    takeoffs: dict[int, list[float]] = {}
    for number, photo in zip(numbers, photos, strict=True):
        if photo.rtk == "fixed" and (takeoff_m := _takeoff_m(photo)) is not None:
            takeoffs.setdefault(number, []).append(takeoff_m)
    datum_m = {number: float(np.median(values)) for number, values in takeoffs.items()}
    levels = [
        (photo.altitude_m or 0)
        if photo.above_takeoff_m is None or (photo.rtk == "fixed" and photo.altitude_m is not None)
        else photo.above_takeoff_m + datum_m.get(number, 0)
        for number, photo in zip(numbers, photos, strict=True)
    ]
    return numbers, levels


def soil_levels(terrain: Path, photos: Sequence[Photo]) -> list[float | None]:
    """The terrain model under each photo."""
    from fieldmap.imagery.geotiff.raster import open_raster, to_raster

    with open_raster(terrain) as raster:
        if raster.count != 1:
            raise FieldmapError(f"{terrain} has {raster.count} bands. Give a terrain model: one band, in metres.")
        places = to_raster(raster.crs.to_wkt(), np.array([[photo.lon, photo.lat] for photo in photos]))
        samples = np.ma.masked_invalid(np.ma.concatenate(list(raster.sample(places, masked=True))).astype(float))
        levels = samples * raster.scales[0] + raster.offsets[0]
    if not levels.count():
        raise FieldmapError(f"{terrain} has no heights under the photos. Give a terrain model of this farm.")
    if not any(photo.rtk == "fixed" for photo in photos):
        raise FieldmapError(f"{terrain} cannot be used, since no photo has an RTK altitude. Leave out --terrain.")

    # Sea-level and ellipsoidal heights differ by up to 100 m, and the drone took off from the ground.
    takeoffs = [level for photo in photos if photo.rtk == "fixed" and (level := _takeoff_m(photo)) is not None]
    if takeoffs:
        takeoff_m = float(np.median(takeoffs))
        apart_m = max(levels.min() - takeoff_m, takeoff_m - levels.max())
        if apart_m > 2 + levels.max() - levels.min():
            raise FieldmapError(
                f"{terrain} lies {apart_m:.0f} m from the take-off point's RTK altitude, so it is probably in heights "
                "above sea level. Convert it to ellipsoidal heights in metres, or leave out --terrain."
            )
    return levels.tolist()


def _takeoff_m(photo: Photo) -> float | None:
    if photo.altitude_m is None or photo.above_takeoff_m is None:
        return None
    return photo.altitude_m - photo.above_takeoff_m


def _landed_between(before: Photo, after: Photo) -> bool:
    if before.taken and after.taken and abs((after.taken - before.taken).total_seconds()) > SORTIE_GAP_S:
        return True
    one, other = _takeoff_m(before), _takeoff_m(after)
    if one is None or other is None:
        return (one is None) != (other is None)
    return before.rtk == after.rtk and abs(one - other) > (0.5 if after.rtk == "fixed" else 3)

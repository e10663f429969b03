"""A drone that flies strips, photographs a scene through its lens, and writes DJI's tags."""

import datetime
import functools
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import shapely
from affine import Affine
from PIL import ExifTags, Image

from fieldmap.core.arrays import Pixels, Points
from fieldmap.imagery.frame import Frame, move
from fieldmap.imagery.lattice import Lattice
from fieldmap.imagery.lens import Lens
from fieldmap.imagery.view import Attitude, View

FARM = Frame(116.52, 33.21)
"""Where the simulated farm lies."""
SOIL_ELEVATION_M = 31.0
LENS = Lens(2400, 1600, 2200, 2198, 1203, 795, (-0.12, 0.04, 0.0004, -0.0002, 0))
"""A small camera, to keep sample flights small."""


def strips(
    area: shapely.Geometry, lens: Lens, distance_m: float, overlap: float, heading: float = 0, seed: int = 0
) -> list[View]:
    """Back-and-forth views that cover the area. A negative overlap leaves ground unseen between photos."""
    rng = np.random.default_rng(seed)
    step = np.array([lens.width, lens.height]) / lens.focal_px * distance_m * (1 - overlap)
    turn = Affine.translation(*area.centroid.coords[0]) @ Affine.rotation(-heading)
    corners = move(shapely.get_coordinates(area), ~turn)
    counts = np.ceil(np.ptp(corners, axis=0) / step).astype(int)
    first = (corners.min(axis=0) + corners.max(axis=0) - (counts - 1) * step) / 2
    views = []
    for strip in range(counts[0]):
        for stop in range(counts[1])[:: -1 if strip % 2 else 1]:
            east, north = move(first + step * [strip, stop], turn) + rng.normal(0, 0.04, 2)
            attitude = Attitude(heading + 180 * (strip % 2) + rng.normal(0, 1.5), -90 + rng.uniform(0, 1))
            views.append(View(lens, attitude, east, north, distance_m + rng.normal(0, 0.04)))
    return [view for view in views if view.countable().intersects(area)]


def photograph(view: View, canvas: Pixels, transform: Affine) -> Pixels:
    """What the camera records of a flat picture of the ground. `transform` takes its pixels to metres."""
    lattice, rays = _traced_rays(view.lens)
    ground = view.nadir + view.distance_m * view.attitude.spread(rays)
    lookup = lattice.fill(move(ground, ~transform) - 0.5)
    return cv2.remap(canvas, lookup, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


@dataclass(frozen=True)
class Drone:
    """Writes photos whose tags carry the errors of a real RTK fix and gimbal."""

    surface_m: float = 0
    """Height of the photographed surface above the soil."""
    takeoff_m: float = 0
    """Height of the take-off point above the soil."""
    start: datetime.datetime = datetime.datetime(2026, 5, 20, 10)
    frame: Frame = FARM
    quality: int = 90

    def fly(self, folder: Path, views: Sequence[View], shoot: Callable[[View], Pixels], seed: int = 0) -> list[Path]:
        rng = np.random.default_rng(seed)
        paths = [folder / f"DJI_{number + 1:04d}.JPG" for number in range(len(views))]
        for number, (path, view) in enumerate(zip(paths, views, strict=True)):
            east, north, up, yaw, pitch = rng.normal(0, [0.01, 0.01, 0.015, 0.3, 0.15])
            attitude = Attitude(view.attitude.yaw + yaw, view.attitude.pitch + pitch, view.attitude.roll)
            reported = View(view.lens, attitude, view.east + east, view.north + north, view.distance_m + up)
            replace(self, start=self.start + datetime.timedelta(seconds=3 * number)).save(path, shoot(view), reported)
        return paths

    def save(self, path: Path, image: Pixels, view: View, **tags: str | None) -> None:
        """Write one photo. `tags` replace DJI's XMP values, and None leaves one out."""
        lens, angles = view.lens, view.attitude
        ((lon, lat),) = self.frame.lonlat(view.nadir)
        dewarp = (lens.fx, lens.fy, lens.cx - lens.width / 2, lens.cy - lens.height / 2, *lens.distortion)
        values = {
            "GpsLatitude": f"{lat:.9f}",
            "GpsLongitude": f"{lon:.9f}",
            "AbsoluteAltitude": f"{SOIL_ELEVATION_M + self.surface_m + view.distance_m:+.3f}",
            "RelativeAltitude": f"{self.surface_m + view.distance_m - self.takeoff_m:+.3f}",
            "GimbalYawDegree": f"{(angles.yaw + 180) % 360 - 180:+.2f}",
            "GimbalPitchDegree": f"{angles.pitch:+.2f}",
            "GimbalRollDegree": f"{angles.roll:+.2f}",
            "RtkFlag": "50",
            "RtkStdLon": "0.01",
            "RtkStdLat": "0.01",
            "RtkStdHgt": "0.02",
            "DewarpFlag": "0",
            "DewarpData": "2026-01-01;" + ",".join(f"{value:.6f}" for value in dewarp),
        } | tags
        xmp = (
            '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
            '<rdf:Description xmlns:drone-dji="http://www.dji.com/drone-dji/1.0/" '
            + " ".join(f'drone-dji:{name}="{value}"' for name, value in values.items() if value is not None)
            + "/></rdf:RDF></x:xmpmeta>"
        )
        tag, exif = ExifTags.Base, Image.Exif()
        exif.update({tag.Make: "fieldmap", tag.Model: "simulated", tag.ImageDescription: "Simulated by fieldmap"})
        exif[ExifTags.IFD.Exif] = {
            tag.DateTimeOriginal: f"{self.start:%Y:%m:%d %H:%M:%S}",
            tag.ExifImageWidth: lens.width,
            tag.ExifImageHeight: lens.height,
        }
        encoded = io.BytesIO()
        picture = Image.fromarray(cv2.cvtColor(image, cv2.COLOR_BGR2RGB))
        picture.save(encoded, "JPEG", quality=self.quality, optimize=True, exif=exif, xmp=xmp.encode())
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encoded.getvalue())


@functools.lru_cache(maxsize=4)
def _traced_rays(lens: Lens) -> tuple[Lattice, Points]:
    lattice = Lattice(lens.width, lens.height, 8)
    return lattice, lens.rays(lattice.points())

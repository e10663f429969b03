"""A few photos of a field: sharp while the originals are still there, and from the store's thumbnails after."""

import contextlib
import io
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
from PIL import Image

from fieldmap.core.errors import FieldmapError
from fieldmap.core.figures import Row
from fieldmap.export.selection import Selection
from fieldmap.imagery.decode import digest_of
from fieldmap.imagery.frame import Frame
from fieldmap.imagery.patch import Needs
from fieldmap.imagery.sources import restore
from fieldmap.store.tables import OBSERVATIONS

COUNT = 4
SIDE_PX = 480


@dataclass(frozen=True)
class Sample:
    image: Image.Image
    centre: shapely.Point
    """In longitude and latitude."""
    width_m: float


def choose_samples(selection: Selection, summary: Row) -> list[Sample]:
    """Evenly spaced among the flight's larger shares of the field, whatever they show."""
    store, flight, area = selection.store, selection.flights[summary["flight"]], summary["geometry"]
    frame = Frame(flight["origin_lon"], flight["origin_lat"])
    seen = store.rows(
        OBSERVATIONS.name, ["fid", "geometry"], area.bounds, flight=flight["flight"], crop=summary["crop"]
    )
    if not seen["fid"]:
        return []
    shares = shapely.intersection(*(shapely.make_valid(frame.project(shape)) for shape in (seen["geometry"], area)))
    areas_m2 = shapely.area(shares)
    large = np.flatnonzero(areas_m2 > max(0.01, np.quantile(areas_m2, 0.9) / 3))
    samples = []
    for part in np.array_split(large, min(COUNT, len(large))) if len(large) else ():
        at = part[len(part) // 2]
        (row,) = store.records(OBSERVATIONS.name, ["geometry", "source", "thumbnail", "gsd_mm"], fid=seen["fid"][at])
        share = max(shapely.get_parts(shares[at]), key=lambda polygon: polygon.area)
        radius = shapely.maximum_inscribed_circle(share)
        centre, half_m = shapely.get_point(radius, 0), radius.length * 0.7
        sharp = _from_photo(row, centre, min(half_m, row["gsd_mm"] * SIDE_PX / 2000))
        image, width_m = sharp or _from_thumbnail(row, frame, centre, half_m)
        samples.append(Sample(image, frame.unproject(centre), width_m))
    return samples


def _from_photo(row: Row, centre: shapely.Point, half_m: float) -> tuple[Image.Image, float] | None:
    with contextlib.suppress(OSError, FieldmapError):
        source = json.loads(row["source"])
        if digest_of(Path(source["path"])) == source["digest"]:  # a reused card has other photos by the same names
            patch = restore(source).read(centre.buffer(half_m), Needs.of_bare_ground())
            return Image.fromarray(patch.image[..., ::-1]), patch.image.shape[1] * patch.gsd_mm / 1000
    return None


def _from_thumbnail(row: Row, frame: Frame, centre: shapely.Point, half_m: float) -> tuple[Image.Image, float]:
    image = Image.open(io.BytesIO(row["thumbnail"]))
    west, south, east, north = row["geometry"].bounds
    corners = frame.lonlat(shapely.get_coordinates(centre) + np.array([[-half_m, half_m], [half_m, -half_m]]))
    box = ((corners - [west, north]) / [east - west, south - north]).clip(0, 1) * image.size
    return image.resize((SIDE_PX // 2, SIDE_PX // 2), Image.Resampling.BICUBIC, tuple(box.ravel())), 2 * half_m

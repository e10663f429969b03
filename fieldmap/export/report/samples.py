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
from fieldmap.core.parallel import in_order
from fieldmap.fields.shapes import in_frame
from fieldmap.imagery.decode import digest_of
from fieldmap.imagery.frame import Frame
from fieldmap.imagery.patch import Needs
from fieldmap.imagery.sources import restore
from fieldmap.store.flights import stored_flight
from fieldmap.store.store import Store
from fieldmap.store.tables import OBSERVATIONS

COUNT = 4
SIDE_PX = 480


@dataclass(frozen=True)
class Sample:
    image: Image.Image
    centre: shapely.Point
    """In longitude and latitude."""
    width_m: float


def choose_samples(store: Store, summary: Row) -> list[Sample]:
    """Evenly spaced among the flight's larger shares of the field, whatever they show."""
    flight, area = summary["flight"], summary["geometry"]
    frame = stored_flight(store, flight).frame
    seen = store.rows(OBSERVATIONS.name, ["fid", "geometry"], area.bounds, flight=flight, crop=summary["crop"])
    if not seen["fid"]:
        return []
    shares = shapely.intersection(in_frame(seen["geometry"], frame), in_frame(area, frame))
    areas_m2 = shapely.area(shares)
    large = np.flatnonzero(areas_m2 > max(0.01, np.quantile(areas_m2, 0.9) / 3))
    chosen = [part[len(part) // 2] for part in np.array_split(large, COUNT) if len(part)]
    columns = ["geometry", "source", "thumbnail", "gsd_mm"]
    rows = store.records(OBSERVATIONS.name, columns, fid=[seen["fid"][at] for at in chosen])
    return in_order(lambda pair: _cut(*pair, frame), list(zip(rows, shares[chosen], strict=True)))


def _cut(row: Row, share: shapely.Geometry, frame: Frame) -> Sample:
    radius = shapely.maximum_inscribed_circle(max(shapely.get_parts(share), key=lambda polygon: polygon.area))
    centre, half_m = shapely.get_point(radius, 0), radius.length * 0.7
    sharp = _from_photo(row, centre, min(half_m, row["gsd_mm"] * SIDE_PX / 2000))
    image, width_m = sharp or _from_thumbnail(row, frame, centre, half_m)
    return Sample(image, frame.unproject(centre), width_m)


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

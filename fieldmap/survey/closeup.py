"""The photos behind a piece of a map, with what was found in them."""

import contextlib
import json
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import shapely
import shapely.ops
from affine import Affine
from PIL import ImageColor

from fieldmap import crops
from fieldmap.core.arrays import Array, Pixels
from fieldmap.core.errors import FieldmapError
from fieldmap.core.layers import Rows
from fieldmap.fields.shapes import in_frame, polygons_of
from fieldmap.imagery.frame import Frame, linearised, move, move_shape
from fieldmap.imagery.sources import check_unchanged, restore
from fieldmap.store.flights import stored_flight
from fieldmap.store.observations import load_arrays
from fieldmap.store.opening import reading
from fieldmap.store.tables import OBSERVATIONS
from fieldmap.survey.canvas import Canvas, rings

SIDE_PX = 800
NARROWEST_M = 1.2
MARK = "#ff3df2"
"""No crop or soil has this colour."""


@dataclass(frozen=True)
class Closeup:
    image: Pixels
    """Blue, green and red, north up. The cell's edge is white, and ground in no photo is grey."""
    side_m: float
    photos: list[str]
    found: int
    """How many plants are ringed."""
    sharp: bool
    """False if a photo is no longer where it was, so that its thumbnail stands in."""


def closeup(path: Path, flight: str, crop: str, cell: shapely.Geometry, near: shapely.Point) -> Closeup | None:
    """A cell, or of a large one the photographed part nearest to a point. None if no photo counted any of it.

    Both geometries are in longitude and latitude.
    """
    with reading(path) as store:
        frame = stored_flight(store, flight).frame
        columns = ["fid", "geometry", "gsd_mm", "source", "thumbnail"]
        cell = in_frame(cell, frame)
        around = frame.unproject(cell.buffer(NARROWEST_M)).bounds
        seen = store.records(OBSERVATIONS.name, columns, around, flight=flight, crop=crop)
        for one in seen:
            one["share"] = in_frame(one["geometry"], frame)
            one["part"] = polygons_of(one["share"].intersection(cell))
        counting = [one for one in seen if one["part"].area > 1e-4]
        if not counting:
            return None
        window = _window(counting, cell, frame.project(near))
        side_m = window.area**0.5
        canvas = Canvas(window, 1000 * side_m / SIDE_PX)
        shown = [(one, polygons_of(one["share"].intersection(window))) for one in seen]
        sharp = [_paste(canvas, one, share, frame) for one, share in shown if share.area > 1e-4]
        seen = [one for one in counting if one["part"].intersects(window)]
        image = np.where(canvas.image[..., 3:] > 0, canvas.image[..., :3], np.uint8(215))
        cv2.polylines(image, rings(move_shape(cell, ~canvas.to_ground)), True, (255, 255, 255), 2, cv2.LINE_AA, 4)
        found = sum(
            _mark(image, canvas, load_arrays(store, one["fid"]), one["part"].intersection(window), crop) for one in seen
        )
    photos = dict.fromkeys(Path(json.loads(one["source"])["path"]).name for one in seen)
    return Closeup(image, side_m, list(photos), found, all(sharp))


def _window(seen: list[Rows], cell: shapely.Geometry, near: shapely.Point) -> shapely.Geometry:
    """A square small enough to show the photo's own pixels, kept within the cell's box where it can be."""
    nearest = min(seen, key=lambda one: one["part"].distance(near))
    low, high = np.reshape(cell.bounds, (2, 2))
    side_m = max(NARROWEST_M, min(1.1 * max(high - low), 1.5 * SIDE_PX * nearest["gsd_mm"] / 1000))
    slack = np.maximum((high - low - side_m) / 2, 0)
    wanted = shapely.get_coordinates(shapely.ops.nearest_points(nearest["part"], near)[0])[0]
    centre = wanted.clip((low + high) / 2 - slack, (low + high) / 2 + slack)
    return shapely.box(*(centre - side_m / 2), *(centre + side_m / 2))


def _paste(canvas: Canvas, seen: Rows, share: shapely.Geometry, frame: Frame) -> bool:
    """Whether the photo itself could be used."""
    source = restore(json.loads(seen["source"]))
    with contextlib.suppress(OSError, FieldmapError):
        check_unchanged(source)
        canvas.paste_source(source, share)
        return True
    thumbnail = cv2.imdecode(np.frombuffer(seen["thumbnail"], np.uint8), cv2.IMREAD_COLOR)
    size = thumbnail.shape[1::-1]
    west, south, east, north = seen["geometry"].bounds
    to_lonlat = Affine((east - west) / size[0], 0, west, 0, (south - north) / size[1], north)
    canvas.paste(thumbnail, linearised(lambda pixels: frame.xy(move(pixels, to_lonlat)), np.zeros(2), size), share)
    return False


def _mark(image: Pixels, canvas: Canvas, arrays: dict[str, Array], area: shapely.Geometry, crop: str) -> int:
    """Ring each plant. An array named as a map's column gives the ring its colour, or the number beside it."""
    inside = shapely.contains_xy(area, *arrays["xy"].T)
    centres = move(arrays["xy"][inside], ~canvas.to_ground).round().astype(int).tolist()
    colours, numbers = [MARK] * len(centres), [""] * len(centres)
    for theme in (theme for layer in crops.layers_of(crop) for theme in layer.themes if theme.column in arrays):
        values = arrays[theme.column][inside].tolist()
        if theme.categories:
            colours = [theme.colours[value] for value in values]
        else:
            numbers = [f"{value:.0f}" for value in values]
    radius = int(np.clip(0.3 * (area.area * 1e6 / max(len(centres), 1)) ** 0.5 / canvas.gsd_mm, 5, 22))
    for (x, y), colour, number in zip(centres, colours, numbers, strict=True):
        cv2.circle(image, (x, y), radius, ImageColor.getrgb(colour)[::-1], 2 + radius // 20, cv2.LINE_AA)
        cv2.putText(
            image, number, (x + radius, y - radius), cv2.FONT_HERSHEY_SIMPLEX, 0.9, (255, 255, 255), 2, cv2.LINE_AA
        )
    return len(centres)

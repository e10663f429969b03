"""Drawing a result layer's cells or points."""

import itertools
from collections.abc import Sequence

import cv2
import numpy as np
import shapely
from affine import Affine
from PIL import ImageColor

from fieldmap.core.arrays import Array, Pixels
from fieldmap.core.figures import Row
from fieldmap.core.layers import MEASURED, Layer, Theme
from fieldmap.core.themes import NO_VALUE
from fieldmap.dashboard.farm import Farm
from fieldmap.dashboard.tiles.features import Features
from fieldmap.dashboard.tiles.tile import SIZE, Tile, zoom_for

DOT_M = 0.05
"""The radius of a point on the ground."""
LARGEST_DOT_PX = 9
_INTERPOLATED = Theme(MEASURED.name, "", (), breaks=(0,))
"""Its first class is false."""
_HATCH = np.add.outer(np.arange(SIZE), np.arange(SIZE)) % 8 == 0


def draw_layer(farm: Farm, results: Sequence[Row], layer: Layer, theme: Theme, tile: Tile) -> Pixels:
    image = tile.blank()
    palette = np.array([ImageColor.getcolor(colour, "RGBA") for colour in (*theme.colours, NO_VALUE)], np.uint8)
    shown = shapely.intersects(tile.box(LARGEST_DOT_PX + 3), [result["geometry"] for result in results])
    for result in itertools.compress(results, shown):
        features = Features.of(farm, layer.name, result)
        if not len(features.lonlat()):
            continue
        if layer.geometry == "Point":
            _draw_points(image, features, theme, palette, tile)
        else:
            rows = _cell_at_each_pixel(features, result, tile)
            drawn = rows >= 0
            cells = rows[drawn]
            pixels = palette[features.classes(theme)[cells]]
            if MEASURED in layer.columns:
                hatched = _HATCH[drawn] & (features.classes(_INTERPOLATED)[cells] == 0)
                pixels[hatched] = _contrasting(pixels[hatched])
            image[drawn] = pixels
    return image


def _cell_at_each_pixel(features: Features, result: Row, tile: Tile) -> Array:
    rows, first = features.grid(result["cell_m"])
    to_field = tile.to_frame(features.farm.field(features.field_id).frame, result["geometry"])
    to_grid = Affine.translation(*-first) @ Affine.scale(1 / result["cell_m"]) @ to_field
    found = tile.sample(rows, to_grid, smooth=False, borderValue=-1).astype(np.int32)
    return np.where(tile.inside(result["geometry"]), found, -1)


def _contrasting(pixels: Array) -> Array:
    """Lighter on a dark colour and darker on a light one."""
    light = pixels[:, :3] @ [0.3, 0.6, 0.1] > 190
    return 0.55 * pixels + 0.45 * np.where(light[:, None], [70, 70, 70, 255], 255)


def _draw_points(image: Pixels, features: Features, theme: Theme, palette: Array, tile: Tile) -> None:
    lonlat = features.lonlat()
    radius_px = float(np.clip(2 ** (tile.zoom - zoom_for(DOT_M, lonlat[0, 1])), 1, LARGEST_DOT_PX))
    west, south, east, north = tile.box(radius_px + 3).bounds
    near = np.flatnonzero(((lonlat >= [west, south]) & (lonlat <= [east, north])).all(axis=1))
    classes = features.classes(theme)[near]
    # The commonest class goes first, so that rare faults stay on top. One dot a pixel is enough.
    kinds, counts = np.unique(classes, return_counts=True)
    for kind in kinds[np.argsort(-counts)]:
        for centre in np.unique(tile.to_pixels(lonlat[near[classes == kind]]).astype(int), axis=0).tolist():
            cv2.circle(image, centre, round(radius_px), palette[kind].tolist(), cv2.FILLED)
            if radius_px >= 3:
                cv2.circle(image, centre, round(radius_px), (30, 30, 30, 255), 1, cv2.LINE_AA)
                cv2.circle(image, centre, round(radius_px) + 1, (255, 255, 255, 255), 1, cv2.LINE_AA)

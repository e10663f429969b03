"""The quick-look mosaic: each photo's thumbnail over the ground that it counted."""

import math
from collections.abc import Collection

import cv2
import numpy as np
import shapely
import simplejpeg
from affine import Affine

from fieldmap.core.arrays import Pixels
from fieldmap.dashboard.farm import Farm
from fieldmap.dashboard.tiles.tile import Tile
from fieldmap.store import opening
from fieldmap.store.tables import OBSERVATIONS

SPECK_PX = 8
"""A share smaller than this is one colour, since a tile may hold tens of thousands of them."""


def draw_mosaic(farm: Farm, flights: Collection[str], tile: Tile) -> Pixels:
    image = tile.blank()
    if not flights:
        return image
    with opening.reading(farm.path) as store:
        seen = store.rows(OBSERVATIONS.name, ["geometry", "thumbnail"], tile.box().bounds, flight=list(flights))
    boxes = tile.to_pixels(shapely.bounds(seen["geometry"]).reshape(-1, 2)).reshape(-1, 4).tolist()
    for share, jpeg, (left, bottom, right, top) in zip(seen["geometry"], seen["thumbnail"], boxes, strict=True):
        thumbnail = simplejpeg.decode_jpeg(jpeg, "RGBA", min_width=int(right - left) + 1, min_height=1)
        height, width = thumbnail.shape[:2]
        if max(right - left, bottom - top) < SPECK_PX:
            colour = thumbnail[height // 2, width // 2].tolist()
            cv2.rectangle(
                image, (math.floor(left), math.floor(top)), (math.floor(right), math.floor(bottom)), colour, cv2.FILLED
            )
            continue
        to_thumbnail = Affine.scale(width / (right - left), height / (bottom - top)) @ Affine.translation(-left, -top)
        moved = tile.sample(thumbnail, to_thumbnail, True, borderMode=cv2.BORDER_REPLICATE)
        cv2.copyTo(moved, tile.inside(share).view(np.uint8), image)
    return image

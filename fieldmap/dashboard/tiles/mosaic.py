"""The quick-look mosaic: each photo's thumbnail over the ground that it counted."""

from collections.abc import Collection

import cv2
import numpy as np
import simplejpeg
from affine import Affine

from fieldmap.core.arrays import Pixels
from fieldmap.dashboard.farm import Farm
from fieldmap.dashboard.tiles.tile import Tile
from fieldmap.store import opening
from fieldmap.store.tables import OBSERVATIONS


def draw_mosaic(farm: Farm, flights: Collection[str], tile: Tile) -> Pixels:
    image = tile.blank()
    if not flights:
        return image
    with opening.reading(farm.path) as store:
        seen = store.rows(OBSERVATIONS.name, ["geometry", "thumbnail"], tile.box().bounds, flight=list(flights))
    for share, jpeg in zip(seen["geometry"], seen["thumbnail"], strict=True):
        inside = tile.inside(share)
        if not inside.any():
            continue
        (left, bottom), (right, top) = tile.to_pixels(np.reshape(share.bounds, (2, 2)))
        thumbnail = simplejpeg.decode_jpeg(jpeg, "RGBA", min_width=int(right - left) + 1, min_height=1)
        height, width = thumbnail.shape[:2]
        to_thumbnail = Affine.scale(width / (right - left), height / (bottom - top)) @ Affine.translation(-left, -top)
        cv2.copyTo(
            tile.sample(thumbnail, to_thumbnail, True, borderMode=cv2.BORDER_REPLICATE), inside.view(np.uint8), image
        )
    return image

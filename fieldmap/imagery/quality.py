"""Whether a photo is sharp enough and exposed well enough to count."""

import struct
from pathlib import Path

import cv2
import numpy as np
import simplejpeg

from fieldmap.core.arrays import Array, Pixels
from fieldmap.core.errors import UnusableImage
from fieldmap.imagery.decode import resample

LEAST_SHARPNESS = 0.185
MOST_BURNT = 0.4
BLOCK_PX = 160
STRIP_ROWS = 256


def judge(image: Pixels, shrink: float) -> float:
    """The photo's sharpness when made `shrink` times smaller. Raises `UnusableImage` if it is too poor."""
    sample = np.ascontiguousarray(image[4::19, 4::19])
    if cv2.inRange(sample, (250, 250, 250), (255, 255, 255)).mean() / 255 > MOST_BURNT:
        raise UnusableImage("The photo is burnt out. Take it again with less exposure.")
    if cv2.inRange(sample, (0, 0, 0), (19, 19, 19)).mean() / 255 > 0.97:
        raise UnusableImage("The photo is nearly black. Take it again in better light.")
    found = sharpness(image, shrink)
    if found < LEAST_SHARPNESS:
        raise UnusableImage("The photo is blurred. Take it again with a faster shutter, and check the focus.")
    return found


def sharpness(image: Pixels, shrink: float = 1) -> float:
    """Fine detail over coarser detail, in the worst direction: about 1 for noise and 0.1 for blur.

    A ratio does not depend on contrast. It is taken where the picture is best, since water and sky are smooth.
    """
    height, width = image.shape[:2]
    side = min(round(BLOCK_PX * max(shrink, 1)), height, width)
    tops, lefts = (np.unique(np.linspace(0.2, 0.8, 3) * (size - side)).astype(int) for size in (height, width))
    blocks = [image[top : top + side, left : left + side] for top in tops for left in lefts]
    greys = [resample(cv2.cvtColor(block, cv2.COLOR_BGR2GRAY), min(1 / shrink, 1)) for block in blocks]
    # In a badly blurred photo the finest detail is the sensor's noise, which a smaller copy averages away.
    ratios = [min(_detail_ratio(grey), _detail_ratio(resample(grey, 1 / 3))) for grey in greys]
    return float(np.quantile(ratios, 0.75))


def top_strip(path: Path, width: int, height: int) -> Pixels | None:
    """The first rows of a whole baseline JPEG, at a tenth of the cost of decoding it. None for any other file."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(size * 2 * STRIP_ROWS // height + 2**18)
        file.seek(max(0, size - 4096))
        whole = b"\xff\xd9" in file.read()
    frame, cut = (
        b"\xff\xc0\x00\x11\x08" + struct.pack(">HH", rows % 2**16, width % 2**16) for rows in (height, STRIP_ROWS)
    )
    if not whole or height <= STRIP_ROWS or frame not in head:
        return None
    try:
        return simplejpeg.decode_jpeg(head.replace(frame, cut, 1) + b"\xff\xd9", "BGR", strict=False)
    except ValueError:
        return None


def _detail_ratio(grey: Array) -> float:
    if min(grey.shape) < 16:
        return 1
    grey = grey.astype(np.float32)
    height, width = grey.shape

    def bend(down: int, right: int) -> float:
        before, at, after = (
            grey[4 + side * down : height - 4 + side * down, 4 + side * right : width - 4 + side * right]
            for side in (-1, 0, 1)
        )
        return 2 * cv2.norm(cv2.addWeighted(before, 0.5, after, 0.5, 0), at) / at.size**0.5 + 0.01

    # A diagonal step is 1.4 times as long, and finds that much more detail in the same picture.
    return min(
        bend(0, 1) / bend(0, 4), bend(1, 0) / bend(4, 0), bend(1, 1) / bend(4, 4) / 1.4, bend(1, -1) / bend(4, -4) / 1.4
    )

"""Finding image files and turning them into pixels."""

import contextlib
import hashlib
import os
import re
from pathlib import Path

import cv2
import numpy as np
import simplejpeg
from PIL import Image

from fieldmap.core.arrays import Pixels
from fieldmap.core.errors import FieldmapError, UnusableImage

SUFFIXES = {".jpg", ".jpeg", ".tif", ".tiff", ".png", ".webp", ".bmp"}
UNREAD_SUFFIXES = {".dng", ".heic"}
MOST_PIXELS = 250_000_000
BROKEN = "The file is damaged or cut short. Copy it from the card again."

Image.MAX_IMAGE_PIXELS = None  # MOST_PIXELS is checked instead, with a message that users can act on


def find_images(path: Path) -> list[Path]:
    """The file itself, or the images anywhere under a folder. Hidden files and recycle bins are passed over."""
    if not path.exists():
        raise FieldmapError(f"{path} does not exist. Check the path, and that the card is plugged in.")
    if path.is_file():
        return [path]
    found = []
    for folder, inner, names in os.walk(path):
        inner[:] = [name for name in inner if not name.startswith((".", "$", "__MACOSX"))]
        found += [Path(folder, name) for name in names if not name.startswith(".")]
    return sorted(file for file in found if file.suffix.lower() in SUFFIXES | UNREAD_SUFFIXES)


def folder_of(imagery: Path) -> Path:
    return imagery if imagery.is_dir() else imagery.parent


def digest_of(path: Path) -> str:
    """Tells files apart by their size and three samples, without reading a whole card."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for start in (0, size // 2, max(0, size - 65536)):
            file.seek(start)
            digest.update(file.read(65536))
    return digest.hexdigest()[:32]


def open_image(path: Path) -> Image.Image:
    """The file with only its header read."""
    if path.suffix.lower() in UNREAD_SUFFIXES:
        raise UnusableImage("Raw and HEIC files are not read. Set the camera to JPEG, or convert them.")
    try:
        image = Image.open(path)
    except PermissionError as error:
        raise UnusableImage("The file may not be read. Check its permissions.") from error
    except (OSError, ValueError, SyntaxError) as error:
        raise UnusableImage(BROKEN) from error
    if image.width * image.height > MOST_PIXELS:
        image.close()
        raise UnusableImage(f"The image has over {MOST_PIXELS // 10**6} megapixels. Run it alone, as a GeoTIFF.")
    return image


def decode(path: Path, shrink: float = 1) -> Pixels:
    """The pixels as stored. A JPEG comes 2, 4 or 8 times smaller, where that is no more than `shrink`."""
    data = path.read_bytes()
    if data.startswith(b"\xff\xd8"):
        return _decode_jpeg(data, max(factor for factor in (1, 2, 4, 8) if factor <= max(shrink, 1)))
    image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
    if image is None:
        raise UnusableImage(BROKEN)
    return image


def decode_upright(path: Path) -> Pixels:
    """A loose photo, turned as a picture viewer shows it."""
    orientation = 1
    with open_image(path) as header, contextlib.suppress(Exception):  # damaged tags leave the pixels usable
        orientation = header.getexif().get(0x0112, 1) if header.format in ("JPEG", "MPO") else 1
    image = decode(path)
    turns = {3: cv2.ROTATE_180, 6: cv2.ROTATE_90_CLOCKWISE, 8: cv2.ROTATE_90_COUNTERCLOCKWISE}
    return cv2.rotate(image, turns[orientation]) if orientation in turns else image


def resample(image: Pixels, factor: float) -> Pixels:
    """The picture at `factor` times its size."""
    size = [max(1, round(side * factor)) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR)


def _decode_jpeg(data: bytes, factor: int, strict: bool = True) -> Pixels:
    try:
        height, width, *_ = simplejpeg.decode_jpeg_header(data, strict=False)
        size = {"min_height": -(-height // factor), "min_width": -(-width // factor)}
        return simplejpeg.decode_jpeg(data, "BGR", fastupsample=True, strict=strict, **size)
    except ValueError as error:
        # Some cameras pad or mislabel sound files. Every other complaint means lost pixels.
        if strict and re.search(r"Invalid SOS|JFIF revision|: \d{1,2} extraneous bytes", str(error)):
            return _decode_jpeg(data, factor, strict=False)
        raise UnusableImage(BROKEN) from error

"""Reading a photo's EXIF and XMP tags, without interpreting them."""

import math
import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import ExifTags, Image

from fieldmap.imagery.decode import open_image

_XMP_VALUE = re.compile(r""":(\w+)(?:\s*=\s*["']([^"'<>]*)["']|>([^<>]*)</)""")
_GDAL_ITEM = re.compile(r'<Item name="EXIF_(\w+)">([^<]*)<')
_NUMBER = re.compile(r"[-+]?\d+\.?\d*(?:e[-+]?\d+)?")
_GDAL_METADATA, _GEOTIFF_KEYS = 42112, 34735


@dataclass(frozen=True)
class Tags:
    """Values by their name in lower case. XMP names lose their maker's prefix."""

    width: int
    height: int
    mode: str
    georeferenced: bool
    exif: dict[str, Any]
    xmp: dict[str, str]

    def text(self, name: str) -> str:
        return str(self.exif.get(name) or self.xmp.get(name) or "").strip("\0 ")

    def exif_number(self, name: str) -> float | None:
        return next(iter(numbers(self.exif.get(name))), None)

    def xmp_number(self, *names: str) -> float | None:
        """The first of these XMP values that is a number or a fraction."""
        for name in names:
            top, _, bottom = self.xmp.get(name, "").partition("/")
            try:
                value = float(top) / float(bottom or 1)
            except (ValueError, ZeroDivisionError):
                continue
            if abs(value) < 1e7:
                return value
        return None


def read_tags(path: Path) -> Tags:
    with warnings.catch_warnings(action="ignore"), open_image(path) as image:
        xmp = image.info.get("xmp", b"")
        exif = _exif(image)
        return Tags(*image.size, image.mode, _GEOTIFF_KEYS in getattr(image, "tag_v2", ()), exif, parse_xmp(xmp))


def parse_xmp(packet: bytes | str) -> dict[str, str]:
    """Simple values, whether attributes or elements. Cameras write XMP that XML parsers reject."""
    text = packet if isinstance(packet, str) else bytes(packet).decode(errors="replace")
    found = _XMP_VALUE.findall(text)
    return {name.lower(): value for name, *spellings in reversed(found) if (value := "".join(spellings).strip())}


def numbers(value: Any) -> list[float]:
    """The finite numbers in a tag's value."""
    if isinstance(value, str):
        value = _NUMBER.findall(value)
    try:
        found = [float(item) for item in (value if isinstance(value, tuple | list | bytes) else [value])]
    except (TypeError, ValueError, ZeroDivisionError):
        return []
    return found if all(map(math.isfinite, found)) else []


def _exif(image: Image.Image) -> dict[str, Any]:
    try:
        exif = image.getexif()
        tags = dict(exif) | exif.get_ifd(ExifTags.IFD.Exif)
        gps = exif.get_ifd(ExifTags.IFD.GPSInfo)
    except Exception:  # Pillow has no error of its own for damaged tags
        return {}
    # GDAL keeps the EXIF of a converted photo as text.
    named: dict[str, Any] = dict(_GDAL_ITEM.findall(str(tags.get(_GDAL_METADATA, ""))))
    named |= {ExifTags.TAGS.get(code, ""): value for code, value in tags.items()}
    named |= {ExifTags.GPSTAGS.get(code, ""): value for code, value in gps.items()}
    return {name.lower(): value for name, value in named.items()}

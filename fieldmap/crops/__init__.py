"""What is counted in each crop, and the layers made from it.

A crop is a folder with `layers.py` (LAYERS, SUMMARY, THEMES) and `crop.py` (CROP), and its name in `NAMES`.
"""

import importlib
from typing import TYPE_CHECKING

from fieldmap.core.errors import FieldmapError
from fieldmap.core.layers import Column, Layer, Theme

if TYPE_CHECKING:  # training imports the detectors, and needs none of the map libraries
    from fieldmap.crops.base import Crop

NAMES = {
    "wheat": ("wheat", "winter wheat", "spring wheat", "小麦", "冬小麦", "春小麦"),
    "rice": ("rice", "paddy", "水稻", "稻", "早稻", "中稻", "晚稻"),
    "maize": ("maize", "corn", "玉米", "夏玉米", "春玉米"),
}
"""Each crop, with what users call it."""


def crop_name(text: str) -> str | None:
    """The crop that a user's word means, if fieldmap maps it."""
    return next((name for name, words in NAMES.items() if text.strip().casefold() in words), None)


def get_crop(text: str) -> "Crop":
    name = crop_name(text)
    if name is None:
        raise FieldmapError(f"fieldmap does not map '{text}'. Give one of: {', '.join(NAMES)}.")
    return importlib.import_module(f"{__name__}.{name}.crop").CROP


def layers_of(name: str) -> tuple[Layer, ...]:
    return importlib.import_module(f"{__name__}.{name}.layers").LAYERS


def summary_of(name: str) -> tuple[Column, ...]:
    """The crop's columns in `field_summary`."""
    return importlib.import_module(f"{__name__}.{name}.layers").SUMMARY


def summary_themes_of(name: str) -> tuple[Theme, ...]:
    """The crop's headline figures in `field_summary` and their colours, the most important first."""
    return importlib.import_module(f"{__name__}.{name}.layers").THEMES

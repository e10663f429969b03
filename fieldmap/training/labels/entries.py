"""What a label file says of one photo, whatever its format."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fieldmap.core.errors import FieldmapError
from fieldmap.imagery.decode import digest_of

MOST_MB = 300
"""For one label file."""
Box = tuple[float, float, float, float]
"""Left, top, right and bottom. A point is a box with no size."""
NOWHERE: Box = (0, 0, 0, 0)
"""The mark that holds a whole photo's count of leaves."""


@dataclass
class Entry:
    photo: Path
    source: Path
    """The label file."""
    boxes: list[Box] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    """As written, and empty for a box that has none."""
    size: tuple[float, float] | None = None
    """The width and height of the picture that the boxes were drawn on, if the file says."""
    in_fractions: bool = False
    """Whether the boxes are shares of the picture's width and height, and not pixels."""
    empty_beside: bool = False
    """Whether its format shows that a photo in the same folder is empty by saying nothing of it."""
    split: str = ""
    split_is_stated: bool = False
    """True for a table's column. A file or folder may be named train only because a tool names everything so."""
    site: str = ""
    plant: str = ""
    gsd_mm: float | None = None

    @property
    def digest(self) -> str:
        return digest_of(self.photo)

    def add(self, name: str, outline: Sequence[float]) -> None:
        """The box around x, y, x, y and so on. Raises `ValueError` if they are not that."""
        if not outline or len(outline) % 2 or not all(map(math.isfinite, outline)):
            raise ValueError(outline)
        across, down = outline[::2], outline[1::2]
        self.boxes.append((min(across), min(down), max(across), max(down)))
        self.classes.append(name.strip())


def stated_size(width: str | float | None, height: str | float | None) -> tuple[float, float] | None:
    """Tools write 0 for a picture whose size they could not read."""
    size = float(width or 0), float(height or 0)
    return size if all(0 < side < math.inf for side in size) else None


def malformed(path: Path, format_name: str) -> FieldmapError:
    return FieldmapError(f"{path} is cut short, or is not laid out as {format_name} labels are. Export it again.")


def class_of(name: object, attributes: Mapping[Any, Any]) -> str:
    """CVAT lets a class have attributes. One named `leaves` or `state` says more than the class."""
    return str(attributes.get("leaves") or attributes.get("state") or name or "")

"""What every boundary format is read into, and the limits that they share."""

from dataclasses import dataclass
from pathlib import Path

import shapely

from fieldmap.core.errors import FieldmapError

MOST_MB = 100
MOST_FIELDS = 50_000
MOST_VERTICES = 2_000_000
MOST_VERTICES_PER_FIELD = 100_000
WIDEST_FIELD_KM = 50

NAME_COLUMNS = (
    *("field", "name", "名称", "field name", "地块名称", "田块名称", "地块", "田块", "地块名", "dkmc"),
    *("plot", "plot name", "field id", "plot id", "plot ids", "parcel", "paddock", "地块编号", "田块编号", "dkbm"),
)
"""Best first. DKMC and DKBM are a parcel's name and code in China's land contract records."""


@dataclass(frozen=True)
class Outline:
    """One feature as its file has it: not yet named, mended or in longitude and latitude."""

    geometry: shapely.Geometry | None
    attributes: dict[str, object]
    crs: str | None = None


def too_many_vertices(path: Path) -> FieldmapError:
    return FieldmapError(
        f"{path} is over the limit of {MOST_VERTICES:,} vertices, or "
        f"{MOST_VERTICES_PER_FIELD:,} in one field. Simplify the outlines in QGIS."
    )


def refuse_unparsed(path: Path, text: str, marks: str, per_vertex: int) -> None:
    """Parsing takes twenty times a file's size in memory, so first count the marks that its vertices need."""
    if sum(map(text.count, marks)) > per_vertex * (MOST_VERTICES + 10 * MOST_FIELDS):
        raise too_many_vertices(path)

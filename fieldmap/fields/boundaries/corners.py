"""A table with a row for each corner of each field."""

from pathlib import Path

import numpy as np
import shapely

from fieldmap.core.arrays import Points
from fieldmap.core.coordinates import LONLAT_COLUMNS
from fieldmap.core.tables import Table, read_table
from fieldmap.core.values import column_key, shorten
from fieldmap.fields.boundaries.outline import NAME_COLUMNS, Outline

ORDER_COLUMNS = ("corner", "vertex", "point", "order", "点号", "拐点", "角点", "顺序", "序号")


def read_corners(path: Path) -> list[Outline]:
    table = read_table(path, LONLAT_COLUMNS, {"field": NAME_COLUMNS, "corner": ORDER_COLUMNS})
    lonlat = np.column_stack([table.degrees("longitude"), table.degrees("latitude")])
    groups: dict[str, list[int]] = {}
    name = ""
    for row, (given, missing) in enumerate(zip(table.text("field"), np.isnan(lonlat), strict=True)):
        # A name may stand only on its field's first row, as merged cells leave it.
        name = given or name
        if missing[0] != missing[1]:
            raise table.error(row, f"the {'longitude' if missing[0] else 'latitude'} is missing. Fill it in.")
        if not missing.any():
            groups.setdefault(name, []).append(row)
    numbers = table.text("corner")
    outlines = []
    for name, rows in groups.items():
        if all(numbers[row].isdecimal() for row in rows) and len({numbers[row] for row in rows}) == len(rows):
            rows.sort(key=lambda row: float(numbers[row]))
        geometry = _polygon(table, name, rows[0], lonlat[rows])
        outlines.append(Outline(geometry, {**_shared_attributes(table, rows), "field": name}))
    return outlines


def _polygon(table: Table, name: str, row: int, corners: Points) -> shapely.Geometry:
    called = f"field '{shorten(name)}'" if name else "the field"
    hull = shapely.multipoints(corners).convex_hull
    if hull.geom_type != "Polygon":
        raise table.error(row, f"{called} needs three corners or more, not in a line. Give each its field's name.")
    polygon = shapely.Polygon(corners)
    if polygon.is_valid:
        return polygon
    if len(hull.exterior.coords) - 1 == len(np.unique(corners, axis=0)):
        return hull  # Listed out of order, but there is only one way round them.
    raise table.error(
        row, f"the outline of {called} crosses itself. List its corners in order round it, and name each field apart."
    )


def _shared_attributes(table: Table, rows: list[int]) -> dict[str, object]:
    """The other columns that have one value for the whole field."""
    values = {header: {column[row] for row in rows} - {""} for header, column in table.others.items()}
    return {header: found.pop() for header, found in values.items() if len(found) == 1 and column_key(header)}

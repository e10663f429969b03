"""A table with a row for each corner of each field."""

import itertools
from pathlib import Path

import numpy as np
import shapely

from fieldmap.core.arrays import Points
from fieldmap.core.coordinates import LONLAT_COLUMNS
from fieldmap.core.tables import Table, read_table
from fieldmap.core.values import column_key, name_key, shorten
from fieldmap.fields.boundaries.outline import NAME_COLUMNS, Outline

ORDER_COLUMNS = ("corner", "vertex", "point", "order", "点号", "拐点", "角点", "顺序", "序号")


def read_corners(path: Path) -> list[Outline]:
    table = read_table(path, LONLAT_COLUMNS, {"field": NAME_COLUMNS, "corner": ORDER_COLUMNS})
    lonlat = np.column_stack([table.degrees("longitude"), table.degrees("latitude")])
    for row in np.flatnonzero(np.isnan(lonlat).sum(axis=1) == 1).tolist():
        raise table.error(row, f"the {'longitude' if np.isnan(lonlat[row, 0]) else 'latitude'} is missing. Fill it in.")
    # A name may stand only on its field's first row, as merged cells leave it.
    names = table.text("field")
    for row in range(1, len(names)):
        names[row] = names[row] or names[row - 1]
    numbers = [number.removesuffix(".0") for number in table.text("corner")]
    outlines = []
    for rows in _rings(names, numbers, lonlat):
        name = names[rows[0]]
        if all(numbers[row].isdecimal() for row in rows) and len({numbers[row] for row in rows}) == len(rows):
            rows.sort(key=lambda row: float(numbers[row]))
        geometry = _polygon(table, name, rows[0], lonlat[rows])
        outlines.append(Outline(geometry, {**_shared_attributes(table, rows), "field": name}))
    return outlines


def _rings(names: list[str], numbers: list[str], lonlat: Points) -> list[list[int]]:
    """The rows of each outline. A name starts another one after its outline has closed or its numbers start again."""
    rings: list[list[int]] = []
    latest: dict[str, list[int]] = {}
    placed = np.flatnonzero(~np.isnan(lonlat[:, 0])).tolist()
    for key, run in itertools.groupby(placed, lambda row: name_key(names[row])):
        rows = list(run)
        if len(rows) > 2 and len(latest.get(key, ())) > 2:
            del latest[key]  # Two whole fields with one name, and others between them.
        for row in rows:
            ring = latest.get(key, [])
            closed = len(ring) > 3 and (lonlat[ring[0]] == lonlat[ring[-1]]).all()
            restarts = len(ring) > 2 and "" != numbers[row] == numbers[ring[0]] != numbers[ring[1]]
            if not ring or closed or (restarts and (lonlat[row] != lonlat[ring[0]]).any()):
                ring = latest[key] = []
                rings.append(ring)
            ring.append(row)
    return rings


def _polygon(table: Table, name: str, row: int, corners: Points) -> shapely.Geometry:
    called = f"field '{shorten(name)}'" if name else "the field"
    hull = shapely.multipoints(corners).convex_hull
    if hull.geom_type != "Polygon":
        raise table.error(row, f"{called} needs three corners or more, not in a line. Give each its field's name.")
    polygon = shapely.Polygon(corners)
    if polygon.is_valid:
        return polygon
    if len(hull.exterior.coords) - 1 == len(np.unique(corners, axis=0)) == 4:
        return hull  # Four corners are often listed as they are read: top left, top right, bottom left, bottom right.
    raise table.error(
        row, f"the outline of {called} crosses itself. List its corners in order round it, and name each field apart."
    )


def _shared_attributes(table: Table, rows: list[int]) -> dict[str, object]:
    """The other columns that have one value for the whole field."""
    values = {header: {column[row] for row in rows} - {""} for header, column in table.others.items()}
    return {header: found.pop() for header, found in values.items() if len(found) == 1 and column_key(header)}

"""Reading and writing the rows of an open store."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely

from fieldmap.core.layers import Layer, Rows
from fieldmap.store import geometry, schema
from fieldmap.store.schema import quoted
from fieldmap.store.tables import ABOUT

if TYPE_CHECKING:
    import geopandas

Bounds = Sequence[float]


class Store:
    """An open store: one consistent view of it. `where` arguments match a column to a value, or to any of a list."""

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path, self.connection = path, connection

    def has(self, table: str) -> bool:
        return bool(schema.column_kinds(self.connection, table))

    def result_layers(self) -> list[str]:
        """The layers that are derived from a flight, and replaced with it."""
        return [name for name in self.rows(ABOUT.name, key="result_layer")["value"] if self.has(name)]

    def rows(self, table: str, columns: Sequence[str] = (), bounds: Bounds | None = None, **where: Any) -> Rows:
        """Lists by column, by default all of them. "geometry" is in longitude and latitude, and "fid" is the row's id.

        `bounds` keeps the rows whose box meets that box.
        """
        names = list(columns or schema.column_kinds(self.connection, table))
        names = ["geom" if name == "geometry" else name for name in names]
        condition, values = _condition(where)
        if bounds is not None:
            condition += (
                f" AND fid IN (SELECT id FROM {quoted(f'rtree_{table}_geom')}"
                " WHERE maxx >= ? AND maxy >= ? AND minx <= ? AND miny <= ?)"
            )
            values += map(float, bounds)
        listed = ", ".join(f"t.{quoted(name)}" for name in names)
        found = self.connection.execute(
            f"SELECT {listed} FROM {quoted(table)} t WHERE {condition} ORDER BY fid", values
        )
        by_column = list(zip(*found, strict=True)) or [()] * len(names)
        rows: Rows = {name: list(column) for name, column in zip(names, by_column, strict=True)}
        if "geom" in rows:
            rows["geometry"] = geometry.decode(rows.pop("geom"))
        return rows

    def records(
        self, table: str, columns: Sequence[str] = (), bounds: Bounds | None = None, **where: Any
    ) -> list[Rows]:
        """The same as `rows`, with a dictionary for each row."""
        rows = self.rows(table, columns, bounds, **where)
        return [dict(zip(rows, values, strict=True)) for values in zip(*rows.values(), strict=True)]

    def read(self, table: str, columns: Sequence[str] = (), **where: Any) -> "geopandas.GeoDataFrame":
        """The same as `rows`, as a typed data frame: a GeoDataFrame if it has a geometry."""
        import geopandas
        import pandas

        kinds = schema.column_kinds(self.connection, table)
        rows = self.rows(table, columns or [name for name in kinds if name != "fid"], **where)
        shapes = rows.pop("geometry", None)
        dtypes = {"REAL": "float64", "INTEGER": "Int64", "BOOLEAN": "boolean"}
        frame = pandas.DataFrame(
            {name: pandas.Series(rows[name], dtype=dtypes.get(kinds[name], object)) for name in rows}
        )
        return frame if shapes is None else geopandas.GeoDataFrame(frame, geometry=shapes, crs="EPSG:4326")

    def ensure(self, *layers: Layer) -> None:
        schema.ensure(self.connection, layers)

    def add(self, table: str, **values: Any) -> None:
        """Insert one row."""
        self.insert(table, {name: [value] for name, value in values.items()})

    def insert(self, table: str, rows: Rows, /, **same: Any) -> None:
        """Insert rows, each with the values in `same` too. NaN becomes NULL."""
        count = len(next(iter(rows.values())))
        columns = {name: _plain(column) for name, column in rows.items() if name != "geometry"}
        columns |= {name: _plain([value]) * count for name, value in same.items()}
        (last,) = self.connection.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = ?", [table]).fetchone()
        columns["fid"] = list(range((last or 0) + 1, (last or 0) + 1 + count))
        if "geometry" in rows:
            columns["geom"] = geometry.encode(rows["geometry"])
        statement = (
            f"INSERT INTO {quoted(table)} ({', '.join(map(quoted, columns))}) VALUES ({', '.join('?' * len(columns))})"
        )
        with self._indexing_in_bulk(table, columns["fid"], rows.get("geometry") if count else None):
            self.connection.executemany(statement, zip(*columns.values(), strict=True))

    def update(self, table: str, values: dict[str, Any], /, **where: Any) -> None:
        values = dict(values)
        if "geometry" in values:
            self._touch(table, shapely.bounds([values["geometry"]]))
            values["geom"] = geometry.encode([values.pop("geometry")])[0]
        condition, arguments = _condition(where)
        changes = ", ".join(f"{quoted(name)} = ?" for name in values)
        self.connection.execute(
            f"UPDATE {quoted(table)} AS t SET {changes} WHERE {condition}", [*_plain(list(values.values())), *arguments]
        )

    def delete(self, table: str, /, **where: Any) -> None:
        condition, values = _condition(where)
        self.connection.execute(f"DELETE FROM {quoted(table)} AS t WHERE {condition}", values)

    @contextmanager
    def _indexing_in_bulk(self, table: str, ids: list[int], shapes: Any) -> Iterator[None]:
        """The index's own trigger would call back into Python five times for each row."""
        trigger = f"rtree_{table}_geom_insert"
        found = self.connection.execute("SELECT sql FROM sqlite_master WHERE name = ?", [trigger]).fetchone()
        if shapes is None or found is None:
            yield
            return
        bounds = shapely.bounds(np.array(shapes, object))
        self._touch(table, bounds)
        if len(ids) < 50:
            yield
            return
        self.connection.execute(f"DROP TRIGGER {quoted(trigger)}")
        yield
        entries = np.column_stack([ids, bounds[:, [0, 2, 1, 3]]])[np.isfinite(bounds[:, 0])]
        self.connection.executemany(
            f"INSERT INTO {quoted(f'rtree_{table}_geom')} VALUES (?, ?, ?, ?, ?)", entries.tolist()
        )
        self.connection.execute(found[0])

    def _touch(self, table: str, bounds: Any) -> None:
        """Grow the layer's recorded extent, which GIS programs zoom to."""
        bounds = bounds[np.isfinite(bounds[:, 0])]
        if len(bounds):
            self.connection.execute(
                "UPDATE gpkg_contents SET min_x = min(ifnull(min_x, :0), :0), min_y = min(ifnull(min_y, :1), :1),"
                " max_x = max(ifnull(max_x, :2), :2), max_y = max(ifnull(max_y, :3), :3),"
                " last_change = strftime('%Y-%m-%dT%H:%M:%fZ', 'now') WHERE table_name = :4",
                {str(at): value for at, value in enumerate([*bounds[:, :2].min(0), *bounds[:, 2:].max(0), table])},
            )


def _condition(where: dict[str, Any]) -> tuple[str, list[Any]]:
    terms, values = ["1"], []
    for name, wanted in where.items():
        if isinstance(wanted, list | tuple | set):  # as one value, since a statement takes only so many
            terms.append(f"t.{quoted(name)} IN (SELECT value FROM json_each(?))")
            values.append(json.dumps(_plain(wanted)))
        else:
            terms.append(f"t.{quoted(name)} IS ?")
            values += _plain([wanted])
    return " AND ".join(terms), values


def _plain(column: Any) -> list[Any]:
    """Python's own types, which SQLite can bind. It stores NaN as NULL."""
    if isinstance(column, np.ndarray) and column.dtype != object:
        return column.tolist()
    return [value.item() if isinstance(value, np.generic) else value for value in column]

"""Creating the GeoPackage and its layers.

This is plain SQL because GDAL cannot join our transaction, and takes longer to load than all the rest of a run's start.
"""

import sqlite3
from collections.abc import Sequence
from importlib import resources

from fieldmap.core.layers import RESULT_KEY, Column, Layer
from fieldmap.store import descriptions, styles
from fieldmap.store.tables import ABOUT


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def table_names(connection: sqlite3.Connection) -> set[str]:
    return {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def column_kinds(connection: sqlite3.Connection, table: str) -> dict[str, str]:
    return dict(connection.execute("SELECT name, type FROM pragma_table_info(?)", [table]))


def ensure(connection: sqlite3.Connection, layers: Sequence[Layer]) -> None:
    """Add the layers and columns that the store lacks, with their descriptions and styles."""
    present = table_names(connection)
    if not present:
        _execute_file(connection, "geopackage.sql")
    for layer in layers:
        if layer.name not in present:
            _create(connection, layer)
        kinds = column_kinds(connection, layer.name)
        for column in layer.columns:
            if column.name not in kinds:
                add_column(connection, layer.name, column)
        declared = descriptions.declaration(connection, layer.name)
        if declared != layer:
            descriptions.declare(connection, layer)
        if declared is None:  # only once: the user may save styles of their own
            styles.add_styles(connection, layer)


def add_column(connection: sqlite3.Connection, table: str, column: Column) -> None:
    connection.execute(f"ALTER TABLE {quoted(table)} ADD COLUMN {quoted(column.name)} {column.kind}")
    descriptions.describe_columns(connection, table, [column])


def _create(connection: sqlite3.Connection, layer: Layer) -> None:
    table, shape = layer.name, (layer.geometry or "").upper()
    columns = [f"geom {shape}"] if shape else []
    columns += [f"{quoted(column.name)} {column.kind}" for column in layer.columns]
    connection.execute(f"CREATE TABLE {table} (fid INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, {', '.join(columns)})")
    connection.execute(
        "INSERT INTO gpkg_contents (table_name, data_type, identifier, description, srs_id) VALUES (?, ?, ?, ?, ?)",
        [table, "features" if shape else "attributes", table, layer.description, 4326 if shape else 0],
    )
    if shape:
        connection.execute("INSERT INTO gpkg_geometry_columns VALUES (?, 'geom', ?, 4326, 0, 0)", [table, shape])
        _index_shapes(connection, table)

    keys = [column.name for column in RESULT_KEY if column in layer.columns and column.name != "field"]
    if "flight" in keys:
        connection.execute(f"CREATE INDEX {table}_by_flight ON {table} ({', '.join(keys)})")
    if layer.columns[:3] == RESULT_KEY:
        connection.execute(f"INSERT INTO {ABOUT.name} (key, value) VALUES ('result_layer', ?)", [table])
    elif "field_id" in keys:
        connection.execute(f"CREATE INDEX {table}_by_field ON {table} (field_id)")


def _index_shapes(connection: sqlite3.Connection, table: str) -> None:
    box = ", ".join(f"ST_{side}(NEW.geom)" for side in ("MinX", "MaxX", "MinY", "MaxY"))
    _execute_file(
        connection,
        "spatial_index.sql",
        table=table,
        has_shape="(NEW.geom NOT NULL AND NOT ST_IsEmpty(NEW.geom))",
        index=f"INSERT OR REPLACE INTO rtree_{table}_geom VALUES (NEW.fid, {box})",
        forget=f"DELETE FROM rtree_{table}_geom WHERE id",
    )


def _execute_file(connection: sqlite3.Connection, name: str, **blanks: str) -> None:
    """Statement by statement, since `executescript` would commit first."""
    script = resources.files("fieldmap.store").joinpath("sql", name).read_text(encoding="utf-8")
    for statement in script.format(**blanks).split("\n\n"):
        connection.execute(statement)

"""Creating tables inside a transaction.

GDAL cannot join our transaction, so it writes empty layers to a scratch file, and their definitions are copied.
"""

import sqlite3
import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from fieldmap.core.layers import RESULT_KEY, Column, Layer
from fieldmap.store import descriptions, styles
from fieldmap.store.tables import ABOUT

_INDEX_PARTS = ("_node", "_parent", "_rowid")  # SQLite makes these itself, with each R-tree


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def table_names(connection: sqlite3.Connection) -> set[str]:
    return {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def column_kinds(connection: sqlite3.Connection, table: str) -> dict[str, str]:
    return dict(connection.execute("SELECT name, type FROM pragma_table_info(?)", [table]))


def ensure(connection: sqlite3.Connection, layers: Sequence[Layer]) -> None:
    """Add the layers and columns that the store lacks, with their descriptions and styles."""
    present = table_names(connection)
    missing = [layer for layer in layers if layer.name not in present]
    if missing:
        with tempfile.TemporaryDirectory() as folder:
            template = Path(folder, "template.gpkg")
            _write_template(template, missing)
            with closing(sqlite3.connect(template)) as source:
                _copy_definitions(source, connection)
    for layer in layers:
        kinds = column_kinds(connection, layer.name)
        for column in layer.columns:
            if column.name not in kinds:
                add_column(connection, layer.name, column)
        declared = descriptions.declaration(connection, layer.name)
        if declared != layer:
            descriptions.declare(connection, layer)
        if declared is None:  # only once: the user may save styles of their own
            styles.add_styles(connection, layer)
    for layer in missing:
        keys = [column.name for column in RESULT_KEY if column in layer.columns and column.name != "field"]
        if "flight" in keys:
            index = quoted(f"{layer.name}_by_flight")
            connection.execute(f"CREATE INDEX {index} ON {quoted(layer.name)} ({', '.join(keys)})")
        if layer.columns[:3] == RESULT_KEY:
            connection.execute(f"INSERT INTO {ABOUT.name} (key, value) VALUES ('result_layer', ?)", [layer.name])


def add_column(connection: sqlite3.Connection, table: str, column: Column) -> None:
    connection.execute(f"ALTER TABLE {quoted(table)} ADD COLUMN {quoted(column.name)} {column.kind}")
    descriptions.describe_columns(connection, table, [column])


def _write_template(path: Path, layers: Sequence[Layer]) -> None:
    """Layers with only their first column: pyogrio cannot declare all our types without values."""
    from pyogrio import raw

    for layer in layers:
        first = layer.columns[0]
        raw.write(
            path,
            np.empty(0, object) if layer.geometry else None,
            [np.empty(0, {"TEXT": object, "INTEGER": np.int64}[first.kind])],
            [first.name],
            layer=layer.name,
            driver="GPKG",
            geometry_type=layer.geometry,
            crs="EPSG:4326" if layer.geometry else None,
            dataset_options={"VERSION": "1.3"},  # QGIS before 3.28 warns of anything newer
            layer_options={"DESCRIPTION": layer.description},
        )


def _copy_definitions(source: sqlite3.Connection, target: sqlite3.Connection) -> None:
    present = {name for (name,) in target.execute("SELECT name FROM sqlite_master")}
    if not present:
        for pragma in ("application_id", "user_version"):
            target.execute(f"PRAGMA {pragma} = {source.execute(f'PRAGMA {pragma}').fetchone()[0]}")
    for name, sql in source.execute("SELECT name, sql FROM sqlite_master WHERE sql NOT NULL ORDER BY type = 'trigger'"):
        automatic = name.startswith("sqlite_") or (name.startswith("rtree_") and name.endswith(_INDEX_PARTS))
        if name not in present and not automatic:
            target.execute(sql)
    for table in sorted(name for name in table_names(source) if name.startswith("gpkg_")):
        known = set(target.execute(f"SELECT * FROM {table}"))
        for row in source.execute(f"SELECT * FROM {table}"):
            if row not in known:
                target.execute(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(row))})", row)

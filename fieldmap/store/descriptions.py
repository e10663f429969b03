"""What the columns mean, kept in the file: for GIS programs in GeoPackage's schema extension, and for us as JSON."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import asdict

from fieldmap.core.layers import Column, Layer, Theme
from fieldmap.store.tables import ABOUT

_TABLES = {
    "gpkg_data_columns": (
        "table_name TEXT NOT NULL, column_name TEXT NOT NULL, name TEXT, title TEXT, description TEXT, mime_type TEXT,"
        " constraint_name TEXT, CONSTRAINT pk_gdc PRIMARY KEY (table_name, column_name),"
        " CONSTRAINT gdc_tn UNIQUE (table_name, name)"
    ),
    "gpkg_data_column_constraints": (
        "constraint_name TEXT NOT NULL, constraint_type TEXT NOT NULL, value TEXT, min NUMERIC,"
        " min_is_inclusive BOOLEAN, max NUMERIC, max_is_inclusive BOOLEAN, description TEXT,"
        " CONSTRAINT gdcc_ntv UNIQUE (constraint_name, constraint_type, value)"
    ),
}
_EXTENSIONS = (
    "table_name TEXT, column_name TEXT, extension_name TEXT NOT NULL, definition TEXT NOT NULL, scope TEXT NOT NULL,"
    " CONSTRAINT ge_tce UNIQUE (table_name, column_name, extension_name)"
)


def describe_columns(connection: sqlite3.Connection, table: str, columns: Iterable[Column]) -> None:
    """QGIS shows these as each field's comment."""
    connection.execute(f"CREATE TABLE IF NOT EXISTS gpkg_extensions ({_EXTENSIONS})")
    for name, definition in _TABLES.items():
        if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [name]).fetchone():
            connection.execute(f"CREATE TABLE {name} ({definition})")
            connection.execute(
                "INSERT INTO gpkg_extensions VALUES (?, NULL, 'gpkg_schema', ?, 'read-write')",
                [name, "http://www.geopackage.org/spec121/#extension_schema"],
            )
    connection.executemany(
        "INSERT OR REPLACE INTO gpkg_data_columns (table_name, column_name, description) VALUES (?, ?, ?)",
        ((table, c.name, f"{c.description} ({c.unit})" if c.unit else c.description) for c in columns),
    )


def declare(connection: sqlite3.Connection, layer: Layer) -> None:
    """Keep the declaration, so that a layer can be drawn and exported without the code that made it."""
    key = f"layer:{layer.name}"
    connection.execute(f"DELETE FROM {ABOUT.name} WHERE key = ?", [key])
    connection.execute(f"INSERT INTO {ABOUT.name} (key, value) VALUES (?, ?)", [key, json.dumps(asdict(layer))])
    describe_columns(connection, layer.name, layer.columns)


def declaration(connection: sqlite3.Connection, table: str) -> Layer | None:
    found = connection.execute(f"SELECT value FROM {ABOUT.name} WHERE key = ?", [f"layer:{table}"]).fetchone()
    if found is None:
        return None
    layer = json.loads(found[0], object_hook=lambda entry: {key: _frozen(value) for key, value in entry.items()})
    columns, themes = (Column(**entry) for entry in layer["columns"]), (Theme(**entry) for entry in layer["themes"])
    return Layer(**layer | {"columns": tuple(columns), "themes": tuple(themes)})


def _frozen(value: object) -> object:
    return tuple(value) if isinstance(value, list) else value

"""Opening a store. A write is all or nothing, and a file that is not ours is never changed."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from fieldmap.core.errors import FieldmapError
from fieldmap.store import geometry, schema
from fieldmap.store.store import Store
from fieldmap.store.tables import ABOUT, BASE, FORMAT_VERSION
from fieldmap.store.upgrade import upgrade

WAIT_S = 30


@contextmanager
def reading(path: Path) -> Iterator[Store]:
    if not exists(path):
        raise FieldmapError(f"{path} does not exist. Make it with fieldmap run, or check the path.")
    # Not read-only: only a writer can roll back what a crash left. SQLite falls back to reading if it must.
    with _connect(path) as connection:
        connection.execute("BEGIN")
        if _is_outdated(path, connection):
            connection.execute("ROLLBACK")
            with writing(path):  # which upgrades it
                pass
            connection.execute("BEGIN")
        yield Store(path, connection)


@contextmanager
def writing(path: Path) -> Iterator[Store]:
    """The store, created if need be. What the block writes is kept only if it ends without an error."""
    absent, started = not path.exists(), False
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with _connect(path) as connection:
            connection.execute("PRAGMA cache_size = -200000")  # readers are locked out once the cache spills
            connection.execute("BEGIN IMMEDIATE")
            store = Store(path, connection)
            if not schema.table_names(connection):
                started = True
                store.ensure(*BASE)
                store.add(ABOUT.name, key="format_version", value=str(FORMAT_VERSION))
            elif _is_outdated(path, connection):
                upgrade(store)
            yield store
            connection.execute("COMMIT")
            started = False
            # QGIS leaves a file in WAL mode, where a copy of it alone would lack what we have just written.
            connection.execute("PRAGMA wal_checkpoint(PASSIVE)")
    finally:
        if absent and started and path.exists() and not path.stat().st_size:
            path.unlink(missing_ok=True)


def exists(path: Path) -> bool:
    """Whether there is anything in the file. A first run that was killed leaves nothing, once rolled back."""
    if not path.is_file():
        return False
    with _connect(path) as connection:
        return bool(schema.table_names(connection))


@contextmanager
def _connect(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, WAIT_S, isolation_level=None)) as connection:
            geometry.register_functions(connection)
            yield connection
    except sqlite3.Error as error:
        if "user-defined function raised" in str(error):  # how SQLite reports Ctrl-C inside one of ours
            raise KeyboardInterrupt from error
        explained = explain(path, error)
        if explained is None:
            raise
        raise explained from error


def explain(path: Path, error: sqlite3.Error) -> FieldmapError | None:
    """What the user can do about an SQLite error, if anything."""
    problem = {
        sqlite3.SQLITE_BUSY: "is in use by another run or program. Wait for it, or stop editing in QGIS, and try again",
        sqlite3.SQLITE_FULL: "cannot be written, since the disk is full. Free some space and try again",
        sqlite3.SQLITE_IOERR: "cannot be read or written. Check that the disk is plugged in and has space",
        sqlite3.SQLITE_READONLY: "is read-only. Copy it to a folder that you can write to",
        sqlite3.SQLITE_CANTOPEN: "cannot be opened. Give a file in a folder that you can write to",
        sqlite3.SQLITE_NOTADB: "is not a GeoPackage. Give a fieldmap store, or a new file name",
        sqlite3.SQLITE_CORRUPT: "is damaged. Restore it from a backup",
    }.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
    return FieldmapError(f"{path} {problem}.") if problem else None


def _is_outdated(path: Path, connection: sqlite3.Connection) -> bool:
    """Refuses a store that is newer, or not ours."""
    version = None
    if {"key", "value"} <= set(schema.column_kinds(connection, ABOUT.name)):
        version = connection.execute(f"SELECT value FROM {ABOUT.name} WHERE key = 'format_version'").fetchone()
    if version is None:
        raise FieldmapError(f"{path} was not made by fieldmap, and is left alone. Give a fieldmap store or a new name.")
    if version[0] not in ("1", str(FORMAT_VERSION)):
        raise FieldmapError(f"{path} was made by a newer fieldmap (format {version[0]}). Upgrade fieldmap to open it.")
    return version[0] == "1"

"""Finished photos, kept beside the store until a run commits, so that an interrupted run resumes."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple
from pathlib import Path

from fieldmap.core.errors import FieldmapError
from fieldmap.store.observations import Observation
from fieldmap.store.opening import explain


class Checkpoints:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def __contains__(self, key: str) -> bool:
        return self._connection.execute("SELECT 1 FROM done WHERE key = ?", [key]).fetchone() is not None

    def __setitem__(self, key: str, observation: Observation) -> None:
        self._connection.execute("INSERT OR REPLACE INTO done VALUES (?, ?, ?, ?, ?)", [key, *astuple(observation)])

    def __getitem__(self, key: str) -> Observation:
        return Observation(*self._connection.execute("SELECT * FROM done WHERE key = ?", [key]).fetchone()[1:])

    def share(self, key: str) -> bytes:
        """`Observation.share` alone, without reading the detections."""
        return self._connection.execute("SELECT share FROM done WHERE key = ?", [key]).fetchone()[0]


@contextmanager
def checkpoints(store: Path, imagery: Path) -> Iterator[Checkpoints]:
    """The file is removed when the block succeeds, or if it holds nothing."""
    path = store.with_name(f"{store.name}.{hashlib.sha256(bytes(imagery)).hexdigest()[:8]}.resume")
    path.parent.mkdir(parents=True, exist_ok=True)
    spent = False
    try:
        with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as connection:
            connection.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "CREATE TABLE IF NOT EXISTS done (key TEXT PRIMARY KEY, share, judged, thumbnail, arrays)"
            )
            try:
                yield Checkpoints(connection)
                spent = True
            finally:
                spent = spent or connection.execute("SELECT 1 FROM done").fetchone() is None
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise FieldmapError(f"Another run is already adding {imagery} to {store}. Wait for it.") from error
        if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise FieldmapError(f"{path}, left by an interrupted run, is damaged. Delete it and run again.") from error
        raise explain(store, error) or error from error
    finally:
        if spent:
            path.unlink(missing_ok=True)

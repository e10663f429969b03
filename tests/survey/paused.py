"""The command, in a process that waits at a chosen moment until its input closes.

python -m tests.survey.paused WORDS SKIP ARGUMENTS...

The moment is just before an SQL statement: SKIP statements on from the first that holds WORDS.
"""

import functools
import sqlite3
import sys

from fieldmap.cli.main import main
from fieldmap.core import parallel


class Connection(sqlite3.Connection):
    since = None

    def execute(self, sql, *values):
        if Connection.since is None and words in sql:
            Connection.since = 0
        if Connection.since is not None:
            if Connection.since == int(skip):
                print("paused", flush=True)
                sys.stdin.read()
            Connection.since += 1
        if "cache_size" in sql:
            sql = "PRAGMA cache_size = 2"  # as in a large run, the file changes long before the commit
        cursor = super().execute(sql, *values)
        if "INTO done" in sql:
            print("finished a photo", flush=True)
        return cursor


if __name__ == "__main__":
    words, skip = sys.argv.pop(1), sys.argv.pop(1)
    sqlite3.connect = functools.partial(sqlite3.connect, factory=Connection)
    parallel.MOST_THREADS = 2  # or a large machine reads every photo before the first is finished
    main()

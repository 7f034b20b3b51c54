"""The rows of a query on a SQLite file, which is never written to."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from pressrun.model.errors import SourceError
from pressrun.sources.columns import Columns
from pressrun.sources.options import SourceOptions
from pressrun.sources.records import Record
from pressrun.sources.typed import typed_records


class SqliteSource:
    def __init__(self, path: str, options: SourceOptions) -> None:
        self._query = options.query_for_database()
        self._options = options
        self._uri = f"{Path(path).resolve().as_uri()}?mode=ro"
        self.name = path
        self.address: str | None = options.address_of(os.path.realpath(path))

    def __iter__(self) -> Iterator[Record]:
        try:
            with closing(sqlite3.connect(self._uri, uri=True, check_same_thread=False)) as database:
                # A read-only connection could still write other files, by ATTACH or VACUUM INTO.
                database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
                cursor = database.execute(self._query)
                if cursor.description is None:
                    raise SourceError("--query must be a statement that returns rows, such as SELECT")
                names = [column[0] for column in cursor.description]
                yield from typed_records(Columns(names, self._options, self.name), cursor)
        except (sqlite3.Error, UnicodeError) as error:
            raise SourceError(f"--query failed on {self.name}: {error}") from error

    def count_lines(self) -> int | None:
        return None  # Counting would run the query again.

"""--group-by: rows with one value become one record, wherever in the source they stand."""

import sqlite3
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from operator import itemgetter

from msgspec.structs import replace

from pressrun.model.errors import SourceError
from pressrun.model.manifests import UnreadableRecord
from pressrun.sources.keyed_rows import KeyedRows, Rows, rows_in
from pressrun.sources.records import Record, Source
from pressrun.sources.spill import spilling

_ITEMS = "items"
# One broken row may be the first of two groups, so positions alone cannot number them.
_NUMBER_GROUPS = """
CREATE TABLE groups (position INTEGER PRIMARY KEY, key BLOB);
INSERT INTO groups (key) SELECT key FROM rows GROUP BY key ORDER BY min(position), key;
"""
_LAST_LINE = "SELECT min(line) FROM rows WHERE key = (SELECT key FROM groups ORDER BY position DESC LIMIT 1)"
_ROWS_BY_GROUP = """
SELECT groups.key, line, fields, gaps, problem FROM groups CROSS JOIN rows USING (key)
ORDER BY groups.position, rows.position
"""


class GroupedSource:
    """Groups come in the order of their first rows."""

    def __init__(self, rows: Source, column: str) -> None:
        self._rows = rows
        self._keyed = KeyedRows(rows, column, "--group-by")
        self._last_line: int | None = None
        self.name = rows.name
        self.address = rows.address

    def __iter__(self) -> Iterator[Record | UnreadableRecord]:
        with spilling("--group-by"):
            for key, rows in groupby(self._groups.execute(_ROWS_BY_GROUP), itemgetter(0)):
                yield self._group(key, rows_in(rows))

    def count_lines(self) -> int | None:
        return self._last_line or self._rows.count_lines()

    @cached_property
    def _groups(self) -> sqlite3.Connection:
        database = self._keyed.database
        database.executescript(_NUMBER_GROUPS)
        [self._last_line] = database.execute(_LAST_LINE).fetchone()
        return database

    def _group(self, key: bytes, rows: Rows) -> Record | UnreadableRecord:
        if rows.problem:
            group = key.decode(errors="replace")[:200]
            outcome = f"No document was made for the group {group!r}, from line {rows.first_line} on."
            return replace(rows.problem, message=f"{rows.problem.message}\n{outcome}")
        if _ITEMS in rows.items[0]:
            raise SourceError(
                f"--group-by puts each group's rows under {_ITEMS!r}, "
                f"but {self.name} has a field of that name. Rename it."
            )
        fields = {**rows.items[0], _ITEMS: rows.items}
        return Record(fields, rows.first_line, self._keyed.are_table_rows, tuple(rows.gaps))

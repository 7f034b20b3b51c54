"""--group-by: rows with one value become one record, wherever in the source they stand.

The whole source is read into a temporary file first, once, since any group's last row may be the source's.
"""

import json
import re
import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import Any

import msgspec

from pressrun.model.errors import RenderManifestError, SourceError
from pressrun.model.manifests import UnreadableRecord
from pressrun.model.messages import cause_of
from pressrun.model.patterns import MISSING, as_text, look_up
from pressrun.model.records import MAX_RECORD_BYTES, TOO_LARGE, encode_record
from pressrun.sources.columns import fields_for_options
from pressrun.sources.records import BrokenRow, Gap, Record, Source
from pressrun.sources.spill import open_spill, spilling

_ITEMS = "items"
_SCHEMA = """
CREATE TABLE rows (position INTEGER, key BLOB, line INTEGER, fields BLOB, gaps BLOB, problem TEXT);
CREATE TABLE broken (position INTEGER, line INTEGER, candidates TEXT, problem TEXT);
CREATE TABLE groups (position INTEGER PRIMARY KEY, key BLOB);
"""
_ADD_ROW = "INSERT INTO rows VALUES (?, ?, ?, ?, ?, ?)"
_ROWS_BY_GROUP = """
SELECT groups.key, line, fields, gaps, problem FROM groups CROSS JOIN rows USING (key)
ORDER BY groups.position, rows.position
"""
_decode_gaps = msgspec.json.Decoder(tuple[Gap, ...]).decode


class GroupedSource:
    """Groups come in the order of their first rows."""

    def __init__(self, rows: Source, column: str) -> None:
        self._rows = rows
        self._column = column
        self._are_table_rows = False
        self._last_line: int | None = None
        self.name = rows.name
        self.address = rows.address

    def __iter__(self) -> Iterator[Record | UnreadableRecord]:
        with spilling("--group-by"):
            for key, rows in groupby(self._spill.execute(_ROWS_BY_GROUP), itemgetter(0)):
                yield self._group(key, rows)

    def count_lines(self) -> int | None:
        return self._last_line or self._rows.count_lines()

    @cached_property
    def _spill(self) -> sqlite3.Connection:
        spill = open_spill(self)
        spill.executescript(_SCHEMA)
        spill.executemany(_ADD_ROW, self._readable_rows(spill))
        spill.execute("CREATE INDEX by_key ON rows (key, position)")
        for position, line, candidates, problem in spill.execute("SELECT * FROM broken"):
            keys = [_key(value) for value in json.loads(candidates)]
            has_rows = "SELECT 1 FROM rows WHERE key = ? LIMIT 1"
            spoilt = [key for key in dict.fromkeys(keys) if spill.execute(has_rows, (key,)).fetchone()]
            if not spoilt and not any(keys[:1]):
                raise self._homeless(line, cause_of(json.loads(problem)[0]))
            spill.executemany(
                _ADD_ROW, [(position, key, line, None, None, problem) for key in spoilt or keys[:1]]
            )
        # One broken row may be the first of two groups, so positions alone cannot number them.
        spill.execute(
            "INSERT INTO groups (key) SELECT key FROM rows GROUP BY key ORDER BY min(position), key"
        )
        last = (
            "SELECT min(line) FROM rows WHERE key = (SELECT key FROM groups ORDER BY position DESC LIMIT 1)"
        )
        [self._last_line] = spill.execute(last).fetchone()
        return spill

    def _readable_rows(self, spill: sqlite3.Connection) -> Iterator[tuple[Any, ...]]:
        for position, row in enumerate(self._rows):
            if isinstance(row, Record):
                self._are_table_rows = row.is_row
                value = self._value_of(row)
                try:
                    fields = encode_record(row.fields)[0]
                except RenderManifestError as error:
                    candidates, problem = [value], (str(error), "")
                else:
                    gaps = msgspec.json.encode(row.gaps) if row.gaps else None
                    yield position, _key(value), row.source_line, fields, gaps, None
                    continue
            else:
                candidates, problem = self._candidates(row), (row.message, row.text)
            spill.execute(
                "INSERT INTO broken VALUES (?, ?, ?, ?)",
                (position, row.source_line, json.dumps(candidates), json.dumps(problem)),
            )

    def _value_of(self, row: Record) -> str:
        if _ITEMS in row.fields:
            raise SourceError(
                f"--group-by puts each group's rows under {_ITEMS!r}, "
                f"but {self.name} has a field of that name. Rename it."
            )
        try:
            value = row.fields.get(self._column, MISSING)
            if value is MISSING:
                value = look_up(fields_for_options(row), self._column)
        except RenderManifestError as error:
            raise self._homeless(row.source_line, cause_of(error)) from None
        if value is MISSING:
            raise SourceError(
                f"--group-by names the field {self._column!r}, which line {row.source_line} of {self.name} "
                f"lacks. It has: {', '.join(map(str, list(row.fields)[:20]))}."
            )
        text = as_text(value)
        if not text or text.isspace() or value != value:
            raise self._homeless(
                row.source_line, f"the field {self._column!r} is blank or not a single value"
            )
        return text

    def _candidates(self, row: UnreadableRecord) -> list[str]:
        if isinstance(row, BrokenRow):
            return list(row.group_values)
        # A line of broken JSON often still shows the field whole.
        name = re.escape(self._column.rpartition(".")[2])
        found = re.findall(rf'"{name}"\s*:\s*(?:"([^"\\\udc80-\udcff]*)"|(-?\d+)\s*[,}}])', row.text)
        return [text or number for text, number in found]

    def _homeless(self, line: int, problem: str) -> SourceError:
        return SourceError(
            f"--group-by cannot tell which group line {line} of {self.name} belongs to, "
            f"so any document might lack a row: {problem}. Correct or remove that row."
        )

    def _group(self, key: bytes, rows: Iterable[tuple[Any, ...]]) -> Record | UnreadableRecord:
        items: list[dict[str, Any]] = []
        gaps: list[Gap] = []
        first_line = size = 0
        for _, line, fields, row_gaps, problem in rows:
            first_line = first_line or line
            size += len(fields or b"")
            if problem or size > MAX_RECORD_BYTES:
                message, text = json.loads(problem) if problem else (TOO_LARGE, "")
                group = key.decode(errors="replace")[:200]
                message += f"\nNo document was made for the group {group!r}, from line {first_line} on."
                return UnreadableRecord(
                    message=message, text=text, source_line=line if problem else first_line
                )
            items.append(msgspec.json.decode(fields))
            if row_gaps:
                gaps += _decode_gaps(row_gaps)
        return Record({**items[0], _ITEMS: items}, first_line, self._are_table_rows, tuple(gaps))


def _key(value: str) -> bytes:
    """Values that look alike are one group: a stray space must not split a document in two."""
    return unicodedata.normalize("NFC", value.strip()).encode(errors="backslashreplace")

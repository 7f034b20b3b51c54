"""A source's rows, filed by one column's value in a temporary file, for grouping and for joins."""

import json
import re
import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import msgspec

from pressrun.model.errors import RenderManifestError, SourceError
from pressrun.model.manifests import UnreadableRecord
from pressrun.model.messages import cause_of
from pressrun.model.patterns import MISSING, as_text, look_up
from pressrun.model.records import MAX_RECORD_BYTES, TOO_LARGE, decode_record, encode_record
from pressrun.sources.columns import fields_for_options
from pressrun.sources.records import BrokenRow, Gap, Record, Source
from pressrun.sources.spill import open_spill

_SCHEMA = """
CREATE TABLE rows (position INTEGER, key BLOB, line INTEGER, fields BLOB, gaps BLOB, problem TEXT);
CREATE TABLE broken (position INTEGER, line INTEGER, candidates TEXT, problem TEXT);
"""
_ADD_ROW = "INSERT INTO rows VALUES (?, ?, ?, ?, ?, ?)"
_decode_gaps = msgspec.json.Decoder(tuple[Gap, ...]).decode


class Rows(msgspec.Struct):
    """Those with one key."""

    items: list[dict[str, Any]]
    gaps: list[Gap]
    first_line: int
    problem: UnreadableRecord | None = None  # Of the first that cannot be read.


class KeyedRows:
    """The whole source is read once, on first use, since any key's last row may be the source's.

    `option` names the setting in messages. A row with no key refuses the run, unless `is_lookup`: such a
    table has one row for each key, so no document can lack part of its rows.
    """

    def __init__(self, source: Source, column: str, option: str, *, is_lookup: bool = False) -> None:
        self._source, self._column, self._option, self._is_lookup = source, column, option, is_lookup
        self.are_table_rows = False

    @cached_property
    def database(self) -> sqlite3.Connection:
        """Its table `rows` has what `rows_in` needs."""
        spill = open_spill(self)
        spill.executescript(_SCHEMA)
        spill.executemany(_ADD_ROW, self._readable_rows(spill))
        spill.execute("CREATE INDEX by_key ON rows (key, position)")
        for position, line, candidates, problem in spill.execute("SELECT * FROM broken"):
            keys = [key_of(value) for value in json.loads(candidates)]
            has_rows = "SELECT 1 FROM rows WHERE key = ? LIMIT 1"
            spoilt = [key for key in dict.fromkeys(keys) if spill.execute(has_rows, (key,)).fetchone()]
            if not spoilt and not any(keys[:1]):
                self._note_keyless(line, cause_of(json.loads(problem)[0]))
            spill.executemany(
                _ADD_ROW, [(position, key, line, None, None, problem) for key in spoilt or keys[:1] if key]
            )
        return spill

    def _readable_rows(self, spill: sqlite3.Connection) -> Iterator[tuple[Any, ...]]:
        for position, row in enumerate(self._source):
            if isinstance(row, Record):
                self.are_table_rows = row.is_row
                if not (value := self._value_of(row)):
                    continue
                try:
                    fields = encode_record(row.fields)[0]
                except RenderManifestError as error:
                    candidates, problem = [value], (str(error), "")
                else:
                    gaps = msgspec.json.encode(row.gaps) if row.gaps else None
                    yield position, key_of(value), row.source_line, fields, gaps, None
                    continue
            else:
                candidates, problem = self._candidates(row), (row.message, row.text)
            spill.execute(
                "INSERT INTO broken VALUES (?, ?, ?, ?)",
                (position, row.source_line, json.dumps(candidates), json.dumps(problem)),
            )

    def _value_of(self, row: Record) -> str | None:
        try:
            value = row.fields.get(self._column, MISSING)
            if value is MISSING:
                value = look_up(fields_for_options(row), self._column)
        except RenderManifestError as error:
            return self._note_keyless(row.source_line, cause_of(error))
        if value is MISSING:
            raise SourceError(
                f"{self._option} names the field {self._column!r}, which line {row.source_line} of "
                f"{self._source.name} lacks. It has: {', '.join(map(str, list(row.fields)[:20]))}."
            )
        return key_text(value) or self._note_keyless(
            row.source_line, f"the field {self._column!r} is blank or not a single value"
        )

    def _candidates(self, row: UnreadableRecord) -> list[str]:
        if isinstance(row, BrokenRow):
            return list(row.group_values)
        # A line of broken JSON often still shows the field whole.
        name = re.escape(self._column.rpartition(".")[2])
        found = re.findall(rf'"{name}"\s*:\s*(?:"([^"\\\udc80-\udcff]*)"|(-?\d+)\s*[,}}])', row.text)
        return [text or number for text, number in found]

    def _note_keyless(self, line: int, problem: str) -> str | None:
        if self._is_lookup:
            return None
        raise SourceError(
            f"{self._option} cannot tell which group line {line} of {self._source.name} belongs to, "
            f"so any document might lack a row: {problem}. Correct or remove that row."
        )


def rows_in(found: Iterable[tuple[Any, ...]]) -> Rows:
    """From the columns `line`, `fields`, `gaps` and `problem`, which are the last that were selected."""
    rows, size = Rows([], [], 0), 0
    for *_, line, fields, gaps, problem in found:
        rows.first_line = rows.first_line or line
        size += len(fields or b"")
        if problem or size > MAX_RECORD_BYTES:
            message, text = json.loads(problem) if problem else (TOO_LARGE, "")
            line = line if problem else rows.first_line
            rows.problem = UnreadableRecord(message=message, text=text, source_line=line)
            break
        rows.items.append(decode_record(fields))
        if gaps:
            rows.gaps += _decode_gaps(gaps)
    return rows


def key_text(value: object) -> str | None:
    """None for a value that is blank or not a single one. A data frame with gaps holds 42 as 42.0."""
    text = as_text(int(value) if isinstance(value, float) and value.is_integer() else value)
    return text if text and not text.isspace() and value == value else None


def key_of(text: str) -> bytes:
    """Values that look alike are one key: a stray space must not split a document in two."""
    return unicodedata.normalize("NFC", text.strip()).encode(errors="backslashreplace")

"""`[tables]`: gives each record the rows of other files or sheets that have its key."""

import logging
from collections.abc import Iterator, Sequence
from functools import cached_property
from sqlite3 import Connection

from msgspec.structs import replace

from pressrun.model.errors import RenderManifestError, SourceError
from pressrun.model.manifests import UnreadableRecord
from pressrun.model.messages import listed_rows
from pressrun.model.patterns import MISSING, look_up
from pressrun.options.tables import Table
from pressrun.sources.columns import fields_for_options, loosely_folded
from pressrun.sources.keyed_rows import KeyedRows, Rows, key_of, key_text, rows_in
from pressrun.sources.records import Gap, Record, Source
from pressrun.sources.source_file import FileRecords
from pressrun.sources.spill import spilling

_ROWS_OF_KEY = "SELECT line, fields, gaps, problem FROM rows WHERE key = ? ORDER BY position"
_NOT_TAKEN = "FROM rows WHERE key NOT IN taken"
# A list of customers may well hold more than a run needs. Only those that a record nearly found are news.
_LOOSE_KEY = "ltrim(lower(CAST(key AS TEXT)), '0')"
_NEARLY_TAKEN = f"{_NOT_TAKEN} AND {_LOOSE_KEY} IN (SELECT {_LOOSE_KEY} FROM taken WHERE key != x'')"

log = logging.getLogger("pressrun")


class Join:
    """One table. Its rows wait in a temporary file, so memory does not grow with it."""

    def __init__(self, name: str, table: Table, source: Source) -> None:
        self._name, self._table, self._source = name, table, source
        self._option = f"{name} in [tables]"
        self._keyed = KeyedRows(source, table.key_column, self._option, is_lookup=not table.many)

    def added_to(self, record: Record) -> Record:
        """A failure becomes a gap, which fails the record only if --only takes it."""
        if self._name in record.fields and loosely_folded(self._name) != loosely_folded(self._table.on):
            raise SourceError(
                f"{self._option} has the name of a field that the records have already. Rename one."
            )
        try:
            rows = self._rows_for(record)
        except RenderManifestError as error:
            fields = {name: value for name, value in record.fields.items() if name != self._name}
            return replace(record, fields=fields, gaps=(*record.gaps, Gap(self._name, str(error), True)))
        value = rows.items if self._table.many else next(iter(rows.items), None)
        gaps = (
            Gap(f"{self._name}.{gap.field}", f"{gap.message} of {self._source.name}", gap.is_read)
            for gap in rows.gaps
        )
        return Record(
            {**record.fields, self._name: value}, record.source_line, record.is_row, (*record.gaps, *gaps)
        )

    def finish(self) -> None:
        """Call this once every record has been joined."""
        if isinstance(self._source, FileRecords):
            self._source.file.check_unchanged()
        left = _NOT_TAKEN if self._table.many else _NEARLY_TAKEN
        [(count,)] = self._database.execute(f"SELECT count(*) {left}")
        if count:
            lines = self._database.execute(f"SELECT line {left} ORDER BY position LIMIT 10")
            log.warning(
                "no record takes %s of %s, so no document shows %s. Its %r must match the record's as text: "
                "0042 is not 42.",
                listed_rows([line for (line,) in lines], count),
                self._source.name,
                "them" if count > 1 else "it",
                self._table.key_column,
            )

    @cached_property
    def _database(self) -> Connection:
        self._keyed.database.execute("CREATE TABLE taken (key BLOB PRIMARY KEY) WITHOUT ROWID")
        return self._keyed.database

    def _rows_for(self, record: Record) -> Rows:
        table, file, database = self._table, self._source.name, self._database
        value = look_up(fields_for_options(record), table.on)
        if value is MISSING and not table.optional:
            raise RenderManifestError(f"the field {table.on!r} of {self._option} is missing")
        key = key_of(text := key_text(value) or "")
        rows = rows_in(database.execute(_ROWS_OF_KEY, (key,)))
        if table.many or table.optional:
            database.execute("INSERT OR IGNORE INTO taken VALUES (?)", (key,))
        if rows.problem:
            cause, _, details = rows.problem.message.partition("\n")
            raise RenderManifestError(
                f"in {file}, {cause}\nline {rows.problem.source_line}. {details}".strip()
            )
        if len(rows.items) > 1 and not table.many:
            raise RenderManifestError(
                f"{file} has several rows with the record's {table.on!r}: keep one, or add many = true to "
                f"{self._option}\n{text[:200]!r}, from line {rows.first_line} on"
            )
        if not rows.items and not table.optional:
            raise RenderManifestError(
                f"{file} has no row with the record's {table.on!r}: add it, or add optional = true to "
                f"{self._option}\n{text[:200]!r}. Keys match as text, so 0042 is not 42."
            )
        return rows


class JoinedSource:
    """Tables are joined in order, so one may be joined on a field of an earlier one."""

    def __init__(self, records: Source, joins: Sequence[Join]) -> None:
        self._records, self._joins = records, joins
        self.name = records.name
        self.address = records.address

    def __iter__(self) -> Iterator[Record | UnreadableRecord]:
        with spilling("[tables]"):
            for record in self._records:
                for join in self._joins:
                    record = join.added_to(record) if isinstance(record, Record) else record
                yield record
            for join in self._joins:
                join.finish()

    def count_lines(self) -> int | None:
        return self._records.count_lines()

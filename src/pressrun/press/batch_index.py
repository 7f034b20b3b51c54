"""A batch's documents and open failures, in a temporary database, so that memory does not grow with them."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import msgspec
from msgspec import Struct

from pressrun.model.commits import CommitReceipt
from pressrun.model.origins import Neighbours
from pressrun.model.outcomes import DeadLetter, Mark
from pressrun.press.history import RunHistory
from pressrun.sources.spill import open_spill

# A step is one command, with all its shards, and is numbered by its start. A record's place in the batch is
# the step that first had it, and then its place in that step's source.
_SCHEMA = """
CREATE TABLE documents (
    target TEXT PRIMARY KEY, first_step INTEGER, place INTEGER, line INTEGER,
    step INTEGER, run_started_us INTEGER, source_offset INTEGER, document BLOB, data TEXT
);
CREATE TABLE failures (
    run_id TEXT, source_offset INTEGER, target TEXT, input TEXT, step INTEGER, first_step INTEGER,
    place INTEGER, line INTEGER, PRIMARY KEY (run_id, source_offset)
);
CREATE INDEX by_target ON failures (target, input, line);
"""
_PUT_DOCUMENT = """
INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (target) DO UPDATE SET
    step = excluded.step, run_started_us = excluded.run_started_us, source_offset = excluded.source_offset,
    document = excluded.document, data = excluded.data
WHERE (excluded.run_started_us, excluded.source_offset) >= (run_started_us, source_offset)
"""
# A failure that has no name of its own is known by its line.
_OF_RECORD = "(target = ? OR (target IS NULL AND input = ? AND line = ?))"

_BETWEEN = """
SELECT first_step, place, line FROM (
    SELECT first_step, place, line FROM documents UNION SELECT first_step, place, line FROM failures
) WHERE (first_step, place) > (?, ?) AND (first_step, place) < (?, ?) ORDER BY first_step, place LIMIT ?
"""
_BY_DATA = "SELECT first_step, place FROM documents WHERE data = ? AND data != ''"
# They would slow down every batch, and only a correction needs them.
_INDEXES_FOR_SLOTS = """
CREATE INDEX IF NOT EXISTS by_data ON documents (data);
CREATE INDEX IF NOT EXISTS by_place ON documents (first_step, place);
"""

Place = tuple[int, float, int | None]


class Slot(Struct, frozen=True):
    """Where a record with a new name belongs in a batch."""

    place: Place
    is_taken: bool  # Exactly one row stood there, so that is the same record under its old name.


Slots = dict[int | None, Slot]  # By line.


class Document(Struct, frozen=True, array_like=True):
    """One document of a batch, as it was last delivered within that batch."""

    run_id: str  # The run whose source and options make it.
    job_id: str
    delivery: Mark
    source_line: int | None = None  # Where the batch first had its record.

    @property
    def receipt(self) -> CommitReceipt:
        return msgspec.structs.replace(self.delivery.receipt, job_id=self.job_id)


_decode = msgspec.msgpack.Decoder(Document).decode


class BatchIndex:
    def __init__(self) -> None:
        self._database = open_spill(self)
        self._database.executescript(_SCHEMA)
        self._has_failures = False

    def add(self, runs: Sequence[RunHistory], input_name: str, slots: Slots) -> None:
        """Apply one step. What it made of a record, document or failure, replaces an earlier failure."""
        step = runs[0].checkpoint.started_us
        for run in runs:
            for outcome in run.documents():
                assert outcome.delivery is not None
                line, target = outcome.source_line, str(outcome.delivery.receipt.target)
                # A program's own manifests may give any line, in any order.
                place: Place = (step, (run.recipe and line) or outcome.offset, line)
                if line in slots and not self.has_record(target, input_name, line):
                    place = self._vacate(slots[line], step)
                elif not run.takes_submissions:
                    place = self._take_failure(target, input_name, line, step) or place
                self._put(Document(run.run_id, outcome.job_id, outcome.delivery), step, place)
            for mark in run.repairs():
                self._put(Document(run.run_id, mark.receipt.job_id, mark), step, (step, mark.offset, None))
        for run in runs:
            # A retry leaves out what an amendment has mended, but that record still has its place here.
            for letter in chain(run.first_failures(), run.failures() if run.last_retry else ()):
                slot = slots.get(letter.source_line) if letter.target else None
                self._add_failure(letter, input_name, step, slot, is_submitted=run.takes_submissions)

    def slots(self, runs: Sequence[RunHistory]) -> Slots:
        """For the records of a run with `--only` whose neighbouring rows are in this batch."""
        noted = [each for run in runs if run.recipe for each in run.recipe.neighbours]
        if noted:
            self._database.executescript(_INDEXES_FOR_SLOTS)
        return {each.line: slot for each in noted if (slot := self._slot(each))}

    def add_latest(self, marks: Iterable[Mark]) -> None:
        """Apply deliveries that the runs' own details may no longer show."""
        query = "SELECT document FROM documents WHERE target = ?"
        for mark in marks:
            known = self._database.execute(query, (str(mark.receipt.target),)).fetchone()
            if not known or _decode(known[0]).delivery.receipt.sha256 != mark.receipt.sha256:
                step = mark.run_started_us
                document = Document(mark.run_id, mark.receipt.job_id, mark)
                self._put(document, step, (step, mark.offset, mark.source_line))

    def has_record(self, target: str, input_name: str, line: int | None) -> bool:
        query = f"""SELECT 1 FROM documents WHERE target = ?
                    UNION ALL SELECT 1 FROM failures WHERE {_OF_RECORD}"""
        return bool(self._database.execute(query, (target, target, input_name, line)).fetchone())

    def is_open(self, letter: DeadLetter, *, is_submitted: bool) -> bool:
        """Submissions overlap other runs, so only the time tells whether a delivery has mended theirs."""
        query = """SELECT document FROM failures LEFT JOIN documents USING (target)
                   WHERE run_id = ? AND failures.source_offset = ?"""
        for (blob,) in self._database.execute(query, (letter.run_id, letter.source_offset)):
            return not (is_submitted and blob and _decode(blob).receipt.committed_at > letter.occurred_at)
        return False

    def documents(self) -> Iterator[Document]:
        query = "SELECT document, line FROM documents ORDER BY first_step, place, rowid"
        for blob, line in self._database.execute(query):
            yield msgspec.structs.replace(_decode(blob), source_line=line)

    def _put(self, document: Document, step: int, place: Place) -> None:
        mark = document.delivery
        row = (str(mark.receipt.target), *place, step, *mark.position, msgspec.msgpack.encode(document))
        self._database.execute(_PUT_DOCUMENT, (*row, mark.origin.data))

    def _slot(self, row: Neighbours) -> Slot | None:
        before, after = ([*map(self._place_of, side)] for side in (row.before, row.after))
        known = [place for place in (*reversed(before), *after) if place]
        if not known or known != sorted(known):  # Another month's file, or one that was sorted anew.
            return None
        # Rows that failed, or were edited since, stand between the record and the neighbours that are known.
        (low, skipped_before), (high, skipped_after) = _nearest(before), _nearest(after)
        others = skipped_before + skipped_after
        bounds = (*(low or (-math.inf, 0)), *(high or (math.inf, 0)))
        between = self._database.execute(_BETWEEN, (*bounds, others + 2)).fetchall()
        if len(between) == others + 1 and max(skipped_before, skipped_after) < Neighbours.REACH:
            return Slot(between[skipped_before], True)
        if not row.is_picked_by_key:
            return None
        step, place = low or known[0]
        start = place if low else place - others - 2
        end = high[1] if high and high[0] == step else place + others + 2
        return Slot((step, start + (end - start) * (skipped_before + 1) / (others + 2), row.line), False)

    def _place_of(self, digest: str) -> tuple[int, float] | None:
        place: tuple[int, float] | None = self._database.execute(_BY_DATA, (digest,)).fetchone()
        return place

    def _vacate(self, slot: Slot, step: int) -> Place:
        for table in ("documents", "failures") if slot.is_taken else ():
            statement = f"DELETE FROM {table} WHERE first_step = ? AND place = ? AND step != ?"
            self._database.execute(statement, (*slot.place[:2], step))
        return slot.place

    def _add_failure(
        self, letter: DeadLetter, input_name: str, step: int, slot: Slot | None, *, is_submitted: bool
    ) -> None:
        line, target = letter.source_line, str(letter.target) if letter.target else None
        place: Place = (step, line or letter.source_offset, line)
        if slot and not self.has_record(str(target), input_name, line):
            place = self._vacate(slot, step)
        elif not is_submitted:
            place = self._take_failure(target, input_name, line, step) or place
            query = "SELECT 1 FROM documents WHERE target = ? AND step = ?"
            if self._database.execute(query, (target, step)).fetchone():
                target = None  # The name belongs to another record.
        row = (letter.run_id, letter.source_offset, target, input_name, step, *place)
        self._database.execute("INSERT OR IGNORE INTO failures VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
        self._has_failures = True

    def _take_failure(self, target: str | None, input_name: str, line: int | None, step: int) -> Place | None:
        """Forget that this record failed in an earlier step, and return the place that it had there."""
        if not self._has_failures:
            return None
        where, values = f"FROM failures WHERE {_OF_RECORD} AND step != ?", (target, input_name, line, step)
        place: Place | None = self._database.execute(
            f"SELECT first_step, place, line {where}", values
        ).fetchone()
        if place:
            self._database.execute(f"DELETE {where}", values)
        return place


def _nearest(places: list[tuple[int, float] | None]) -> tuple[tuple[int, float] | None, int]:
    """The first that is known, and how many come before it."""
    return next(((place, skipped) for skipped, place in enumerate(places) if place), (None, len(places)))

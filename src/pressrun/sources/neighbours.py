"""Notes which rows surround those that `--only` takes, so that a new name can find its place in a batch."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress

from pressrun.model.errors import RenderManifestError
from pressrun.model.manifests import UnreadableRecord
from pressrun.model.origins import Neighbours, short_data_digest
from pressrun.model.patterns import look_up
from pressrun.model.records import encode_record
from pressrun.sources.columns import fields_for_options
from pressrun.sources.manifests import ManifestMaker
from pressrun.sources.records import Record

_MOST_RECORDS = 200  # More are no correction.


class NeighbourNotes:
    """`unfiltered` makes a manifest of every record. `found` is whole once the source has been read."""

    def __init__(self, unfiltered: ManifestMaker, only: Iterable[str]) -> None:
        self.found: list[Neighbours] = []
        self._unfiltered = unfiltered
        self._fields = [field for field in only if not field.endswith("!")]
        self._recent: deque[Record | UnreadableRecord] = deque(maxlen=Neighbours.REACH + 1)
        self._waiting: list[Neighbours] = []

    def watching(self, records: Iterable[Record | UnreadableRecord]) -> Iterator[Record | UnreadableRecord]:
        self.found.clear()
        self._recent.clear()
        self._waiting.clear()
        for record in records:
            self._recent.append(record)
            if self._waiting:
                for each in self._waiting:
                    each.after.append(self._digest(record))
                    each.is_picked_by_key &= self._all_differ()
                self._waiting = [each for each in self._waiting if len(each.after) < Neighbours.REACH]
            yield record

    def take(self) -> None:
        """The last record is one that `--only` takes."""
        if len(self.found) < _MOST_RECORDS and isinstance(taken := self._recent[-1], Record):
            before = [*map(self._digest, reversed(self._recent))][1:]
            self.found.append(Neighbours(taken.source_line, before, [], self._all_differ()))
            self._waiting.append(self.found[-1])

    def _all_differ(self) -> bool:
        rows = [fields_for_options(each) for each in self._recent if isinstance(each, Record)]
        with suppress(RenderManifestError):
            return len({repr([look_up(row, field) for field in self._fields]) for row in rows}) == len(rows)
        return False

    def _digest(self, record: Record | UnreadableRecord) -> str:
        try:
            manifest = self._unfiltered.make(record) if isinstance(record, Record) else None
            return short_data_digest(encode_record(manifest.data)[1]) if manifest else ""
        except RenderManifestError:
            return ""

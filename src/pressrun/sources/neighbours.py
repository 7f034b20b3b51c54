"""Notes which rows surround those that `--only` takes, so that a new name can find its place in a batch."""

from collections import deque
from collections.abc import Iterable, Iterator

from pressrun.model.errors import RenderManifestError
from pressrun.model.manifests import UnreadableRecord
from pressrun.model.origins import Neighbours, short_data_digest
from pressrun.model.records import encode_record
from pressrun.sources.manifests import ManifestMaker
from pressrun.sources.records import Record

_MOST_RECORDS = 200  # More are no correction.


class NeighbourNotes:
    """`unfiltered` makes a manifest of every record. `found` is whole once the source has been read."""

    def __init__(self, unfiltered: ManifestMaker) -> None:
        self.found: list[Neighbours] = []
        self._unfiltered = unfiltered
        self._recent: deque[Record | UnreadableRecord] = deque(maxlen=Neighbours.REACH + 1)
        self._waiting: list[Neighbours] = []

    def watching(self, records: Iterable[Record | UnreadableRecord]) -> Iterator[Record | UnreadableRecord]:
        self.found.clear()
        self._recent.clear()
        self._waiting.clear()
        for record in records:
            if self._waiting:
                for each in self._waiting:
                    each.after.append(self._digest(record))
                self._waiting = [each for each in self._waiting if len(each.after) < Neighbours.REACH]
            self._recent.append(record)
            yield record

    def take(self) -> None:
        """The last record is one that `--only` takes."""
        taken, *before = reversed(self._recent)
        if len(self.found) < _MOST_RECORDS and isinstance(taken, Record):
            self.found.append(Neighbours(taken.source_line, [*map(self._digest, before)], []))
            self._waiting.append(self.found[-1])

    def _digest(self, record: Record | UnreadableRecord) -> str:
        try:
            manifest = self._unfiltered.make(record) if isinstance(record, Record) else None
            return short_data_digest(encode_record(manifest.data)[1]) if manifest else ""
        except RenderManifestError:
            return ""

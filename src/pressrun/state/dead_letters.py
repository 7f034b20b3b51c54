"""Jobs that were not delivered."""

from collections.abc import Iterator, Sequence

from pressrun.model.outcomes import DeadLetter
from pressrun.state.database import pack
from pressrun.state.sqlite import DatabaseStore

_PAGE = """
SELECT letter FROM dead_letters WHERE run_id = ? AND source_offset > ? ORDER BY source_offset LIMIT 32
"""


class FilesystemDeadLetterStore(DatabaseStore):
    def save(self, letters: Sequence[DeadLetter]) -> None:
        rows = [(letter.run_id, letter.source_offset, pack(letter)) for letter in letters]
        self._database.write(("INSERT INTO dead_letters VALUES (?, ?, ?) ON CONFLICT DO NOTHING", rows))

    def letters(self, run_id: str) -> Iterator[DeadLetter]:
        after_offset = 0
        while page := self._database.read(_PAGE, (run_id, after_offset)):
            for (blob,) in page:
                letter = self._database.unpack(blob, DeadLetter)
                after_offset = letter.source_offset
                yield letter

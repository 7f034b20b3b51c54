"""How far each run's events have reached the webhook, and those that it rejected."""

from collections.abc import Iterator
from contextlib import AbstractContextManager

from pressrun.state.sqlite import DatabaseStore

_EVENTS_IN_LATER_INTERVALS = """
SELECT COALESCE(SUM(events), 0) FROM intervals WHERE run_id = ? AND first_offset > ?
"""


class RelayStore(DatabaseStore):
    def lock(self, run_id: str) -> AbstractContextManager[None]:
        return self._database.lock(f"the relay of run {run_id}", 0)

    def begin(self, run_id: str) -> int:
        """Note that a relay wants this run's events, and return its cursor."""
        query = "SELECT relayed_offset, is_relayed FROM runs WHERE run_id = ?"
        [(offset, is_relayed)] = self._database.read(query, (run_id,))
        if not is_relayed:
            self._database.write(("UPDATE runs SET is_relayed = TRUE WHERE run_id = ?", [(run_id,)]))
        return int(offset)

    def begun(self) -> set[str]:
        return {run_id for (run_id,) in self._database.read("SELECT run_id FROM runs WHERE is_relayed")}

    def cursors(self) -> dict[str, int]:
        """For each run that has outcomes past its cursor, that cursor. Oldest first."""
        query = (
            "SELECT run_id, relayed_offset FROM runs WHERE relayed_offset < saved_offset ORDER BY started_us"
        )
        return {row[0]: row[1] for row in self._database.read(query)}

    def advance(self, run_id: str, offset: int, rejected_body: bytes | None = None) -> None:
        rejected = [] if rejected_body is None else [(run_id, offset, rejected_body)]
        move = "UPDATE runs SET relayed_offset = ? WHERE run_id = ? AND relayed_offset < ?"
        self._database.write(
            ("INSERT INTO rejected_events VALUES (?, ?, ?) ON CONFLICT DO NOTHING", rejected),
            (move, [(offset, run_id, offset)]),
        )

    def rejected(self) -> Iterator[bytes]:
        query = """SELECT run_id, source_offset, body FROM rejected_events
                   WHERE (run_id, source_offset) > (?, ?) ORDER BY run_id, source_offset LIMIT 100"""
        after = ("", 0)
        while page := self._database.read(query, after):
            yield from (body for _, _, body in page)
            after = (page[-1][0], page[-1][1])

    def forget_rejected(self, run_id: str, offset: int) -> None:
        statement = "DELETE FROM rejected_events WHERE run_id = ? AND source_offset = ?"
        self._database.write((statement, [(run_id, offset)]))

    def count_rejected(self) -> dict[str, int]:
        rows = self._database.read("SELECT run_id, COUNT(*) FROM rejected_events GROUP BY run_id")
        return {row[0]: row[1] for row in rows}

    def count_events_in_intervals_after(self, run_id: str, offset: int) -> int:
        return int(self._database.read(_EVENTS_IN_LATER_INTERVALS, (run_id, offset))[0][0])

"""The events that a relay has yet to deliver: those of a state, or those in an outbox folder."""

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Protocol, Self

import msgspec
from msgspec import Struct

from pressrun.channels.outbox import FilesystemOutboxEmitter, file_name
from pressrun.model.errors import RunLockedError
from pressrun.model.events import events_of
from pressrun.state.checkpoints import FilesystemCheckpointStore
from pressrun.state.database import Database
from pressrun.state.relay_cursors import RelayStore

_CURSOR_SAVE_S = 0.2


class Pending(Struct, frozen=True):
    event_id: str
    run_id: str
    source_offset: int
    body: bytes = b""

    @classmethod
    def of(cls, body: bytes) -> Self:
        return msgspec.structs.replace(msgspec.json.decode(body, type=cls), body=body)


class Backlog(Protocol):
    is_shared: bool  # The last pass left out a run that another relay was at.

    def queues(self) -> Generator[Iterator[Pending], None, None]:
        """One for each run, in order, without the events that are set aside."""

    def passed(self, event: Pending, *, accepted: bool) -> None:
        """Called in a queue's order. An event that was not accepted is set aside."""

    def set_aside(self) -> Iterator[Pending]: ...

    def accepted_after_all(self, event: Pending) -> None: ...

    def flush(self) -> None:
        """Make durable what has passed. After a crash, what was not is delivered again."""

    def count(self) -> int: ...


class StateBacklog:
    def __init__(self, database: Database, takes: Callable[[str], bool] = lambda run_id: True) -> None:
        self.is_shared = False
        self._takes = takes
        self._checkpoints = FilesystemCheckpointStore(database)
        self._store = RelayStore(database)
        self._unsaved: dict[str, int] = {}
        self._saved_at = monotonic()
        self._turn = threading.RLock()

    def queues(self) -> Generator[Iterator[Pending], None, None]:
        """It leaves out a run that another relay is at, which keeps that run's events in order."""
        self.is_shared = False
        for run_id in filter(self._takes, self._store.cursors()):
            try:
                with self._store.lock(run_id):
                    try:
                        yield self._queue(run_id, self._store.begin(run_id))
                    finally:
                        self.flush()
            except RunLockedError:
                self.is_shared = True

    def passed(self, event: Pending, *, accepted: bool) -> None:
        with self._turn:
            if not accepted:
                self._store.advance(event.run_id, event.source_offset, event.body)
            self._unsaved[event.run_id] = event.source_offset
            if monotonic() - self._saved_at > _CURSOR_SAVE_S:
                self.flush()

    def set_aside(self) -> Iterator[Pending]:
        return (event for event in map(Pending.of, self._store.rejected()) if self._takes(event.run_id))

    def accepted_after_all(self, event: Pending) -> None:
        self._store.forget_rejected(event.run_id, event.source_offset)

    def flush(self) -> None:
        with self._turn:
            while self._unsaved:
                self._store.advance(*self._unsaved.popitem())
            self._saved_at = monotonic()

    def count(self) -> int:
        rejected = (count for run_id, count in self._store.count_rejected().items() if self._takes(run_id))
        return sum(rejected) + sum(self.count_by_run().values())

    def count_by_run(self) -> dict[str, int]:
        counts = {}
        for run_id, offset in self._store.cursors().items():
            if not self._takes(run_id):
                continue
            saved = self._checkpoints.load(run_id)
            assert saved is not None
            first = next(self._checkpoints.outcomes(run_id, offset))
            later = self._store.count_events_in_intervals_after(run_id, first[-1].offset)
            counts[run_id] = sum(map(saved.checkpoint.reports, first)) + later
        return counts

    def _queue(self, run_id: str, offset: int) -> Iterator[Pending]:
        saved = self._checkpoints.load(run_id)
        assert saved is not None
        # A living run writes its marks before its events go out. A dead one's are as good as written.
        is_applying = saved.applied_offset < saved.checkpoint.offset and self._checkpoints.is_running(run_id)
        limit = saved.applied_offset if is_applying else saved.checkpoint.offset
        is_quiet = True
        for outcomes in self._checkpoints.outcomes(run_id, offset):
            if outcomes[-1].offset > limit:
                break
            for event in events_of(saved.checkpoint, outcomes):
                is_quiet = False
                yield Pending(event.event_id, run_id, event.source_offset, event.to_json())
        if is_quiet and offset < limit:  # Only skips, which need not be read again.
            self._store.advance(run_id, limit)


class OutboxBacklog:
    """A file is deleted once its event is accepted."""

    is_shared = False

    def __init__(self, directory: str) -> None:
        self._outbox = FilesystemOutboxEmitter(directory)
        self._folder = Path(self._outbox.address)
        self._set_aside: dict[str, None] = {}

    def queues(self) -> Generator[Iterator[Pending], None, None]:
        runs: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
        names = (name for name in os.listdir(self._folder) if name not in self._set_aside)
        for event in self._read(names):
            runs[event.run_id].append((event.source_offset, file_name(event.event_id)))
        return (self._read(name for _, name in sorted(runs[run_id])) for run_id in sorted(runs))

    def passed(self, event: Pending, *, accepted: bool) -> None:
        if accepted:
            self.accepted_after_all(event)
        else:
            self._set_aside[file_name(event.event_id)] = None

    def set_aside(self) -> Iterator[Pending]:
        return self._read(iter(list(self._set_aside)))

    def accepted_after_all(self, event: Pending) -> None:
        self._set_aside.pop(file_name(event.event_id), None)
        (self._folder / file_name(event.event_id)).unlink(missing_ok=True)

    def flush(self) -> None:
        """A deletion that a power cut undoes only repeats a delivery."""

    def count(self) -> int:
        return self._outbox.count()

    def _read(self, names: Iterator[str]) -> Iterator[Pending]:
        for name in names:
            # Another relay has taken it, or it is no event. The latter stays, and is counted.
            with suppress(FileNotFoundError, IsADirectoryError, msgspec.DecodeError):
                event = Pending.of((self._folder / name).read_bytes()) if name.endswith(".json") else None
                if event and name == file_name(event.event_id):
                    yield event

"""Stores in memory. They are not durable, so a run on them needs `crash_safe=False`."""

import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from pressrun.model.checkpoints import Checkpoint, SavedRun
from pressrun.model.errors import RunLockedError
from pressrun.model.events import JobTerminalEvent
from pressrun.model.outcomes import DeadLetter, Mark, Outcome


class InMemoryCheckpointStore:
    durable = False

    def __init__(self) -> None:
        self._runs: dict[str, SavedRun] = {}
        self._outcomes: dict[str, list[Outcome]] = {}
        self._locks: dict[str, threading.Lock] = {}

    @contextmanager
    def lock(self, run_id: str, *, patient: bool = True) -> Iterator[None]:
        lock = self._locks.setdefault(run_id, threading.Lock())
        if not lock.acquire(timeout=0.05 if patient else 0):
            raise RunLockedError(f"run {run_id} is locked by another writer")
        try:
            yield
        finally:
            lock.release()

    def begin(self, checkpoint: Checkpoint) -> SavedRun:
        later = [run.checkpoint.started_us + 1 for run in list(self._runs.values())]
        saved = SavedRun(replace(checkpoint, started_us=max([checkpoint.started_us, *later])))
        self._runs[checkpoint.run_id] = saved
        self._outcomes[checkpoint.run_id] = []
        return saved

    def load(self, run_id: str) -> SavedRun | None:
        return self._runs.get(run_id)

    def save(self, checkpoint: Checkpoint, outcomes: Sequence[Outcome]) -> None:
        run_id = checkpoint.run_id
        self._outcomes[run_id][outcomes[0].offset - 1 :] = outcomes
        self._runs[run_id] = replace(self._runs[run_id], checkpoint=checkpoint)

    def outcomes(self, run_id: str, after_offset: int = 0) -> Iterator[list[Outcome]]:
        if outcomes := self._outcomes.get(run_id, [])[after_offset:]:
            yield outcomes

    def acknowledge(self, run_id: str, applied_offset: int, emitted_offset: int) -> None:
        self._runs[run_id] = SavedRun(self._runs[run_id].checkpoint, applied_offset, emitted_offset)

    def unsettled_runs(self) -> list[str]:
        return [
            run_id
            for run_id, run in list(self._runs.items())
            if run.applied_offset < run.checkpoint.offset
            or (run.checkpoint.events_owed_to is not None and run.emitted_offset < run.checkpoint.offset)
        ]


class InMemoryIdempotencyStore:
    durable = False

    def __init__(self) -> None:
        self._marks: dict[str, Mark] = {}

    def load(self, names: Collection[str]) -> dict[str, Mark]:
        return {name: self._marks[name] for name in names if name in self._marks}

    def save(self, marks: Mapping[str, Mark]) -> None:
        for name, mark in marks.items():
            held = self._marks.get(name, mark)
            if (mark.run_started_us, mark.offset) >= (held.run_started_us, held.offset):
                self._marks[name] = mark


class InMemoryDeadLetterStore:
    durable = False

    def __init__(self) -> None:
        self._letters: dict[str, dict[int, DeadLetter]] = {}

    def save(self, letters: Sequence[DeadLetter]) -> None:
        for letter in letters:
            self._letters.setdefault(letter.run_id, {}).setdefault(letter.source_offset, letter)

    def letters(self, run_id: str) -> Iterator[DeadLetter]:
        return (letter for _, letter in sorted(self._letters.get(run_id, {}).items()))


class InMemoryOutbox:
    """Stands in for a durable emitter, and so declares itself one. `events` is by `event_id`."""

    durable = True

    def __init__(self) -> None:
        self.events: dict[str, JobTerminalEvent] = {}

    def emit(self, event: JobTerminalEvent) -> None:
        self.events.setdefault(event.event_id, event)

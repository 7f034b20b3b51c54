"""Saves a checkpoint with its outcomes, then applies them: marks, dead letters, events.

The save is the one moment at which outcomes become fact. All that follows can be done again from the
checkpoint store, and `settle` does so after a crash.
"""

import inspect
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from pressrun.model.capabilities import Capabilities
from pressrun.model.checkpoints import InputDigest, SavedRun
from pressrun.model.events import JobTerminalEvent, events_of
from pressrun.model.outcomes import Outcome
from pressrun.model.probes import Step
from pressrun.stream.collaborators import Collaborators

log = logging.getLogger("pressrun")


class Barrier:
    """Writes one run's progress. The caller holds the run's lock."""

    def __init__(self, parts: Collaborators, saved: SavedRun) -> None:
        self.checkpoint = saved.checkpoint
        self.saves = 0
        self._parts = parts
        self._run_id = saved.checkpoint.run_id
        self._applied = self._acknowledged = saved.applied_offset
        self._emitted = saved.emitted_offset
        self._emitter_is_down = False

    def save(self, outcomes: Sequence[Outcome], consumed: InputDigest) -> None:
        """Save a checkpoint with these outcomes, and apply them. An interrupted call can be repeated."""
        before = self.checkpoint
        fresh = [outcome for outcome in outcomes if outcome.offset > before.offset]
        if fresh:
            totals = Counter(before.totals)
            totals.update(outcome.status.value for outcome in fresh)
            totals.update(outcome.remark.value for outcome in fresh if outcome.remark)
            checkpoint = msgspec.structs.replace(
                before, offset=fresh[-1].offset, consumed=consumed, totals=dict(totals)
            )
            if self._parts.before_save:
                self._parts.before_save(self._run_id, fresh)
            self._parts.checkpoints.save(checkpoint, fresh)
            self.checkpoint = checkpoint
            self.saves += 1
            self._parts.observe(Step.CHECKPOINT_SAVED, self._run_id, checkpoint.offset)
        self._catch_up(fresh)

    def _catch_up(self, in_hand: Sequence[Outcome] = ()) -> None:
        for outcomes in self._past(self._applied, in_hand):
            self._apply(outcomes)
        if self._parts.durable_emitter is not None:
            # Only what this process has just saved is known not to have reached the emitter.
            is_replay = self._emitter_is_down or not in_hand or in_hand[0].offset != self._emitted + 1
            for outcomes in self._past(self._emitted, in_hand):
                if not self._emit(outcomes, is_replay):
                    break

    def settle(self) -> None:
        """Write the marks, dead letters and events of saved outcomes that still lack them."""
        if self._applied < self.checkpoint.offset or not self._emitter_is_down:
            self._catch_up()
        if self._acknowledged < self._applied:
            self._acknowledge(self._applied, self._emitted)

    def events_pending(self) -> int:
        if self.checkpoint.events_owed_to is None:
            return 0
        return sum(1 for outcomes in self._past(self._emitted) for _ in self._events(outcomes))

    def _acknowledge(self, applied: int, emitted: int) -> None:
        self._parts.checkpoints.acknowledge(self._run_id, applied, emitted)
        self._acknowledged = applied

    def _past(self, offset: int, in_hand: Sequence[Outcome] = ()) -> Iterable[Sequence[Outcome]]:
        if offset >= self.checkpoint.offset:
            return ()
        if in_hand and in_hand[0].offset == offset + 1:
            return (in_hand,)
        return self._parts.checkpoints.outcomes(self._run_id, offset)

    def _apply(self, outcomes: Sequence[Outcome]) -> None:
        parts = self._parts
        marks = {name: outcome.mark for outcome in outcomes if outcome.mark for name in outcome.mark_names}
        if marks:
            parts.idempotency.save(marks)
        if letters := [outcome.dead_letter for outcome in outcomes if outcome.dead_letter]:
            parts.dead_letters.save(letters)
        parts.observe(Step.MARKS_WRITTEN, self._run_id, outcomes[-1].offset)
        # Acknowledged before the callbacks hear of it, which makes them at most once. Skips alone have
        # nothing to apply, so a later acknowledgement will do for them.
        if marks or letters or any(map(self.checkpoint.reports, outcomes)):
            self._acknowledge(outcomes[-1].offset, self._emitted)
        self._applied = outcomes[-1].offset
        if parts.callbacks:
            self._call_back(outcomes)
        if parts.durable_emitter is None:
            parts.observe(Step.EVENTS_EMITTED, self._run_id, self._applied)

    def _call_back(self, outcomes: Sequence[Outcome]) -> None:
        for event in self._events(outcomes):
            for callback in self._parts.callbacks:
                try:
                    if inspect.iscoroutine(result := callback(event)):
                        result.close()
                        raise TypeError("it is async, and nothing here can await it")
                except Exception:
                    log.exception("the event callback failed for %s", event.event_id)

    def _emit(self, outcomes: Sequence[Outcome], is_replay: bool) -> bool:
        emitter = self._parts.durable_emitter
        assert emitter is not None
        extras, reached = Capabilities(emitter), self._emitted
        events: Iterable[JobTerminalEvent] = self._events(outcomes)
        try:
            if is_replay:
                events = (event for event in events if not extras.has_event(event.event_id))
            if emit_batch := extras.emit_batch:
                emit_batch(list(events))
            else:
                for event in events:
                    emitter.emit(event)
                    reached = event.source_offset
            reached = outcomes[-1].offset
            self._emitter_is_down = False
        except Exception as error:
            if not self._emitter_is_down:
                log.warning("events of run %s stay pending, as the emitter failed: %s", self._run_id, error)
            self._emitter_is_down = True
        if reached > self._emitted:
            self._acknowledge(self._applied, reached)
            self._emitted = reached
            self._parts.observe(Step.EVENTS_EMITTED, self._run_id, reached)
        return not self._emitter_is_down

    def _events(self, outcomes: Sequence[Outcome]) -> Iterator[JobTerminalEvent]:
        return events_of(self.checkpoint, outcomes)

"""A batch: what one command made or skipped, over its shards, resumes and retries, as since amended.

A repair amends a batch, and so does a later run with `--only` whose records are in it, or lie among its
rows. Each document keeps the place that its record first had. `press.batch_choice` finds a state's
batches.
"""

import heapq
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain

from pressrun.model.outcomes import DeadLetter
from pressrun.press.batch_index import BatchIndex, Document, Slots
from pressrun.press.history import RunHistory
from pressrun.press.run_groups import RunGroup
from pressrun.sources.spill import spilling
from pressrun.state.stores import State

_NEED_FOR_ROOM = "listing a batch"


class Batch:
    """It reads the state without a lock, so it works during a run. The state must stay open."""

    def __init__(self, state: State, group: RunGroup) -> None:
        self.state = state
        self.groups = [group]  # The command that made it, then those that amended it.
        self.run_id = group.runs[-1].run_id
        self.destination = group.destination
        self.recipe_of = lru_cache(maxsize=256)(state.recipes.load)
        self._histories: dict[str, RunHistory] = {}
        self._index: BatchIndex | None = None
        self._indexed_groups = 0

    @property
    def name(self) -> str:
        """What it covers, to be read in a sentence."""
        first, amendments = self.groups[0], len(self.groups) - 1
        notes = [first.shard_note] if first.shard_note else []
        notes += [f"only {', '.join(first.only)}"] if first.only else []
        notes += [f"amended by {amendments:,} later run{'s' * (amendments > 1)}"] if amendments else []
        return f"run {self.run_id}" + (f" ({'; '.join(notes)})" if notes else "")

    @property
    def runs(self) -> list[RunHistory]:
        return [history for group in self.groups for history in self._histories_of(group)]

    def documents(self) -> Iterator[Document]:
        """One for each name, in source order."""
        with spilling(_NEED_FOR_ROOM):
            yield from self._indexed().documents()

    def failures(self) -> Iterator[DeadLetter]:
        """Those that no retry or amendment has mended. Each command's are in source order."""
        for group in self.groups:
            of_shards = map(self.failures_of, self._histories_of(group))
            yield from heapq.merge(*of_shards, key=lambda letter: letter.source_line or 0)

    def failures_of(self, run: RunHistory) -> Iterator[DeadLetter]:
        if len(self.groups) == 1 and not run.takes_submissions:
            return run.failures()
        submitted = run.takes_submissions
        return (its for its in run.failures() if self._indexed().is_open(its, is_submitted=submitted))

    @cached_property
    def unfinished(self) -> list[str]:
        """Why it is not whole, in sentences. Empty if it is. Failures do not make it unfinished."""
        # An amendment that was typed again has done all that the first attempt would have.
        amendments = {repr(group.only): group for group in self.groups[1:]}
        # An amendment needs no more shards than hold its records.
        reasons = list(self.groups[0].absent_shards())
        for group in (self.groups[0], *amendments.values()):
            reasons += group.unfinished(self.state)
            reasons += [
                f"Retry {run.unfinished_retry} has not ended. If it has stopped: pressrun retry"
                for run in self._histories_of(group)
                if run.unfinished_retry and next(self.failures_of(run), None)
            ]
        return reasons

    def holds(self, group: RunGroup) -> bool:
        """Whether all that a later run with `--only` selected lies within this batch."""
        first = self.groups[0]
        if not group.may_lie_within(first):
            return False
        if group.has_input_of(first) and (first.is_partial or any(run.pruned_offset for run in first.runs)):
            return True  # The state does not know all of this batch's records.
        index, input_name, runs = self._indexed(), self._input_name(group), self._histories_of(group)
        slots = self._slots(group, index)
        return all(
            line in slots or index.has_record(target, input_name, line)
            for run in runs
            for target, line in _named_records(run)
        )

    def drop_index(self) -> None:
        """Free its temporary database, which is built again if it is needed."""
        self._index, self._indexed_groups = None, 0

    def _histories_of(self, group: RunGroup) -> list[RunHistory]:
        for run in group.runs:
            if run.run_id not in self._histories:
                self._histories[run.run_id] = RunHistory(self.state, run.run_id)
        return [self._histories[run.run_id] for run in group.runs]

    def _slots(self, group: RunGroup, index: BatchIndex) -> Slots:
        is_correction = group is not self.groups[0] and group.repeats_command_of(self.groups[0])
        return index.slots(self._histories_of(group)) if is_correction else {}

    def _input_name(self, group: RunGroup) -> str:
        return (self.groups[0] if group.has_input_of(self.groups[0]) else group).input_name

    def _indexed(self) -> BatchIndex:
        with spilling(_NEED_FOR_ROOM):
            self._index = self._index or BatchIndex()
            for group in self.groups[self._indexed_groups :]:
                slots = self._slots(group, self._index)
                self._index.add(self._histories_of(group), self._input_name(group), slots)
                self._indexed_groups += 1
        return self._index


class WholeDestination(Batch):
    """The latest document under each name in a destination, whichever run delivered it, pruned or not."""

    def __init__(self, state: State, groups: Sequence[RunGroup], latest: Batch) -> None:
        super().__init__(state, latest.groups[0])
        self.groups = list(groups)
        self.latest = latest
        self.unfinished = latest.unfinished

    @property
    def name(self) -> str:
        return f"all of {self.destination.removeprefix('file://') or 'the state'}"

    def documents(self) -> Iterator[Document]:
        marks = self.state.idempotency.latest_deliveries()
        with spilling(_NEED_FOR_ROOM):
            self._indexed().add_latest(
                mark for mark in marks if str(mark.receipt.target).startswith(self.destination)
            )
        yield from super().documents()


def _named_records(run: RunHistory) -> Iterator[tuple[str, int | None]]:
    """Unreadable records are left out: every run reports them, whatever its `--only`."""
    return chain(
        ((str(made.delivery.receipt.target), made.source_line) for made in run.documents() if made.delivery),
        ((str(letter.target), letter.source_line) for letter in run.failures() if letter.target),
    )

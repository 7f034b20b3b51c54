"""What the state holds about one run, with its retries and repairs."""

import heapq
import logging
from collections.abc import Iterator
from functools import cached_property
from itertools import chain

from pressrun.model.commits import CommitReceipt
from pressrun.model.errors import ConfigurationError
from pressrun.model.events import JobTerminalEvent, events_of
from pressrun.model.outcomes import DeadLetter, JobTerminalStatus, Outcome, Remark
from pressrun.model.targets import OutputObjectKey
from pressrun.options.values import setting
from pressrun.state.stores import State, StateAddress

log = logging.getLogger("pressrun")


class RunHistory:
    """By default that of the latest run, in the usual state. It takes no lock, so it works during a run."""

    def __init__(self, state: str | None = None, run_id: str | None = None, *, quiet: bool = False) -> None:
        self.state = StateAddress(state or setting("state"))
        with self._open() as opened:
            run_ids = opened.checkpoints.run_ids()
            wanted = run_id or next(reversed(run_ids), "")
            recipe = opened.recipes.load(wanted)
            self.run_id = recipe.parent_id if recipe and recipe.parent_id else wanted
            saved = opened.checkpoints.load(self.run_id)
            if saved is None:
                near = ", ".join([other for other in run_ids if run_id and other.startswith(run_id)][-10:])
                advice = f". It has {near}" if near else ""
                raise ConfigurationError(f"the state in {self.state} has no run {run_id or 'yet'}{advice}")
            pruned = 0 if quiet else opened.checkpoints.pruned_offset(self.run_id)
            if 0 < pruned == saved.checkpoint.offset:
                raise ConfigurationError(f"the details of run {self.run_id} have been pruned")
            if pruned:
                log.warning(
                    "the first %d records of run %s have been pruned, and are left out", pruned, self.run_id
                )
            self.checkpoint = saved.checkpoint
            self.recipe = opened.recipes.load(self.run_id)
            if self.recipe and self.recipe.options["shard"] and not run_id:
                log.warning(
                    "run %s is only slice %s. Name each of the others with --run-id: "
                    "pressrun status lists them.",
                    self.run_id,
                    self.recipe.options["shard"],
                )
            self.children = opened.recipes.children(self.run_id)
            self._retries = [child for child, its in self.children.items() if its.purpose == "retry"]
            # Each retry takes all that the one before left, so the last to finish holds what still fails.
            self.last_retry = next(filter(opened.recipes.is_finished, reversed(self._retries)), None)

    def failures(self) -> Iterator[DeadLetter]:
        """Those that no retry has mended, in source order."""
        if self.last_retry is None:
            return self._letters(self.run_id)
        covered = self.children[self.last_retry].parent_offset
        newer = (letter for letter in self._letters(self.run_id) if letter.source_offset > covered)
        return chain(self._letters(self.last_retry), newer)

    def outcomes(self, run_id: str | None = None) -> Iterator[Outcome]:
        with self._open() as opened:
            for outcomes in opened.checkpoints.outcomes(run_id or self.run_id):
                yield from outcomes

    def documents(self) -> Iterator[Outcome]:
        """The outcomes that stand for a document, in source order: also skips, and those of retries."""
        outcomes = heapq.merge(*map(self.outcomes, [self.run_id, *self._retries]), key=_place)
        last_place = None
        for outcome in outcomes:
            # A retry that was cut short and then begun anew has some of its documents twice.
            if outcome.delivery and outcome.remark is not Remark.DUPLICATE:
                place = (_place(outcome), outcome.delivery.receipt.target)
                if place != last_place:
                    yield outcome
                last_place = place

    def receipts(self) -> Iterator[CommitReceipt]:
        return map(self.receipt_of, self.documents())

    def receipt_of(self, document: Outcome) -> CommitReceipt:
        """One that was skipped as delivered earlier appears as a reuse, and a repaired one as it is now."""
        assert document.delivery is not None
        receipt = document.delivery.receipt
        if document.status is not JobTerminalStatus.COMMITTED:
            receipt = receipt.reused_by(document.job_id)
        return self._repaired.get(receipt.target, receipt)

    def events(self) -> Iterator[JobTerminalEvent]:
        with self._open() as opened:
            for run_id in [self.run_id, *self.children]:
                if saved := opened.checkpoints.load(run_id):
                    yield from events_of(
                        saved.checkpoint, chain.from_iterable(opened.checkpoints.outcomes(run_id))
                    )

    @cached_property
    def _repaired(self) -> dict[OutputObjectKey, CommitReceipt]:
        repairs = [child for child, its in self.children.items() if its.purpose == "repair"]
        return {
            outcome.mark.receipt.target: outcome.mark.receipt
            for outcome in chain.from_iterable(map(self.outcomes, repairs))
            if outcome.mark and outcome.status is JobTerminalStatus.COMMITTED
        }

    def _letters(self, run_id: str) -> Iterator[DeadLetter]:
        with self._open() as opened:
            saved = opened.checkpoints.load(run_id)
            offset = saved.applied_offset if saved else 0
            for letter in opened.dead_letters.letters(run_id):
                offset = max(offset, letter.source_offset)
                yield letter
            # After a kill, the last ones may still be in the checkpoint only.
            for outcomes in opened.checkpoints.outcomes(run_id, offset):
                yield from (outcome.dead_letter for outcome in outcomes if outcome.dead_letter)

    def _open(self) -> State:
        return State(self.state, create=False)


def _place(outcome: Outcome) -> int:
    return outcome.source_line or outcome.offset

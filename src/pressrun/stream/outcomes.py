"""Builds the outcomes of one run."""

import msgspec

from pressrun.model.checkpoints import Checkpoint
from pressrun.model.clock import Clock, utc_now
from pressrun.model.commits import CommitReceipt
from pressrun.model.errors import ErrorCode
from pressrun.model.manifests import UnreadableRecord
from pressrun.model.messages import storable
from pressrun.model.origins import Assets, derived_key, digest_of
from pressrun.model.outcomes import DeadLetter, JobTerminalStatus, Mark, Outcome, Remark
from pressrun.stream.jobs import IdentifiedJob

_MAX_MESSAGE_CHARACTERS = 4000


class OutcomeFactory:
    def __init__(self, run: Checkpoint, clock: Clock) -> None:
        self._run = run
        self._clock = clock

    def committed(
        self, job: IdentifiedJob, receipt: CommitReceipt, assets: Assets, attempts: int, render_us: int = 0
    ) -> Outcome:
        mark = self._mark(job, receipt, assets)
        return self._outcome(
            job, JobTerminalStatus.COMMITTED, mark, job.names, attempts=attempts, render_us=render_us
        )

    def adopted(self, job: IdentifiedJob, mark: Mark) -> Outcome:
        """A new explicit key for a document that is delivered: a reuse that files the key."""
        return self.committed(job, mark.receipt.reused_by(job.request.job_id), mark.assets, attempts=0)

    def skipped(self, job: IdentifiedJob, mark: Mark | None, remark: Remark | None = None) -> Outcome:
        return self._outcome(job, JobTerminalStatus.SKIPPED, mark, remark=remark)

    def confirmed(self, job: IdentifiedJob, mark: Mark) -> Outcome:
        """A skip that makes the delivery this run's own, so that no later job of the run overwrites it."""
        ours = self._mark(job, mark.receipt, mark.assets)
        return self._outcome(job, JobTerminalStatus.SKIPPED, ours, job.names)

    def dead(
        self,
        job: IdentifiedJob,
        code: ErrorCode,
        message: str,
        attempts: int = 0,
        remark: Remark | None = None,
    ) -> Outcome:
        request = job.request
        letter = DeadLetter(
            run_id=self._run.run_id,
            source_offset=request.offset,
            source_line=request.source_line,
            job_id=request.job_id,
            target=request.output,
            error_code=code,
            error_message=storable(message[:_MAX_MESSAGE_CHARACTERS]),
            attempts=attempts,
            occurred_at=utc_now(self._clock),
            text=request.manifest.to_json(),
        )
        outcome = self._outcome(job, JobTerminalStatus.DEAD_LETTERED, attempts=attempts, remark=remark)
        return msgspec.structs.replace(outcome, dead_letter=letter)

    def unreadable(self, offset: int, record: UnreadableRecord) -> Outcome:
        letter = DeadLetter(
            run_id=self._run.run_id,
            source_offset=offset,
            source_line=record.source_line,
            job_id=f"offset-{offset}",
            target=None,
            error_code=ErrorCode.MANIFEST,
            error_message=storable(record.message[:_MAX_MESSAGE_CHARACTERS]),
            attempts=0,
            occurred_at=utc_now(self._clock),
            text=storable(record.text),
        )
        return Outcome(
            offset=offset,
            source_line=record.source_line,
            job_id=letter.job_id,
            idempotency_key=digest_of("unreadable", self._run.run_id, offset),
            status=JobTerminalStatus.DEAD_LETTERED,
            occurred_at=letter.occurred_at,
            dead_letter=letter,
        )

    def _mark(self, job: IdentifiedJob, receipt: CommitReceipt, assets: Assets) -> Mark:
        run, request = self._run, job.request
        return Mark(
            receipt, job.origin, assets, run.run_id, run.started_us, request.offset, request.source_line
        )

    def _outcome(
        self,
        job: IdentifiedJob,
        status: JobTerminalStatus,
        mark: Mark | None = None,
        mark_names: tuple[str, ...] = (),
        *,
        attempts: int = 0,
        render_us: int = 0,
        remark: Remark | None = None,
    ) -> Outcome:
        request = job.request
        origin = job.origin.whole(mark.assets if mark else ())
        return Outcome(
            offset=request.offset,
            source_line=request.source_line,
            job_id=request.job_id,
            idempotency_key=request.idempotency_key or derived_key(origin, request.output),
            status=status,
            occurred_at=utc_now(self._clock),
            attempts=attempts,
            metadata=request.metadata,
            remark=remark,
            mark=mark,
            mark_names=mark_names,
            render_us=render_us,
        )

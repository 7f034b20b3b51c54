"""Renders and commits one window. It touches no state, so many windows may be under way at once."""

import logging
import threading
from contextlib import AbstractContextManager, nullcontext
from hashlib import sha256

import msgspec
from msgspec import Struct

from pressrun.model.checkpoints import Checkpoint
from pressrun.model.clock import utc_now
from pressrun.model.commits import CommitReceipt, CommitRequest, Stamp, StoredObject
from pressrun.model.config import StreamProcessorConfig
from pressrun.model.errors import EngineError, ErrorCode, OutputCommitConflictError, PressrunError
from pressrun.model.outcomes import Outcome, Remark
from pressrun.model.rendering import RenderCrashed, Rendered, RenderFailed, RenderResult, RenderWindow
from pressrun.model.seams import StampingCommitter
from pressrun.stream.admission import Task
from pressrun.stream.collaborators import Collaborators
from pressrun.stream.verdicts import Verdicts

_MAX_WARNINGS = 20

log = logging.getLogger("pressrun")


class WindowReport(Struct):
    """An offset that has no outcome here was cut short by `error`, or by the end of the run."""

    first_offset: int
    outcomes: list[Outcome] = []
    render_batch_calls: int = 0
    render_retries: int = 0
    pdf_bytes: int = 0
    error: BaseException | None = None


class Delivery:
    def __init__(
        self, parts: Collaborators, config: StreamProcessorConfig, run: Checkpoint, verdicts: Verdicts
    ) -> None:
        self.abandoned = threading.Event()
        self._parts = parts
        self._config = config
        self._run = run
        self._verdicts = verdicts
        self._warned: set[str] = set()
        self._stamping = parts.committer if isinstance(parts.committer, StampingCommitter) else None
        self._committer_turn: AbstractContextManager[object] = (
            nullcontext() if getattr(parts.committer, "concurrent", False) else threading.Lock()
        )

    def deliver(self, tasks: list[Task]) -> WindowReport:
        report = WindowReport(tasks[0].job.request.offset)
        try:
            needed = []
            for task in tasks:
                if task.if_in_place and self._stamping and self._is_in_place(task):
                    report.outcomes.append(task.if_in_place)
                else:
                    needed.append(task)
            self._attempt_until_settled(needed, report)
        except BaseException as error:  # Raised again in source order, once all before it is finalised.
            report.error = error
        return report

    def _attempt_until_settled(self, tasks: list[Task], report: WindowReport) -> None:
        policy = self._parts.retry_policy
        one_by_one = False
        for attempt in range(1, policy.max_attempts + 1):
            if not tasks or self.abandoned.is_set():
                return
            if attempt > 1:
                self._parts.clock.sleep(policy.delay_s(attempt - 1))
                report.render_retries += len(tasks)
            results: dict[int, RenderResult] = {}
            for batch in [[task] for task in tasks] if one_by_one else [tasks]:
                report.render_batch_calls += 1
                one_by_one |= not self._render(batch, results)
            if self.abandoned.is_set():
                return
            rendered, again = [], []
            for task in tasks:
                result = results[task.job.request.offset]
                if isinstance(result, Rendered):
                    rendered.append((task, result))
                elif isinstance(result, RenderFailed) or attempt == policy.max_attempts:
                    report.outcomes.append(self._failed(task, result, attempt))
                else:
                    again.append(task)
            self._commit(rendered, attempt, report)
            tasks = again

    def _render(self, tasks: list[Task], results: dict[int, RenderResult]) -> bool:
        """False if the engine itself failed, which does not say which job is to blame."""
        window = RenderWindow([task.job.request for task in tasks], self.abandoned)
        message = "the engine returned no result for this job"
        try:
            answers = {result.offset: result for result in self._parts.engine.render_batch(window)}
        except EngineError:
            raise
        except Exception as error:
            answers, message = {}, f"the engine raised {type(error).__name__}\n{error}"
        offsets = [task.job.request.offset for task in tasks]
        for offset in offsets:
            results[offset] = answers.get(offset) or RenderCrashed(offset, message)
        return all(offset in answers for offset in offsets)

    def _commit(self, rendered: list[tuple[Task, Rendered]], attempt: int, report: WindowReport) -> None:
        if not rendered:
            return
        requests = []
        for task, result in rendered:
            job = task.job
            origin = job.origin.with_assets(result.assets) if job.has_identity else None
            stamp = Stamp(origin, self._run.started_us)
            requests.append(
                CommitRequest(job.request.job_id, job.request.output, result.pdf, task.overwrite, stamp)
            )
            report.pdf_bytes += len(result.pdf)
            for warning in result.warnings:
                if warning not in self._warned and len(self._warned) < _MAX_WARNINGS:
                    self._warned.add(warning)
                    log.warning("template %s: %s", job.request.template, warning)
        with self._committer_turn:
            answers = self._stamping.commit_batch(requests) if self._stamping else self._commit_each(requests)
        for (task, result), answer in zip(rendered, answers, strict=False):
            if not isinstance(answer, Exception):
                receipt = _with_replaced(answer, task)
                report.outcomes.append(self._verdicts.committed(task.job, receipt, result.assets, attempt))
            else:
                report.outcomes.append(self._rejected(task, answer, attempt))

    def _commit_each(self, requests: list[CommitRequest]) -> list[CommitReceipt | Exception]:
        commit = self._parts.committer.commit
        answers: list[CommitReceipt | Exception] = []
        for request in requests:
            digest = sha256(request.data).hexdigest()
            try:
                answers.append(
                    commit(request.job_id, request.target, request.data, digest, overwrite=request.overwrite)
                )
            except Exception as error:
                answers.append(error)
                if not getattr(error, "spec_code", None):
                    break
        return answers

    def _rejected(self, task: Task, error: Exception, attempts: int) -> Outcome:
        if not isinstance(error, PressrunError) or error.spec_code is None:
            raise error
        if not isinstance(error, OutputCommitConflictError):
            return self._verdicts.dead(task.job, error.spec_code, str(error), attempts)
        if self._config.keep_existing:
            return self._verdicts.skipped(task.job, None, Remark.KEPT)
        remark = None if task.overwrite else Remark.CHANGED
        return self._verdicts.dead(task.job, ErrorCode.CONFLICT, str(error), attempts, remark)

    def _failed(self, task: Task, result: RenderResult, attempts: int) -> Outcome:
        """A dead letter, unless this is a replay and the document was delivered before the crash."""
        assert not isinstance(result, Rendered)
        job = task.job
        stored = self._describe(task) if job.has_identity else None
        origin = stored.stamp.origin if stored and stored.stamp else None
        if stored and origin and origin.startswith(job.origin.digest):
            # With equal digests, the assets are what changed, and this is the object to be replaced.
            outdated = task.latest and not task.if_in_place and stored.sha256 == task.latest.receipt.sha256
            if not outdated:
                request = job.request
                now = utc_now(self._parts.clock)
                receipt = CommitReceipt.of(request.job_id, request.output, stored, now, reuse=True)
                return self._verdicts.committed(job, _with_replaced(receipt, task), (), attempts)
        if isinstance(result, RenderFailed):
            code = result.code
        else:
            code = ErrorCode.WORKER if isinstance(result, RenderCrashed) else ErrorCode.TIMEOUT
        return self._verdicts.dead(job, code, result.message, attempts)

    def _is_in_place(self, task: Task) -> bool:
        """Whether the destination bears out the state, so that the document need not be made again."""
        assert task.latest is not None
        stored = self._describe(task)
        if stored is None:
            return self._config.collected or not self._config.overwrite
        # If this run remade it before a crash, it still owes the event.
        writer = stored.stamp.run_started_us if stored.stamp else None
        remade = writer == self._run.started_us != task.latest.run_started_us
        return stored.sha256 == task.latest.receipt.sha256 and not remade

    def _describe(self, task: Task) -> StoredObject | None:
        try:
            with self._committer_turn:
                return self._stamping.describe(task.job.request.output) if self._stamping else None
        except PressrunError as error:
            if error.spec_code is None:
                raise
            return None  # The target is unusable, so no document of ours is there.


def _with_replaced(receipt: CommitReceipt, task: Task) -> CommitReceipt:
    """The state knows what was replaced where the store cannot: it was collected, or there are no stamps."""
    if receipt.replaces is None and task.latest and not task.if_in_place:
        before = task.latest.receipt.sha256
        if before != receipt.sha256:
            return msgspec.structs.replace(receipt, replaces=before)
    return receipt

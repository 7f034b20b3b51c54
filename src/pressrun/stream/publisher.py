"""Commits rendered documents, and works out what an object that is already there means for a job."""

import threading
from contextlib import AbstractContextManager, nullcontext
from hashlib import sha256

from msgspec.structs import replace

from pressrun.model.capabilities import Capabilities
from pressrun.model.checkpoints import Checkpoint
from pressrun.model.clock import Clock, as_utc, utc_now
from pressrun.model.commits import CommitReceipt, CommitRequest, Stamp, StoredObject
from pressrun.model.config import StreamProcessorConfig
from pressrun.model.errors import ErrorCode, code_of
from pressrun.model.origins import Assets, Origin
from pressrun.model.outcomes import Mark, Outcome, Remark
from pressrun.model.rendering import Rendered
from pressrun.model.seams import OutputCommitter
from pressrun.stream.admission import AdmittedJob
from pressrun.stream.jobs import IdentifiedJob
from pressrun.stream.outcomes import OutcomeFactory


class Publisher:
    """One run's use of the committer. Threads may call it at once."""

    def __init__(
        self, committer: OutputCommitter, clock: Clock, config: StreamProcessorConfig, run: Checkpoint
    ) -> None:
        self._committer = committer
        self._clock = clock
        self._config = config
        self._run = run
        self._outcomes = OutcomeFactory(run, clock)
        extras = Capabilities(committer)
        self._stamping = extras.stamping_committer
        self._turn: AbstractContextManager[object] = nullcontext() if extras.concurrent else threading.Lock()

    def commit(
        self, rendered: list[tuple[AdmittedJob, Rendered]], attempts: int, outcomes: list[Outcome]
    ) -> None:
        """Add to `outcomes`, up to the first failure that must stop the run, which is raised."""
        requests = [self._request(task, document) for task, document in rendered]
        with self._turn:
            answers = self._stamping.commit_batch(requests) if self._stamping else self._commit_each(requests)
        for (task, document), answer in zip(rendered, answers, strict=False):
            if isinstance(answer, Exception):
                outcomes.append(self._rejected(task, document, answer, attempts))
            else:
                outcomes.append(
                    self._committed(task, task.job, answer, document.assets, attempts, document.render_us)
                )

    def found_in_place(self, tasks: list[AdmittedJob]) -> list[Outcome]:
        """The outcomes of the tasks for which the destination bears out the state."""
        doubtful = [task for task in tasks if task.if_in_place and self._stamping]
        return [
            task.if_in_place
            for task, stored in zip(doubtful, self._describe(doubtful), strict=True)
            if task.if_in_place and self._is_in_place(task, stored)
        ]

    def was_replaced_unseen(self, mark: Mark) -> bool:
        """Whether another run wrote over this delivery, and has not saved its mark."""
        if not (mark.in_doubt and self._stamping):
            return False
        [stored] = self._stamping.describe_batch([mark.receipt.target])
        if stored is None or stored.sha256 == mark.receipt.sha256:
            return False
        return not stored.stamp or stored.stamp.run_started_us != self._run.started_us

    def recognise(self, task: AdmittedJob, attempts: int) -> Outcome | None:
        """The delivery that a job made before a crash, for a replay that fails to render."""
        stored = self._describe([task])[0] if task.job.has_identity else None
        job = self._as_stored(task.job, stored)
        # With the digest that the state has, this is the object to be replaced, and its assets have changed.
        is_outdated = (
            stored and task.latest and not task.if_in_place and stored.sha256 == task.latest.receipt.sha256
        )
        return self._reuse(task, job, stored, (), attempts) if job and stored and not is_outdated else None

    def _request(self, task: AdmittedJob, document: Rendered) -> CommitRequest:
        job, latest, request = task.job, task.latest, task.job.request
        origin = job.origin.whole(document.assets)
        held = self._position_holder(task)
        stamp = Stamp(
            origin if job.has_identity else None,
            *(held.position if held else (self._run.started_us, request.offset)),
            replacement_id=latest.next_replacement_id(origin) if latest else None,
        )
        known = latest.position if latest else None
        return CommitRequest(
            request.job_id, request.output, document.pdf, task.overwrite, stamp, document.handle, known
        )

    def _position_holder(self, task: AdmittedJob) -> Mark | None:
        """The delivery whose place in the order of jobs this one takes over, if any.

        A repair does so, so that whatever could replace the document still can. So does a run that remakes
        a later run's document, or the state would drop its mark as out of date.
        """
        latest = task.latest
        is_held = latest and (self._config.repair or latest.run_started_us > self._run.started_us)
        return latest if is_held else None

    def _commit_each(self, requests: list[CommitRequest]) -> list[CommitReceipt | Exception]:
        answers: list[CommitReceipt | Exception] = []
        for request in requests:
            job_id, target, data = request.job_id, request.target, request.data
            try:
                theirs = self._committer.commit(
                    job_id, target, data, sha256(data).hexdigest(), overwrite=request.overwrite
                )
                # Made anew, because a value of another type would be stored, and never read back.
                facts = (str(theirs.sha256), int(theirs.bytes_written), bool(theirs.idempotent_reuse))
                answers.append(CommitReceipt(job_id, target, *facts, as_utc(theirs.committed_at), len(data)))
            except Exception as error:
                answers.append(error)
                if code_of(error) is None:
                    break
        return answers

    def _rejected(self, task: AdmittedJob, document: Rendered, error: Exception, attempts: int) -> Outcome:
        code = code_of(error)
        if code is None:
            raise error
        if code is not ErrorCode.CONFLICT:
            return self._outcomes.dead(task.job, code, str(error), attempts)
        [stored] = self._describe([task])
        origin = stored.stamp.origin if stored and stored.stamp else None
        job = self._as_stored(task.job, stored)
        if stored and job and job.origin.whole(document.assets) == origin:
            return self._reuse(task, job, stored, document.assets, attempts)
        if not self._config.keep_existing:
            return self._outcomes.dead(
                task.job, code, str(error), attempts, None if task.overwrite else Remark.CHANGED
            )
        if stored and origin:
            # pressrun wrote it and the state does not know, so its event may never have gone out.
            outcome = self._reuse(task, replace(task.job, origin=Origin.parse(origin)), stored, (), attempts)
            return replace(outcome, remark=Remark.KEPT_UNREPORTED)
        return self._outcomes.skipped(task.job, None, Remark.KEPT)

    def _as_stored(self, job: IdentifiedJob, stored: StoredObject | None) -> IdentifiedJob | None:
        """The job as of the day on which it made this object, if it did, assets aside."""
        if not (stored and stored.stamp and stored.stamp.origin):
            return None
        origin = Origin.parse(stored.stamp.origin)
        if origin.date and job.origin.date and self._config.date is None:
            job = job.as_of(origin.date)
        return None if job.origin.differences(origin) else job

    def _reuse(
        self, task: AdmittedJob, job: IdentifiedJob, stored: StoredObject, assets: Assets, attempts: int
    ) -> Outcome:
        receipt = CommitReceipt.of(
            job.request.job_id, job.request.output, stored, utc_now(self._clock), reuse=True
        )
        return self._committed(task, job, receipt, assets, attempts)

    def _committed(
        self,
        task: AdmittedJob,
        job: IdentifiedJob,
        receipt: CommitReceipt,
        assets: Assets,
        attempts: int,
        render_us: int = 0,
    ) -> Outcome:
        if task.latest:
            receipt = _with_history(receipt, task.latest, job.origin.whole(assets))
        outcome = self._outcomes.committed(job, receipt, assets, attempts, render_us)
        if held := self._position_holder(task):
            mark = replace(held, receipt=receipt, origin=job.origin, assets=assets, in_doubt=False)
            return replace(outcome, mark=mark)
        return outcome

    def _is_in_place(self, task: AdmittedJob, stored: StoredObject | None) -> bool:
        assert task.latest is not None
        if stored is None:
            return self._config.collected or not self._config.overwrite
        # A run that remade it and crashed has not reported it, so this one does.
        known_writer_us = task.latest.receipt.writer_started_us or task.latest.run_started_us
        is_unreported = stored.stamp is not None and stored.stamp.run_started_us > known_writer_us
        return stored.sha256 == task.latest.receipt.sha256 and not is_unreported

    def _describe(self, tasks: list[AdmittedJob]) -> list[StoredObject | None]:
        if self._stamping is None or not tasks:
            return [None] * len(tasks)
        with self._turn:
            return self._stamping.describe_batch([task.job.request.output for task in tasks])


def _with_history(receipt: CommitReceipt, latest: Mark, origin: str) -> CommitReceipt:
    """The state knows what was replaced where the store cannot: it was collected, or there are no stamps."""
    if receipt.replacement_id is None and (receipt.origin is None or receipt.replaces):
        receipt = replace(receipt, replacement_id=latest.next_replacement_id(receipt.origin or origin))
    is_remake = origin == latest.origin.whole(latest.assets)
    if receipt.replaces is None and not is_remake and latest.receipt.sha256 != receipt.sha256:
        return replace(receipt, replaces=latest.receipt.sha256)
    return receipt

"""Renders and commits one window. It touches no state, so it can run for many at once, and anywhere."""

import threading

from msgspec import Struct

from pressrun.model.checkpoints import Checkpoint
from pressrun.model.clock import Clock
from pressrun.model.config import RetryPolicy, StreamProcessorConfig
from pressrun.model.errors import EngineError, ErrorCode
from pressrun.model.outcomes import Outcome
from pressrun.model.rendering import (
    RenderCrashed,
    Rendered,
    RenderFailed,
    RenderResult,
    RenderTimedOut,
    RenderWindow,
)
from pressrun.model.seams import OutputCommitter, RenderEngine
from pressrun.stream.admission import AdmittedJob
from pressrun.stream.outcomes import OutcomeFactory
from pressrun.stream.publisher import Publisher


class WindowReport(Struct):
    """An offset that has no outcome here was cut short by `error`, or by the end of the run."""

    first_offset: int
    outcomes: list[Outcome] = []
    render_batch_calls: int = 0
    render_retries: int = 0
    pdf_bytes: int = 0
    warnings: set[str] = set()
    error: BaseException | None = None


class Delivery:
    def __init__(
        self,
        engine: RenderEngine,
        committer: OutputCommitter,
        policy: RetryPolicy,
        clock: Clock,
        config: StreamProcessorConfig,
        run: Checkpoint,
    ) -> None:
        self.abandoned = threading.Event()
        self._engine = engine
        self._policy = policy
        self._clock = clock
        self._outcomes = OutcomeFactory(run, clock)
        self._publisher = Publisher(committer, clock, config, run)

    def deliver(self, tasks: list[AdmittedJob]) -> WindowReport:
        report = WindowReport(tasks[0].job.request.offset)
        try:
            report.outcomes += self._publisher.found_in_place(tasks)
            settled = {outcome.offset for outcome in report.outcomes}
            self._attempt_until_settled(
                [task for task in tasks if task.job.request.offset not in settled], report
            )
        except BaseException as error:  # Raised again in source order, once all before it is finalised.
            report.error = error
        return report

    def _attempt_until_settled(self, tasks: list[AdmittedJob], report: WindowReport) -> None:
        one_by_one = False
        for attempt in range(1, self._policy.max_attempts + 1):
            if not tasks or self.abandoned.is_set():
                return
            if attempt > 1:
                self._clock.sleep(self._policy.delay_s(attempt - 1))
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
                    report.pdf_bytes += result.size
                    for warning in result.warnings:
                        report.warnings.add(f"template {task.job.request.template}: {warning}")
                elif isinstance(result, RenderFailed) or attempt == self._policy.max_attempts:
                    outcome = self._publisher.recognise(task, attempt)
                    report.outcomes.append(outcome or self._failed(task, result, attempt))
                else:
                    again.append(task)
            if rendered:
                self._publisher.commit(rendered, attempt, report.outcomes)
            tasks = again

    def _render(self, tasks: list[AdmittedJob], results: dict[int, RenderResult]) -> bool:
        """False if the engine itself failed, which does not say which job is to blame."""
        window = RenderWindow([task.job.request for task in tasks], self.abandoned)
        message = "the engine returned no result for this job"
        try:
            answers = {result.offset: result for result in self._engine.render_batch(window)}
        except EngineError:
            raise
        except Exception as error:
            answers, message = {}, f"the engine raised {type(error).__name__}\n{error}"
        offsets = [task.job.request.offset for task in tasks]
        for offset in offsets:
            result = answers.get(offset) or RenderCrashed(offset, message)
            is_empty = isinstance(result, Rendered) and not (isinstance(result.pdf, bytes) and result.size)
            results[offset] = RenderFailed(offset, "the renderer returned no bytes") if is_empty else result
        return all(offset in answers for offset in offsets)

    def _failed(
        self, task: AdmittedJob, result: RenderFailed | RenderTimedOut | RenderCrashed, attempts: int
    ) -> Outcome:
        if isinstance(result, RenderFailed):
            code = result.code
        else:
            code = ErrorCode.WORKER if isinstance(result, RenderCrashed) else ErrorCode.TIMEOUT
        return self._outcomes.dead(task.job, code, result.message, attempts)

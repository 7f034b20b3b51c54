"""One call of the processor, from the lock to the summary."""

import logging
from collections.abc import Iterable

from pressrun.model.config import ProcessingSummary, StreamProcessorConfig
from pressrun.model.errors import PressrunError, RunStoppedError
from pressrun.model.manifests import RenderManifest, UnreadableRecord
from pressrun.model.outcomes import JobTerminalStatus
from pressrun.model.probes import Step
from pressrun.stream import startup
from pressrun.stream.collaborators import Collaborators
from pressrun.stream.jobs import JobIdentifier
from pressrun.stream.pipeline import Pipeline
from pressrun.stream.source_reader import SourceReader

log = logging.getLogger("pressrun")


def process(
    parts: Collaborators,
    manifests: Iterable[RenderManifest | UnreadableRecord],
    config: StreamProcessorConfig,
) -> ProcessingSummary:
    startup.check_collaborators(parts, config)
    with parts.checkpoints.lock(config.run_id):
        pending_elsewhere = startup.settle_other_runs(parts, config.run_id)
        barrier = startup.open_run(parts, config)
        resumed = barrier.checkpoint
        parts.observe(Step.RUN_STARTED, config.run_id, resumed.offset)
        source = iter(manifests)
        reader = JobIdentifier(config, resumed, parts.catalog)
        startup.fast_forward(parts, resumed, reader, source)
        parts.state.clear(config.run_id)
        pipeline = Pipeline(parts, config, barrier)

        def summary(events_pending: int = 0) -> ProcessingSummary:
            return ProcessingSummary(
                run_id=config.run_id,
                source_read=reader.offset,
                fast_forwarded_by_checkpoint=resumed.offset,
                skipped_by_idempotency=pipeline.counts[JobTerminalStatus.SKIPPED],
                windows=pipeline.counts["windows"],
                render_batch_calls=pipeline.counts["render_batch_calls"],
                render_retries=pipeline.counts["render_retries"],
                commit_receipts=pipeline.counts[JobTerminalStatus.COMMITTED],
                dead_lettered=pipeline.counts[JobTerminalStatus.DEAD_LETTERED],
                checkpoint_saves=barrier.saves,
                final_committed_offset=barrier.checkpoint.offset,
                events_pending=events_pending,
            )

        try:
            source_error = SourceReader(pipeline, reader).feed(source)
            pipeline.finish()
            events_pending = pending_elsewhere + barrier.events_pending()
        except BaseException as error:
            try:
                pipeline.abandon()
            except Exception as second:
                log.warning("run %s could not save its latest progress: %s", config.run_id, second)
            if not isinstance(error, Exception):
                raise
            cause = str(error) if isinstance(error, PressrunError) else f"{type(error).__name__}: {error}"
            stopped = RunStoppedError(
                f"run {config.run_id} stopped after {barrier.checkpoint.offset:,} records: {cause}"
            )
            stopped.summary = summary()
            raise stopped from error
        finally:
            pipeline.close()
        if source_error:
            raise source_error
        return summary(events_pending)

"""The main job: wire a run from its options, and resume it or start it anew."""

import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime

import msgspec

from pressrun.app.destination import Destination, check_outside_assets, create_folder
from pressrun.app.inputs import RunInput
from pressrun.app.options import RunOptions
from pressrun.app.processor import Callback, DocumentJobStreamProcessor
from pressrun.app.rendering import open_engine, open_renderer
from pressrun.app.result import RunResult
from pressrun.events.outbox import FilesystemOutboxEmitter
from pressrun.model.config import ProcessingSummary, StreamProcessorConfig
from pressrun.model.errors import InputChangedError
from pressrun.model.origins import digest_of
from pressrun.model.outcomes import Remark
from pressrun.model.probes import StreamProcessorProbe
from pressrun.model.targets import OutputObjectKey
from pressrun.render.templates import Template, TemplateFolder
from pressrun.sources.records import Source
from pressrun.state.checkpoints import FilesystemCheckpointStore
from pressrun.state.commands import UnfinishedCommands
from pressrun.state.database import Database
from pressrun.state.dead_letters import FilesystemDeadLetterStore
from pressrun.state.marks import FilesystemIdempotencyStore

_SAMPLED_INTERVALS = 100


def execute(
    source: Source,
    options: RunOptions,
    *,
    on_event: Callback | None = None,
    probe: StreamProcessorProbe | None = None,
) -> RunResult:
    assert options.out is not None
    with ExitStack() as cleanup:
        # Whatever can refuse the run does so before anything is created.
        destination = Destination(options.out)
        config = StreamProcessorConfig(
            options.run_id or _new_run_id(),
            date=options.date,
            overwrite=options.overwrite,
            keep_existing=options.keep_existing,
            collected=options.collected,
            key_scope=str(destination.root),
        )
        renderer = open_renderer(options, cleanup)
        template_name = renderer.name if isinstance(renderer, Template) else "function"
        if isinstance(renderer, TemplateFolder):
            private = {
                "--out": destination.root.container,
                "--state": options.state,
                "--events": options.events,
            }
            check_outside_assets(renderer.root, private)
        run_input = RunInput(source, options, template_name, destination.root)
        fingerprint = run_input.fingerprint()
        engine = open_engine(renderer, options, cleanup)

        state = os.path.abspath(create_folder(options.state, "--state", 0o700))
        database = cleanup.enter_context(closing(Database(state)))
        config = msgspec.structs.replace(config, fold_names=destination.open())
        checkpoints = FilesystemCheckpointStore(database)
        processor = DocumentJobStreamProcessor(
            engine=engine,
            committer=destination.committer,
            idempotency=FilesystemIdempotencyStore(database),
            checkpoints=checkpoints,
            dead_letters=FilesystemDeadLetterStore(database),
            emitter=FilesystemOutboxEmitter(create_folder(options.events, "--events"))
            if options.events
            else None,
            on_event=on_event,
            probe=probe,
        )

        def process(run_id: str) -> ProcessingSummary:
            return processor.process(run_input.manifests(), msgspec.structs.replace(config, run_id=run_id))

        if options.run_id or fingerprint is None:
            summary = process(config.run_id)
        else:
            template = str(renderer.root / template_name) if isinstance(renderer, TemplateFolder) else None
            command = _command_digest(fingerprint, template, destination.root, options)
            summary = _resume_or_start(UnfinishedCommands(database), command, config.run_id, process)

        saved = checkpoints.load(summary.run_id)
        assert saved is not None
        sampled, missing = destination.sample_missing(
            () if options.collected else _passed_over(checkpoints, summary)
        )
        return RunResult(
            **msgspec.structs.asdict(summary),
            state=state,
            totals=saved.checkpoint.totals,
            sampled=sampled,
            missing=tuple(sorted(target.key for target in missing)),
        )


def _new_run_id() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(5)}"


def _command_digest(
    source: str, template: str | None, destination: OutputObjectKey, options: RunOptions
) -> str:
    """What makes two invocations the same command. Workers and limits may differ between them."""
    naming = (options.name, options.key, options.job_id, options.manifests, options.event_field)
    shaping = repr((sorted(options.set.items()), sorted(options.only.items())))
    policy = (options.overwrite, options.keep_existing, options.date)
    return digest_of(ascii((source, template, destination, naming, shaping, policy)))


def _resume_or_start(
    commands: UnfinishedCommands, command: str, new_run_id: str, process: Callable[[str], ProcessingSummary]
) -> ProcessingSummary:
    with commands.lock(command):
        summary = None
        if unfinished := commands.run_id_of(command):
            with suppress(InputChangedError):  # Raised before any work.
                summary = process(unfinished)
        if summary is None:
            commands.start(command, new_run_id)
            summary = process(new_run_id)
        commands.finish(summary.run_id)
        return summary


def _passed_over(
    checkpoints: FilesystemCheckpointStore, summary: ProcessingSummary
) -> Iterator[OutputObjectKey]:
    """A sample of the documents that this call took on trust from the state."""
    resumed = summary.fast_forwarded_by_checkpoint
    for outcome in checkpoints.sample_passed_over(summary.run_id, resumed, _SAMPLED_INTERVALS):
        trusted = outcome.offset <= resumed or (
            outcome.attempts == 0 and outcome.remark is not Remark.DUPLICATE
        )
        if outcome.mark and trusted:
            yield outcome.mark.receipt.target

"""Wires a run from its options, and resumes it or starts it anew. `run`, `retry` and repairs all end here."""

import os
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import asdict, replace

from pressrun.app.destination import Destination
from pressrun.app.folders import check_outside_assets, create_folder
from pressrun.app.options import RunOptions
from pressrun.app.processor import Callback, DocumentJobStreamProcessor
from pressrun.app.rendering import Rendering
from pressrun.app.result import RunResult
from pressrun.app.state import State
from pressrun.app.watching import watching
from pressrun.events.outbox import FilesystemOutboxEmitter
from pressrun.model.addresses import receiver_of
from pressrun.model.config import ProcessingSummary, StreamProcessorConfig
from pressrun.model.errors import ConfigurationError, InputChangedError, needing_extra
from pressrun.model.manifests import RenderManifest, UnreadableRecord
from pressrun.model.origins import digest_of
from pressrun.model.outcomes import Remark
from pressrun.model.probes import StreamProcessorProbe
from pressrun.model.targets import OutputObjectKey
from pressrun.render.templates import TemplateFolder
from pressrun.state.recipes import Recipe
from pressrun.stream.executors import OpenExecutor

Manifests = Iterator[RenderManifest | UnreadableRecord]
_SAMPLED_INTERVALS = 100
# Two invocations that differ only in these are the same command.
_INCIDENTAL = (
    "timeout",
    "max_memory",
    "collected",
    "events",
    "webhook",
    "webhook_wait",
    "template_version",
    "source",
)


class Press:
    """Making one checks the options and the template, and creates nothing. `cleanup` closes what it opens."""

    def __init__(self, options: RunOptions, cleanup: ExitStack) -> None:
        self.rendering = Rendering(options, cleanup)
        if options.out is None:
            raise ConfigurationError("--out is needed: the folder or bucket that the PDFs go to")
        self.options = options
        self.destination = Destination(options.out)
        self._cleanup = cleanup
        if isinstance(template := self.rendering.template, TemplateFolder):
            check_outside_assets(
                template.root, {"--out": options.out, "--state": options.state, "--events": options.events}
            )
        shard = "-{}-of-{}".format(*options.shard) if options.shard else ""
        self._config = StreamProcessorConfig(
            (options.run_id or f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(5)}") + shard,
            date=options.date,
            settings=self.rendering.finishing.settings,
            overwrite=options.overwrite,
            keep_existing=options.keep_existing,
            collected=options.collected,
            adaptive=True,
            key_scope=str(self.destination.root),
        )
        self._relay = None
        if options.webhook:
            from pressrun.app.relaying import BackgroundRelay  # Here, so that other runs do not wait for it.

            self._relay = BackgroundRelay(options.state, options.webhook, str(self.destination.root))

    def deliver(
        self,
        manifests: Callable[[], Manifests],
        fingerprint: str | None,
        *,
        on_event: Callback | None = None,
        probes: Sequence[StreamProcessorProbe] = (),
        **lineage: Any,
    ) -> RunResult:
        """`fingerprint` names the input, if it can be read again. `lineage` is for the run's `Recipe`."""
        options, cleanup = self.options, self._cleanup
        engine, open_executor = self.rendering.open_engine(), self._cluster()
        probe = cleanup.enter_context(watching(options, probes))
        fold_names = self.destination.open()
        state = cleanup.enter_context(State(options.state))
        recipe = Recipe(
            options=options.to_store(),
            directory=os.getcwdb(),
            fold_names=fold_names,
            destination=str(self.destination.root),
            receiver=receiver_of(options.webhook) if options.webhook else None,
            survey=self.rendering.survey,
            **lineage,
        )
        config = replace(self._config, fold_names=fold_names, repair=recipe.purpose == "repair")
        processor = DocumentJobStreamProcessor(
            engine=engine,
            committer=self.destination.committer,
            idempotency=state.idempotency,
            checkpoints=state.checkpoints,
            dead_letters=state.dead_letters,
            emitter=FilesystemOutboxEmitter(create_folder(options.events, "--events"))
            if options.events
            else None,
            on_event=on_event,
            probe=probe,
            open_executor=open_executor,
        )
        command = None if options.run_id or fingerprint is None else self._command_digest(fingerprint, recipe)
        unfinished = summary = None
        if command:
            cleanup.enter_context(state.recipes.lock(command))
            unfinished = state.recipes.unfinished_run_of(command)
        if self._relay:
            cleanup.enter_context(self._relay)

        def process(run_id: str) -> ProcessingSummary:
            if self._relay:
                self._relay.run_id = run_id
            return processor.process(manifests(), replace(config, run_id=run_id))

        if unfinished:
            with suppress(InputChangedError):  # Raised before any work.
                summary = process(unfinished)
        if summary is None:
            state.recipes.start(config.run_id, recipe, command)
            summary = process(config.run_id)
        state.recipes.finish(summary.run_id, summary.final_committed_offset)
        return self._result(state, summary)

    def _cluster(self) -> OpenExecutor | None:
        if not (address := self.options.cluster):
            return None
        with needing_extra("dask", "--cluster"):
            from pressrun.cluster.coordinator import Cluster
            from pressrun.cluster.station import Equipment
        options, destination = self.options, self.destination
        equipment = Equipment(
            template=self.rendering.template,
            steps=self.rendering.finishing.steps,
            timeout_s=options.timeout,
            max_memory_bytes=options.max_memory,
            client=destination.client,
            root=destination.root,
        )
        return self._cleanup.enter_context(Cluster(address, equipment)).open_executor

    def _command_digest(self, fingerprint: str, recipe: Recipe) -> str:
        essential = {name: value for name, value in recipe.options.items() if name not in _INCIDENTAL}
        essential["out"] = self.destination.root
        essential["template"] = essential["template"] and os.path.realpath(essential["template"])
        return digest_of(ascii((fingerprint, essential, recipe.purpose, recipe.parent_id)))

    def _result(self, state: State, summary: ProcessingSummary) -> RunResult:
        saved = state.checkpoints.load(summary.run_id)
        assert saved is not None
        passed_over = () if self.options.collected else _passed_over(state, summary)
        sampled, missing = self.destination.sample_missing(passed_over)
        unsent, problem = self._relay.finish(self.options.webhook_wait) if self._relay else (0, None)
        return RunResult(
            **asdict(replace(summary, events_pending=summary.events_pending + unsent)),
            state=state.address,
            totals=saved.checkpoint.totals,
            sampled=sampled,
            missing=tuple(sorted(target.key for target in missing)),
            webhook_problem=problem,
        )


def _passed_over(state: State, summary: ProcessingSummary) -> Iterator[OutputObjectKey]:
    """A sample of the documents that this call took on trust from the state."""
    resumed = summary.fast_forwarded_by_checkpoint
    for outcome in state.checkpoints.sample_passed_over(summary.run_id, resumed, _SAMPLED_INTERVALS):
        trusted = outcome.offset <= resumed or (
            outcome.attempts == 0 and outcome.remark is not Remark.DUPLICATE
        )
        if outcome.delivery and trusted:
            yield outcome.delivery.receipt.target

"""Wires a run from its options. `run`, `retry` and repairs all end here."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any

from msgspec.structs import asdict, replace

from pressrun.channels.outbox import FilesystemOutboxEmitter
from pressrun.model.addresses import receiver_of
from pressrun.model.config import ProcessingSummary, StreamProcessorConfig
from pressrun.model.errors import ConfigurationError, needing_extra
from pressrun.model.manifests import RenderManifest, UnreadableRecord
from pressrun.model.outcomes import Remark
from pressrun.model.probes import StreamProcessorProbe
from pressrun.model.targets import OutputObjectKey
from pressrun.options.run import RunOptions
from pressrun.press.destination import Destination
from pressrun.press.probes import watching
from pressrun.press.processor import Callback, DocumentJobStreamProcessor
from pressrun.press.renderer import Rendering
from pressrun.press.result import RunResult
from pressrun.press.run_identity import command_digest, new_run_id, resume_or_start
from pressrun.state.recipes import Recipe
from pressrun.state.stores import State
from pressrun.storage.local_folders import create_folder
from pressrun.stream.executors import OpenExecutor
from pressrun.templates.assets import check_outside_assets
from pressrun.templates.template import TemplateFolder

Manifests = Iterator[RenderManifest | UnreadableRecord]
_SAMPLED_INTERVALS = 100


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
        self._config = StreamProcessorConfig(
            new_run_id(options),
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
            from pressrun.channels.background_relay import (
                BackgroundRelay,  # Here, so that other runs do not wait for it.
            )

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
        outliving_workers = cleanup.enter_context(ExitStack())  # Entered before the engine, so closed after.
        # What may yet be refused comes before what creates a folder.
        engine = self.rendering.open_engine(self.destination.steps_for_workers)
        open_executor = self._cluster()
        probe = cleanup.enter_context(watching(options, probes))
        recipe = self._recipe(fold_names=self.destination.open(), **lineage)
        state = cleanup.enter_context(State(options.state))
        outbox = (
            FilesystemOutboxEmitter(create_folder(options.events, "--events")) if options.events else None
        )
        processor = DocumentJobStreamProcessor(
            engine=engine,
            committer=self.destination.open_committer(outliving_workers),
            idempotency=state.idempotency,
            checkpoints=state.checkpoints,
            dead_letters=state.dead_letters,
            emitter=outbox,
            on_event=on_event,
            probe=probe,
            open_executor=open_executor,
        )
        config = replace(self._config, fold_names=recipe.fold_names, repair=recipe.purpose == "repair")

        def process(run_id: str) -> ProcessingSummary:
            if self._relay:
                self._relay.run_id = run_id
            return processor.process(manifests(), replace(config, run_id=run_id))

        command = None
        if fingerprint and not options.run_id:
            command = command_digest(recipe, self.destination.root, fingerprint)
            cleanup.enter_context(state.recipes.lock(command))
        if self._relay:
            cleanup.enter_context(self._relay)
        return self._result(state, resume_or_start(process, state.recipes, recipe, command, config.run_id))

    def _recipe(self, **more: Any) -> Recipe:
        return Recipe(
            options=self.options.to_store(),
            directory=os.getcwdb(),
            destination=str(self.destination.root),
            receiver=receiver_of(self.options.webhook) if self.options.webhook else None,
            survey=self.rendering.survey,
            **more,
        )

    def _cluster(self) -> OpenExecutor | None:
        if not (address := self.options.cluster):
            return None
        with needing_extra("dask", "--cluster"):
            from pressrun.workers.dask.coordinator import Cluster
            from pressrun.workers.dask.node import Equipment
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

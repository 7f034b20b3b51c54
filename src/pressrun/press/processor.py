"""The public processor."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any, Self

import msgspec

from pressrun.finish.branding import Branding, BrandingApplicator, WatermarkApplicator
from pressrun.finish.licenses import EntitlementEvaluator, LicenseKey
from pressrun.model.capabilities import Capabilities
from pressrun.model.clock import Clock, SystemClock
from pressrun.model.config import RetryPolicy, StreamProcessorConfig
from pressrun.model.errors import ConfigurationError
from pressrun.model.events import Callback
from pressrun.model.manifests import RenderManifest, UnreadableRecord
from pressrun.model.probes import StreamProcessorProbe
from pressrun.model.seams import (
    CheckpointStore,
    DeadLetterStore,
    IdempotencyStore,
    JobCompletionEmitter,
    KeyedStateStore,
    OutputCommitter,
    RenderEngine,
)
from pressrun.model.summary import ProcessingSummary
from pressrun.state.keyed import InMemoryKeyedStateStore
from pressrun.stream.collaborators import Collaborators
from pressrun.stream.run import process
from pressrun.workers.finished import FinishedEngine, FinishedRenderer
from pressrun.workers.pool import ProcessPoolRenderEngine
from pressrun.workers.renderers import catalog_of


class DocumentJobStreamProcessor:
    """Turns a stream of manifests into stored PDFs, each exactly once.

    `emitter` may be a plain function. `on_event` is one more, for use beside a durable emitter.
    """

    def __init__(
        self,
        *,
        engine: RenderEngine,
        committer: OutputCommitter,
        idempotency: IdempotencyStore,
        checkpoints: CheckpointStore,
        dead_letters: DeadLetterStore,
        state: KeyedStateStore | None = None,
        retry_policy: RetryPolicy | None = None,
        clock: Clock | None = None,
        probe: StreamProcessorProbe | None = None,
        emitter: JobCompletionEmitter | Callback | None = None,
        on_event: Callback | None = None,
    ) -> None:
        callbacks = [] if on_event is None else [on_event]
        durable_emitter = None
        if isinstance(emitter, JobCompletionEmitter):
            if Capabilities(emitter).durable:
                durable_emitter = emitter
            else:
                callbacks.append(emitter.emit)
        elif emitter is not None:
            callbacks.append(emitter)
        self._parts = Collaborators(
            engine=engine,
            catalog=catalog_of(engine),
            committer=committer,
            idempotency=idempotency,
            checkpoints=checkpoints,
            dead_letters=dead_letters,
            state=InMemoryKeyedStateStore() if state is None else state,
            retry_policy=retry_policy or RetryPolicy(),
            clock=SystemClock() if clock is None else clock,
            probe=probe,
            durable_emitter=durable_emitter,
            callbacks=tuple(callbacks),
        )
        self._required_branding: Callable[[], Branding | None] = lambda: None

    @classmethod
    def with_branding_from_license(
        cls,
        *,
        entitlement_evaluator: EntitlementEvaluator,
        license: LicenseKey | None,
        branding_applicator: BrandingApplicator | None = None,
        **collaborators: Any,
    ) -> Self:
        """A processor that marks every page, unless the licence is a valid paid one when `process` starts.

        It takes the constructor's arguments too.
        """

        def required_branding() -> Branding | None:
            if not entitlement_evaluator.evaluate(license).requires_branding:
                return None
            return Branding(WatermarkApplicator() if branding_applicator is None else branding_applicator)

        processor = cls(**collaborators)
        processor._required_branding = required_branding
        return processor

    def process(
        self, manifests: Iterable[RenderManifest | UnreadableRecord], config: StreamProcessorConfig
    ) -> ProcessingSummary:
        """Start the run, or resume it: give the same manifests from the first.

        Raises a `StreamProcessorError` if the run is refused or stops. An interrupt, or an exception of
        the source itself, comes through as it is, once progress is saved.
        """
        branding = self._required_branding()
        if branding is None:
            return process(self._parts, manifests, config)
        if clash := config.settings.keys() & branding.settings.keys():
            raise ConfigurationError(f"the setting {clash.pop()!r} is the licence's: give yours another name")
        config = msgspec.structs.replace(config, settings={**config.settings, **branding.settings})
        with ExitStack() as cleanup:
            engine = _branded(self._parts.engine, branding, cleanup)
            return process(replace(self._parts, engine=engine), manifests, config)


def _branded(engine: RenderEngine, branding: Branding, cleanup: ExitStack) -> RenderEngine:
    if type(engine) is ProcessPoolRenderEngine:  # A subclass may render in its own way.
        with suppress(ConfigurationError):  # The applicator cannot be pickled, so it stays in this process.
            return cleanup.enter_context(engine.with_renderer(FinishedRenderer(engine.renderer, [branding])))
    return FinishedEngine(engine, [branding])

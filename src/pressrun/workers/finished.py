"""Applies finishing steps, such as a watermark or a signature, to what a renderer or an engine makes."""

import threading
from collections.abc import Sequence

from pressrun.model.capabilities import Capabilities
from pressrun.model.errors import EngineError, FinishError, RenderError
from pressrun.model.messages import storable
from pressrun.model.rendering import (
    Rendered,
    RenderFailed,
    RenderJob,
    RenderResult,
    RenderWindow,
    TemplateIdentity,
)
from pressrun.model.seams import FinishingStep, RenderEngine, Renderer, TemplateRenderer
from pressrun.workers.renderers import as_template_renderer, catalog_of


class FinishedRenderer:
    """A renderer that applies the steps to each of its documents."""

    def __init__(self, renderer: Renderer | TemplateRenderer, steps: Sequence[FinishingStep]) -> None:
        self._renderer = as_template_renderer(renderer)
        self._steps = steps
        self.is_built_in = Capabilities(renderer).is_built_in

    def identify(self, template: str) -> TemplateIdentity | None:
        return self._renderer.identify(template)

    def asset_digest(self, template: str, path: str) -> str | None:
        for step in self._steps:
            if digest := Capabilities(step).asset_digest(path):
                return digest
        return self._renderer.asset_digest(template, path)

    def render_job(self, job: RenderJob) -> Rendered:
        try:
            return finish(self._renderer.render_job(job), job, self._steps)
        except RenderError as error:
            for step in self._steps:
                error.args = (Capabilities(step).conceal(str(error), job),)
            raise


class FinishedEngine:
    """Finishes in this process what any engine renders. No document passes it unfinished."""

    def __init__(self, engine: RenderEngine, steps: Sequence[FinishingStep]) -> None:
        self.max_batch_size = engine.max_batch_size
        declared = Capabilities(engine)
        self.concurrent, self.workers = declared.concurrent, declared.workers
        self.renderer = catalog_of(engine)
        self._engine = engine
        self._steps = steps
        self._turn = threading.Lock()  # The engine may be concurrent where a host's step is not.

    def render_batch(self, window: RenderWindow, /) -> list[RenderResult]:
        jobs = {job.offset: job for job in window}
        return [
            self._finished(result, jobs[result.offset]) if isinstance(result, Rendered) else result
            for result in self._engine.render_batch(window)
            if result.offset in jobs
        ]

    def _finished(self, document: Rendered, job: RenderJob) -> RenderResult:
        try:
            with self._turn:
                return finish(document, job, self._steps)
        except FinishError as error:
            return RenderFailed(job.offset, storable(error), error.spec_code)


def finish(document: Rendered, job: RenderJob, steps: Sequence[FinishingStep]) -> Rendered:
    for step in steps:
        try:
            document = step.apply(document, job)
        except (EngineError, FinishError, MemoryError):
            raise
        except Exception as error:
            raise FinishError(f"finishing failed: {type(error).__name__}\n{error}") from error
    return document

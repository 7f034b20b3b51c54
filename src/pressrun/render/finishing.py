"""Puts finishing steps behind a renderer, so that they run where it runs."""

from collections.abc import Sequence

from pressrun.model.errors import EngineError, FinishError, RenderError
from pressrun.model.rendering import Rendered, RenderJob, TemplateIdentity
from pressrun.model.seams import FinishingStep, Renderer, TemplateRenderer
from pressrun.render.renderers import as_template_renderer


class FinishedRenderer:
    def __init__(self, renderer: Renderer | TemplateRenderer, steps: Sequence[FinishingStep]) -> None:
        self._renderer = as_template_renderer(renderer)
        self._steps = steps
        self.is_built_in = getattr(renderer, "is_built_in", False)

    def identify(self, template: str) -> TemplateIdentity | None:
        return self._renderer.identify(template)

    def asset_digest(self, template: str, path: str) -> str | None:
        for step in self._steps:
            if hasattr(step, "asset_digest") and (digest := step.asset_digest(path)):
                return str(digest)
        return self._renderer.asset_digest(template, path)

    def render_job(self, job: RenderJob) -> Rendered:
        try:
            return finish(self._renderer.render_job(job), job, self._steps)
        except RenderError as error:
            for step in self._steps:
                if hasattr(step, "conceal"):
                    error.args = (step.conceal(str(error), job),)
            raise


def finish(document: Rendered, job: RenderJob, steps: Sequence[FinishingStep]) -> Rendered:
    for step in steps:
        try:
            document = step.apply(document, job)
        except (EngineError, FinishError, MemoryError):
            raise
        except Exception as error:
            raise FinishError(f"finishing failed: {type(error).__name__}\n{error}") from error
    return document

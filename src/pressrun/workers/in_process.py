"""Renders on the calling thread."""

from collections.abc import Sequence

from pressrun.model.rendering import RenderJob, RenderResult
from pressrun.model.seams import Renderer, TemplateRenderer
from pressrun.workers.renderers import as_template_renderer, render_one

MAX_BATCH_JOBS = 10_000


class InProcessRenderEngine:
    """It has no time or memory limit, and a renderer that crashes takes the process with it."""

    max_batch_size = MAX_BATCH_JOBS
    concurrent = False

    def __init__(self, renderer: Renderer | TemplateRenderer) -> None:
        self.renderer = as_template_renderer(renderer)

    def render_batch(self, window: Sequence[RenderJob]) -> list[RenderResult]:
        return [render_one(self.renderer, job) for job in window]

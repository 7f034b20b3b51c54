"""Renders on the calling thread."""

import threading
from collections.abc import Sequence
from contextlib import nullcontext

from pressrun.model.rendering import RenderJob, RenderPostponed, RenderResult, RenderWindow
from pressrun.model.seams import Renderer, TemplateRenderer
from pressrun.workers.renderers import as_template_renderer, render_one

MAX_BATCH_JOBS = 10_000


class InProcessRenderEngine:
    """An engine with no workers, so with no time or memory limit. A renderer that crashes ends the run."""

    max_batch_size = MAX_BATCH_JOBS
    concurrent = False

    def __init__(self, renderer: Renderer | TemplateRenderer) -> None:
        self.renderer = as_template_renderer(renderer)
        self._turn = threading.Lock()  # The runs of a press share its engine.

    def render_batch(self, window: Sequence[RenderJob]) -> list[RenderResult]:
        window = window if isinstance(window, RenderWindow) else RenderWindow(list(window))
        results: list[RenderResult] = []
        for job in window:
            if results and window.is_full:
                return results + [RenderPostponed(job.offset) for job in window[len(results) :]]
            with nullcontext() if self.concurrent else self._turn:
                results.append(render_one(self.renderer, job))
            window.hold(results[-1])
        return results

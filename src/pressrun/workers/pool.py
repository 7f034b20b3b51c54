"""Renders on long-lived worker processes."""

import os
import weakref
from collections.abc import Sequence
from typing import Self

import cloudpickle

from pressrun.model.config import DEFAULT_MAX_MEMORY_BYTES
from pressrun.model.errors import ConfigurationError, TemplateError
from pressrun.model.messages import storable
from pressrun.model.rendering import RenderFailed, RenderJob, RenderResult
from pressrun.model.seams import Renderer, TemplateRenderer
from pressrun.workers.dispatcher import Dispatcher
from pressrun.workers.in_process import MAX_BATCH_JOBS
from pressrun.workers.launch import allocator_for
from pressrun.workers.renderers import as_template_renderer
from pressrun.workers.worker import WorkerLimits


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:  # A container sees all of its host's cores, whatever its quota.
        with open("/sys/fs/cgroup/cpu.max") as limit:
            quota, period = map(int, limit.read().split())
    except (OSError, ValueError):
        return cores
    return min(cores, -(-quota // period))


class ProcessPoolRenderEngine:
    """Workers start when there is work, and end with `close`, the engine or the process."""

    max_batch_size = MAX_BATCH_JOBS
    concurrent = True

    def __init__(
        self,
        renderer: Renderer | TemplateRenderer,
        workers: int | None = None,
        timeout_s: float = 60,
        *,
        max_memory_bytes: int = DEFAULT_MAX_MEMORY_BYTES,
        max_jobs_per_worker: int = 10_000,
    ) -> None:
        self.renderer = as_template_renderer(renderer)
        self.workers = usable_cores() if workers is None else workers
        if not (self.workers >= 1 and timeout_s > 0 and max_memory_bytes > 0 and max_jobs_per_worker >= 1):
            raise ConfigurationError("workers, timeout_s and the limits of a worker must be above 0")
        try:
            pickled = cloudpickle.dumps(self.renderer)
        except Exception as error:
            raise ConfigurationError(
                f"the renderer cannot be sent to worker processes ({error}). Have it open its own files and "
                "connections, or render in this process with workers=0 or InProcessRenderEngine."
            ) from error
        self._limits = WorkerLimits(timeout_s, max_memory_bytes, max_jobs_per_worker)
        self._dispatcher = Dispatcher(pickled, self.workers, self._limits, allocator_for(self.renderer))
        self.close = weakref.finalize(self, self._dispatcher.close, os.getpid())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def with_renderer(self, renderer: TemplateRenderer) -> "ProcessPoolRenderEngine":
        """Another engine with the same limits, and workers of its own."""
        limits = self._limits
        return ProcessPoolRenderEngine(
            renderer,
            self.workers,
            limits.timeout_s,
            max_memory_bytes=limits.max_memory_bytes,
            max_jobs_per_worker=limits.max_jobs,
        )

    def render_batch(self, window: Sequence[RenderJob]) -> list[RenderResult]:
        unusable = {}
        for template in {job.template for job in window}:
            try:
                self.renderer.identify(template)  # Takes the snapshot once, here, for all workers.
            except TemplateError as error:
                unusable[template] = storable(error)
        usable = [job for job in window if job.template not in unusable] if unusable else window
        failed = [
            RenderFailed(job.offset, unusable[job.template]) for job in window if job.template in unusable
        ]
        return [*(self._dispatcher.render(usable) if usable else ()), *failed]

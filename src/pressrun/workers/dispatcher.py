"""A pool's workers, which share the jobs of all the windows under way."""

import os
import threading
from collections import deque
from collections.abc import Sequence
from time import monotonic

from pressrun.model.errors import EngineError
from pressrun.model.rendering import RenderJob, RenderResult
from pressrun.workers.worker import Worker, WorkerLimits

_POLICE_INTERVAL_S = 0.05
# A worker is handed about this much work at once: few round trips, and little stuck behind a slow job.
_SHARE_S = 0.05
_START_ATTEMPTS = 3


class _Batch:
    def __init__(self, window: Sequence[RenderJob]) -> None:
        self.size = len(window)
        self.waiting = deque(window)
        self.results: list[RenderResult] = []
        self.error: Exception | None = None
        self.done = threading.Event()


class Dispatcher:
    """A thread tends each worker, and the callers police them while they wait."""

    def __init__(
        self, pickled_renderer: bytes, size: int, limits: WorkerLimits, allocator: str | None
    ) -> None:
        self._pickled_renderer = pickled_renderer
        self._size = size
        self._limits = limits
        self._allocator = allocator
        self._changed = threading.Condition()
        self._batches: list[_Batch] = []
        self._threads: list[threading.Thread] = []
        self._working: dict[Worker, _Batch] = {}
        self._policed_at = 0.0
        self._is_closed = False

    def render(self, window: Sequence[RenderJob]) -> list[RenderResult]:
        batch = _Batch(window)
        abandoned = getattr(window, "abandoned", None) or threading.Event()
        with self._changed:
            self._batches.append(batch)
            while len(self._threads) < self._size and not self._is_closed:
                self._threads.append(threading.Thread(target=self._tend, name="pressrun-worker", daemon=True))
                self._threads[-1].start()
            self._changed.notify_all()
        try:
            while True:
                self._police()
                if batch.done.wait(_POLICE_INTERVAL_S) or abandoned.is_set():
                    break
                if self._is_closed:
                    raise EngineError("the engine is closed")
        finally:
            with self._changed:
                self._batches.remove(batch)
                if not batch.done.is_set() or batch.error:
                    for worker in [worker for worker, its in self._working.items() if its is batch]:
                        worker.kill()
        if batch.error:
            raise batch.error
        return list(batch.results)

    def close(self, owner_id: int) -> None:
        if os.getpid() != owner_id:  # A forked child has no business with its parent's workers.
            return
        with self._changed:
            self._is_closed = True
            for worker in self._working:
                worker.kill()
            self._changed.notify_all()
        for thread in self._threads:
            if thread is not threading.current_thread():
                thread.join()

    def _police(self) -> None:
        with self._changed:
            if monotonic() - self._policed_at < _POLICE_INTERVAL_S:
                return
            self._policed_at = monotonic()
            workers = list(self._working)
        for worker in workers:
            worker.police()

    def _take(self, most: int) -> tuple[_Batch, list[RenderJob]] | None:
        with self._changed:
            while not self._is_closed:
                if batch := next((batch for batch in self._batches if batch.waiting), None):
                    fair = -(-sum(len(batch.waiting) for batch in self._batches) // (2 * self._size))
                    return batch, [
                        batch.waiting.popleft() for _ in range(min(most, fair, len(batch.waiting)))
                    ]
                self._changed.wait()
        return None

    def _tend(self) -> None:
        worker, share = None, 1
        while taken := self._take(min(share, self._limits.max_jobs)):
            batch, jobs = taken
            unstarted: Sequence[RenderJob] = ()
            try:
                if worker is None or not worker.is_fit:
                    self._retire(worker)
                    worker = self._start_worker(batch)
                started = monotonic()
                self._assign(worker, batch)
                unstarted = worker.render(jobs, batch.results.append)
                share = max(1, min(2 * share, int(_SHARE_S * len(jobs) / (monotonic() - started + 1e-6))))
            except Exception as error:
                batch.error = error if isinstance(error, EngineError) else EngineError(repr(error))
                self._retire(worker)
            with self._changed:
                if worker:
                    self._working.pop(worker, None)
                if unstarted:
                    batch.waiting.extendleft(reversed(unstarted))
                    self._changed.notify_all()
                if batch.error or len(batch.results) == batch.size:
                    batch.done.set()
        self._retire(worker)

    def _start_worker(self, batch: _Batch) -> Worker:
        for _ in range(_START_ATTEMPTS):
            worker, is_ready = Worker(self._limits, self._allocator), False
            try:
                self._assign(worker, batch)
                is_ready = worker.load(self._pickled_renderer)
            finally:
                if not is_ready:
                    self._retire(worker)
            if is_ready:
                return worker
        raise EngineError(f"a worker process died or hung while starting, {_START_ATTEMPTS} times in a row")

    def _assign(self, worker: Worker, batch: _Batch) -> None:
        with self._changed:
            if self._is_closed or batch not in self._batches:
                raise EngineError("nobody is waiting for these jobs any more")
            self._working[worker] = batch

    def _retire(self, worker: Worker | None) -> None:
        if worker:
            with self._changed:
                self._working.pop(worker, None)
            worker.close()

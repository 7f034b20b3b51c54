"""Where windows are delivered: submit one, and receive reports in any order."""

import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Protocol

from pressrun.model.checkpoints import Checkpoint
from pressrun.model.config import StreamProcessorConfig
from pressrun.stream.admission import AdmittedJob
from pressrun.stream.collaborators import Collaborators
from pressrun.stream.delivery import Delivery, WindowReport

# A bounded wait, because on Windows an endless one would not see Ctrl-C.
_WAIT_S = 1


class Executor(Protocol):
    @property
    def capacity(self) -> int:
        """How many windows it can work on at once."""

    def submit(self, tasks: list[AdmittedJob]) -> None: ...

    def receive(self, *, block: bool) -> WindowReport | None:
        """The next report, or None if there is none yet."""

    def close(self) -> None:
        """On return nothing can replace a document any more. Reports that are in can still be received."""


class InlineExecutor:
    """Delivers on the calling thread, so a run on a serial engine is deterministic."""

    capacity = 1

    def __init__(self, delivery: Delivery) -> None:
        self._delivery = delivery
        self._reports: list[WindowReport] = []

    def submit(self, tasks: list[AdmittedJob]) -> None:
        self._reports.append(self._delivery.deliver(tasks))

    def receive(self, *, block: bool) -> WindowReport | None:
        return self._reports.pop() if self._reports else None

    def close(self) -> None:
        pass


class ThreadExecutor:
    """Built on bare queues: an interrupt inside `concurrent.futures` can leave one of its locks held."""

    def __init__(self, delivery: Delivery, threads: int) -> None:
        self.capacity = threads
        self._delivery = delivery
        self._windows: SimpleQueue[list[AdmittedJob] | None] = SimpleQueue()
        self._reports: SimpleQueue[WindowReport] = SimpleQueue()
        self._threads = [
            threading.Thread(target=self._work, name="pressrun-window", daemon=True) for _ in range(threads)
        ]
        for thread in self._threads:
            thread.start()

    def submit(self, tasks: list[AdmittedJob]) -> None:
        self._windows.put(tasks)

    def receive(self, *, block: bool) -> WindowReport | None:
        try:
            return self._reports.get(block, _WAIT_S)
        except Empty:
            return None

    def close(self) -> None:
        self._delivery.abandoned.set()
        for _ in self._threads:
            self._windows.put(None)
        for thread in self._threads:
            thread.join()

    def _work(self) -> None:
        while tasks := self._windows.get():
            self._reports.put(self._delivery.deliver(tasks))


OpenExecutor = Callable[[Collaborators, StreamProcessorConfig, Checkpoint], Executor]


def local_executor(parts: Collaborators, config: StreamProcessorConfig, run: Checkpoint) -> Executor:
    delivery = Delivery(parts.engine, parts.committer, parts.retry_policy, parts.clock, config, run)
    if not getattr(parts.engine, "concurrent", False):
        return InlineExecutor(delivery)
    # Every worker may be stuck in a window of its own, while one is committed and one stands ready.
    return ThreadExecutor(delivery, getattr(parts.engine, "workers", 2) + 2)

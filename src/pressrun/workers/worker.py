"""The outside of a worker process: hand it jobs, and kill it when it passes a limit."""

import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from time import monotonic

import msgspec
from msgspec import Struct

from pressrun.model.errors import EngineError
from pressrun.model.rendering import RenderCrashed, RenderJob, RenderResult, RenderTimedOut
from pressrun.workers import wire
from pressrun.workers.launch import launch

_START_TIMEOUT_S = 120
_reply_decoder: msgspec.msgpack.Decoder[wire.Reply] = msgspec.msgpack.Decoder(wire.Reply)


class WorkerLimits(Struct, frozen=True):
    timeout_s: float
    max_memory_bytes: int
    max_jobs: int


class Worker:
    """One thread starts and uses it, and must outlive it. Any thread may call `police` and `kill`."""

    def __init__(self, limits: WorkerLimits, allocator: str | None) -> None:
        self._limits = limits
        self._process = launch(allocator)
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        # What it is busy with, where None is its start, and since when.
        self._busy: tuple[RenderJob | None, float] | None = (None, monotonic())
        self._was_killed = False
        self._kill_result: RenderResult | None = None
        self._jobs_done = 0
        self._memory_bytes = 0
        self._first_memory_bytes = 0

    @property
    def is_fit(self) -> bool:
        """Caches and leaks grow. A worker retires half-way to its limit, so no job is blamed for them."""
        halfway = (self._first_memory_bytes + self._limits.max_memory_bytes) / 2
        worn = self._jobs_done >= self._limits.max_jobs or self._memory_bytes > halfway
        return not worn and not self._was_killed and self._process.poll() is None

    def load(self, pickled_renderer: bytes) -> bool:
        """False if it died before it was ready."""
        try:
            wire.send(self._requests, pickled_renderer)
            self._receive()
        except (EOFError, OSError):
            return False
        self._busy = None
        return True

    def render(
        self, jobs: Sequence[RenderJob], on_result: Callable[[RenderResult], None]
    ) -> Sequence[RenderJob]:
        """Returns the jobs that it never began, if it died."""
        done = 0
        try:
            self._busy = (jobs[0], monotonic())
            wire.send(self._requests, msgspec.msgpack.encode(jobs))
            for job in jobs:
                self._busy = (job, monotonic())
                result = self._receive()
                assert not isinstance(result, wire.Ready)
                on_result(result)
                done += 1
        except (EOFError, OSError):
            self._busy = None
            self.close()
            failure = self._kill_result or RenderCrashed(jobs[done].offset, self._cause_of_death())
            # A kill may land just after the job that earned it has answered.
            if failure.offset == jobs[done].offset:
                on_result(failure)
                done += 1
        self._busy = None
        self._jobs_done += done
        return jobs[done:]

    def police(self) -> None:
        import psutil  # Here, so that a run that renders nothing does not wait for it.

        if self._was_killed or (busy := self._busy) is None:
            return
        (job, since), limits = busy, self._limits
        if job is None:
            if monotonic() - since > _START_TIMEOUT_S:
                self.kill()
            return
        with suppress(psutil.Error):
            self._memory_bytes = psutil.Process(self._process.pid).memory_info().rss
        if self._jobs_done and not self._first_memory_bytes:
            self._first_memory_bytes = self._memory_bytes
        if self._memory_bytes > limits.max_memory_bytes:
            limit = f"{limits.max_memory_bytes / 2**20:,.0f} MB"
            self._kill_result = RenderCrashed(job.offset, f"rendering exceeded the memory limit of {limit}")
            self.kill()
        elif monotonic() - since > limits.timeout_s:
            self._kill_result = RenderTimedOut(
                job.offset, f"rendering timed out after {limits.timeout_s:g} s"
            )
            self.kill()

    def kill(self) -> None:
        self._was_killed = True
        if sys.platform == "win32":
            self._process.kill()
        elif self._process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def close(self) -> None:
        """A renderer has no side effects, so there is nothing for it to finish."""
        self.kill()
        self._process.wait()
        self._replies.close()
        with suppress(OSError):
            self._requests.close()

    def _receive(self) -> RenderResult | wire.Ready:
        reply = _reply_decoder.decode(wire.receive(self._replies))
        if isinstance(reply, wire.Unable):
            raise EngineError(reply.message)
        return reply

    def _cause_of_death(self) -> str:
        code = self._process.returncode
        return f"the worker died: {signal.strsignal(-code) if code < 0 else f'exit code {code}'}"

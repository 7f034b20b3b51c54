"""A progress bar for a terminal, and a plain line now and then for a log."""

import logging
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from time import monotonic
from typing import Self

from pressrun.cli.logs import log
from pressrun.model.errors import PressrunError
from pressrun.model.outcomes import JobTerminalStatus
from pressrun.model.probes import Observation, Step

_BAR_INTERVAL_S = 0.2
_LOG_INTERVAL_S = 10


class Progress:
    """A probe that only counts. A thread of its own does the showing."""

    def __init__(
        self, count_lines: Callable[[], int | None], count_mail: Callable[[], int] | None = None
    ) -> None:
        self._count_mail = count_mail
        self._counter = count_lines
        self._done = threading.Event()
        self._thread = threading.Thread(
            target=self._show_bar if sys.stderr.isatty() else self._show_lines,
            name="pressrun-progress",
            daemon=True,
        )
        self._total_lines: int | None = None
        self._first_line = 0
        self._restart(0)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def observe(self, observation: Observation) -> None:
        if outcome := observation.outcome:
            self._offset = outcome.offset
            self._line = outcome.source_line or outcome.offset
            self._first_line = self._first_line or self._line
            self._failed += outcome.status is JobTerminalStatus.DEAD_LETTERED
        elif observation.step is Step.RUN_STARTED:
            self._restart(observation.offset)
        elif observation.step is Step.FAST_FORWARDED:
            self._offset = self._line = observation.offset
            self._started = monotonic()

    def _restart(self, resumed: int) -> None:
        self._resumed = resumed
        self._offset = self._line = self._first_line = self._failed = 0
        self._started = monotonic()

    def _status(self) -> str:
        if self._offset < self._resumed:
            return f"resuming: {self._offset:,} of {self._resumed:,} earlier records checked"
        elapsed_s = monotonic() - self._started + 1e-6
        parts = [f"{self._offset:,} done", f"{(self._offset - self._resumed) / elapsed_s:,.0f}/s"]
        if self._total_lines and self._line > self._first_line > 0:
            left_s = max(0, self._total_lines - self._line) * elapsed_s / (self._line - self._first_line)
            parts.append(f"{timedelta(seconds=round(left_s))} left")
        parts += [f"{self._count_mail():,} mailed"] if self._count_mail else []
        return ", ".join([*parts, f"{self._failed:,} failed"])

    def _count_lines(self) -> None:
        def count() -> None:
            with suppress(OSError, PressrunError):
                self._total_lines = self._counter()

        threading.Thread(target=count, name="pressrun-count", daemon=True).start()

    def _show_lines(self) -> None:
        if self._done.wait(_LOG_INTERVAL_S / 2):
            return
        self._count_lines()
        while not self._done.wait(_LOG_INTERVAL_S):
            log.log(max(log.getEffectiveLevel(), logging.INFO), "%s", self._status())

    def _show_bar(self) -> None:
        if self._done.wait(_BAR_INTERVAL_S):
            return
        self._count_lines()
        from rich import console, progress  # Here, so that a short run does not wait for it.

        columns = (
            progress.BarColumn(30),
            progress.TaskProgressColumn(),
            progress.TextColumn("{task.description}"),
        )
        with progress.Progress(
            *columns,
            console=console.Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
        ) as bar:
            task = bar.add_task("", total=None)
            while not self._done.wait(_BAR_INTERVAL_S):
                bar.update(
                    task,
                    description=self._status(),
                    completed=self._line,
                    total=self._total_lines,
                    refresh=True,
                )

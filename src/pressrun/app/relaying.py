"""Sends events to a webhook: beside a run, or as a job of its own."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from time import monotonic
from typing import Self

from pressrun.app.state import State
from pressrun.events.backlogs import Backlog, OutboxBacklog, StateBacklog
from pressrun.events.relay import Relay
from pressrun.events.webhook import SECRET_VARIABLE, WebhookSender
from pressrun.model.errors import PressrunError, RunLockedError

_LOCK_POLL_S = 0.25

log = logging.getLogger("pressrun")


@contextmanager
def open_relay(state: str, outbox: str | None, url: str) -> Iterator[tuple[Relay, Backlog, WebhookSender]]:
    with ExitStack() as cleanup:
        sender = cleanup.enter_context(closing(WebhookSender(url, os.environ.get(SECRET_VARIABLE))))
        backlog: Backlog
        if outbox:
            backlog = OutboxBacklog(outbox)
        else:
            backlog = StateBacklog(cleanup.enter_context(State(state, create=False)).database)
        cleanup.enter_context(backlog.lock())
        yield Relay(backlog, sender), backlog, sender


class BackgroundRelay:
    """It has its own thread and its own connection to the state, so no receiver can hold up the run."""

    def __init__(self, state: str, url: str) -> None:
        self._state = state
        self._sender = WebhookSender(url, os.environ.get(SECRET_VARIABLE))
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._work, name="pressrun-relay", daemon=True)

    def __enter__(self) -> Self:
        self._opened = State(self._state)
        self._backlog = StateBacklog(self._opened.database)
        self._relay = Relay(self._backlog, self._sender)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._relay.stop()
        self._ended.set()
        self._thread.join(_LOCK_POLL_S)  # Any longer, and it is waiting for the receiver.
        self._sender.close()
        self._opened.database.close()

    def finish(self, wait_s: float) -> tuple[int, str | None]:
        """Give the receiver a last while. Returns how many events are still pending, and why."""
        self._relay.finish()
        deadline = monotonic() + wait_s
        while self._thread.is_alive() and monotonic() < deadline and self._backlog.count():
            self._thread.join(min(_LOCK_POLL_S, wait_s))
        self._relay.stop()
        self._backlog.flush()
        pending = self._backlog.count()
        return pending, (self._sender.last_problem or "the receiver has not caught up") if pending else None

    def _work(self) -> None:
        while not self._ended.is_set():
            try:
                with self._backlog.lock():
                    return self._relay.follow()
            except RunLockedError:  # Another relay is at work, and takes this run's events too.
                self._ended.wait(_LOCK_POLL_S)
            except PressrunError as error:
                if not self._ended.is_set():
                    log.warning("the relay has stopped, and events stay pending: %s", error)
                return None
        return None

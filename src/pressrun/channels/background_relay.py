"""Sends events to a webhook: beside a run, or as a job of its own."""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from typing import Self

from pressrun.channels.backlogs import Backlog, OutboxBacklog, StateBacklog
from pressrun.channels.relay import Relay
from pressrun.channels.webhook import SECRET_VARIABLE, WebhookSender
from pressrun.model.addresses import receiver_of
from pressrun.model.errors import PressrunError
from pressrun.state.stores import State

_STOP_WAIT_S = 0.25

log = logging.getLogger("pressrun")


@contextmanager
def open_relay(
    state: str, outbox: str | None, url: str, run_id: str | None
) -> Iterator[tuple[Relay, Backlog, WebhookSender]]:
    with ExitStack() as cleanup:
        sender = cleanup.enter_context(closing(WebhookSender(url, os.environ.get(SECRET_VARIABLE))))
        backlog: Backlog
        if outbox:
            backlog = OutboxBacklog(outbox)
        else:
            opened = cleanup.enter_context(State(state, create=False))
            backlog = StateBacklog(opened.database, run_id.__eq__ if run_id else _meant_for(opened, url))
        yield Relay(backlog, sender), backlog, sender


def _meant_for(state: State, url: str) -> Callable[[str], bool]:
    """A receiver that runs have named gets no other receiver's events. A new one stands in for them all."""

    @cache
    def named_by(run_id: str) -> str | None:
        recipe = state.recipes.load(run_id)
        return recipe.receiver if recipe else None

    receiver = receiver_of(url)
    is_new = receiver not in map(named_by, state.checkpoints.run_ids())
    return lambda run_id: is_new or named_by(run_id) in (None, receiver)


class BackgroundRelay:
    """It has its own thread and its own connection to the state, so no receiver can hold up the run.

    Beside those of `run_id`, it takes the events of ended runs that had this receiver or this destination.
    """

    def __init__(self, state: str, url: str, destination: str) -> None:
        self.run_id = ""
        self._address = state
        self._receiver = receiver_of(url)
        self._destination = destination
        self._related: dict[str, bool] = {}
        self._sender = WebhookSender(url, os.environ.get(SECRET_VARIABLE))
        self._has_ended = False
        self._thread = threading.Thread(target=self._work, name="pressrun-relay", daemon=True)

    def __enter__(self) -> Self:
        self._state = State(self._address)
        self._backlog = StateBacklog(self._state.database, self._takes)
        self._relay = Relay(self._backlog, self._sender)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._has_ended = True
        self._relay.stop()
        self._thread.join(_STOP_WAIT_S)  # Any longer, and it is waiting for the receiver.
        self._sender.close()
        self._state.database.close()

    def finish(self, wait_s: float) -> tuple[int, str | None]:
        """Give the receiver a last while. Returns how many events are still pending, and why."""
        self._relay.finish()
        self._thread.join(wait_s)
        self._relay.stop()
        self._backlog.flush()
        pending = self._backlog.count()
        return pending, (self._sender.last_problem or "the receiver has not caught up") if pending else None

    def _takes(self, run_id: str) -> bool:
        if run_id not in self._related:
            its = self._state.recipes.load(run_id)
            self._related[run_id] = bool(
                its and (its.receiver == self._receiver or its.destination == self._destination)
            )
        return run_id == self.run_id or (
            self._related[run_id] and not self._state.checkpoints.is_running(run_id)
        )

    def _work(self) -> None:
        try:
            self._relay.follow()
        except PressrunError as error:
            if not self._has_ended:
                log.warning("the relay has stopped, and events stay pending: %s", error)

"""Delivers a backlog to a receiver: at least once, and in order within a run."""

import logging
import threading
from collections.abc import Iterator
from contextlib import closing
from time import monotonic

from pressrun.channels.backlogs import Backlog, Pending
from pressrun.channels.webhook import Answer, WebhookSender
from pressrun.model.config import RetryPolicy

POLL_S = 0.25
_MAX_PAUSE_S = 60
# Twelve attempts, so that a receiver that merely fails often still gets its events in order.
_BACKOFF = RetryPolicy(max_attempts=12, base_delay_ms=20, max_delay_ms=1000)
_ATTEMPTS = {Answer.FAILED: 12, Answer.BUSY: 12, Answer.REJECTED: 6, Answer.UNREACHABLE: 3}
# More rejections in a row suggest a wrong secret, and not as many faulty events.
_TRUSTED_REJECTIONS = 3
_TRUSTED_FIRST_REJECTIONS = 32  # For a receiver that has accepted nothing, and so cannot be checked.
_SET_ASIDE_RETRY_S = 60

log = logging.getLogger("pressrun")


class _Interrupted(Exception):
    """The receiver can take no event at all for now, or the relay was told to stop."""


class Relay:
    """What it has learned of the receiver outlasts a backlog, which is lost with its database."""

    def __init__(self, sender: WebhookSender) -> None:
        self.delivered = 0
        self.obstacle: Answer | None = None  # What kept the last pass from its end.
        self.pause_s = POLL_S  # Before the next pass. It grows during an outage.
        self._sender = sender
        self._stopping = threading.Event()
        self._set_aside_due = 0.0
        self._last_accepted: Pending | None = None
        self._rejections = 0  # In a row.

    def deliver_pending(self, backlog: Backlog) -> None:
        """Make one pass over the backlog."""
        if self.obstacle is Answer.GONE:
            return
        self.obstacle = None
        try:
            if monotonic() >= self._set_aside_due:  # These come first, since they are the older.
                for event in backlog.set_aside():
                    if self._send(event, attempts=2) is Answer.ACCEPTED:
                        backlog.accepted_after_all(event)
                        self.delivered += 1
                self._set_aside_due = monotonic() + _SET_ASIDE_RETRY_S
            with closing(backlog.queues()) as queues:
                for queue in queues:
                    self._drain(queue, backlog)
        except _Interrupted:
            pass
        finally:
            backlog.flush()
        if self.obstacle is Answer.REJECTED:
            self._set_aside_due = 0
        if self.obstacle and self.pause_s == POLL_S and not self._stopping.is_set():
            log.warning("events stay pending for now: %s", self._sender.last_problem)
        self.pause_s = min(2 * self.pause_s, _MAX_PAUSE_S) if self.obstacle else POLL_S

    def stop(self) -> None:
        """End the pass under way before its next request. Any thread may call it."""
        self._stopping.set()

    def _drain(self, queue: Iterator[Pending], backlog: Backlog) -> None:
        """No event is sent until the one before it is accepted or set aside."""
        for event in queue:
            answer = self._send(event, _BACKOFF.max_attempts)
            self._rejections += answer is Answer.REJECTED
            if answer is Answer.FAILED or self._rejections > _TRUSTED_REJECTIONS:
                if known_good := self._last_accepted or backlog.last_accepted():
                    # An event that the receiver has had before tells an outage from a faulty event.
                    if self._send(known_good, attempts=1) in (answer, Answer.FAILED):
                        self.obstacle = answer
                        return
                    answer = self._send(event, attempts=3)  # The outage may have ended just now.
                elif answer is Answer.FAILED:
                    self.obstacle = answer
                    return
            backlog.passed(event, accepted=answer is Answer.ACCEPTED)
            if answer is Answer.ACCEPTED:
                self.delivered += 1
                continue
            log.warning("the event %s is set aside, to be tried later", event.event_id)
            if self._rejections > _TRUSTED_FIRST_REJECTIONS:
                self.obstacle = answer
                return

    def _send(self, event: Pending, attempts: int) -> Answer:
        """Returns ACCEPTED, REJECTED or FAILED. Any other last answer ends the pass."""
        answers: list[Answer] = []
        answer = Answer.BUSY
        while (quiet_s := self._sender.quiet_s) <= _MAX_PAUSE_S:
            if pause_s := max(quiet_s, _BACKOFF.delay_s(len(answers)) if answers else 0):
                self._stopping.wait(pause_s)
            if self._stopping.is_set():
                raise _Interrupted
            answers.append(answer := self._sender.send(event.event_id, event.body))
            if answer is Answer.ACCEPTED:
                self._last_accepted, self._rejections = event, 0
                return answer
            is_futile = answer is Answer.REJECTED and self._rejections >= _TRUSTED_REJECTIONS
            if is_futile or len(answers) >= attempts or answers.count(answer) >= _ATTEMPTS.get(answer, 1):
                break
        if answer not in (Answer.REJECTED, Answer.FAILED):
            self.obstacle = answer
            raise _Interrupted
        return answer

"""Delivers a backlog to a receiver: at least once, and in order within a run."""

import logging
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from time import monotonic

from pressrun.channels.backlogs import Backlog, Pending
from pressrun.channels.webhook import Answer, WebhookSender
from pressrun.model.config import RetryPolicy

# Twelve attempts, so that a receiver that merely fails often still gets its events in order.
_BACKOFF = RetryPolicy(max_attempts=12, base_delay_ms=20, max_delay_ms=1000)
_ATTEMPTS = {Answer.FAILED: _BACKOFF.max_attempts, Answer.REJECTED: 6, Answer.UNREACHABLE: 3}
_LOOKAHEADS = [2**power for power in range(13)]
_TRUSTED_REJECTIONS = 3
_SET_ASIDE_RETRY_S = 60
_POLL_S = 0.25
_MAX_PAUSE_S = 60

log = logging.getLogger("pressrun")


class _Interrupted(Exception):
    """The receiver cannot be reached, or the relay was told to stop."""


class Relay:
    def __init__(self, backlog: Backlog, sender: WebhookSender) -> None:
        self.delivered = 0
        self._backlog = backlog
        self._sender = sender
        self._stopping = threading.Event()
        self._finishing = threading.Event()
        self._set_aside_due = 0.0

    def deliver_pending(self) -> bool:
        """One pass. False if the receiver seems to be down."""
        try:
            with closing(self._backlog.queues()) as queues:
                drained = [self._drain(queue) for queue in queues]
            if monotonic() >= self._set_aside_due:
                self._set_aside_due = monotonic() + _SET_ASIDE_RETRY_S
                for event in self._backlog.set_aside():
                    if self._send(event, attempts=2) is Answer.ACCEPTED:
                        self._backlog.accepted_after_all(event)
                        self.delivered += 1
        except _Interrupted:
            return False
        finally:
            self._backlog.flush()
        return all(drained)

    def follow(self) -> None:
        """Deliver events as they come, until `finish` or `stop`."""
        pause_s = _POLL_S
        while True:
            is_last = self._finishing.is_set()
            is_up = self.deliver_pending()
            # Events that are left though all went well are with another relay, which is waited for.
            if self._stopping.is_set() or (is_last and not (is_up and self._backlog.is_shared)):
                return
            if is_last:
                self._stopping.wait(_POLL_S)
            if not is_up and pause_s == _POLL_S and not self._stopping.is_set():
                log.warning("events stay pending for now: %s", self._sender.last_problem)
            pause_s = _POLL_S if is_up else min(2 * pause_s, _MAX_PAUSE_S)
            self._finishing.wait(pause_s)

    def finish(self) -> None:
        """Have `follow` make one more pass, and return."""
        self._finishing.set()

    def stop(self) -> None:
        self._stopping.set()
        self._finishing.set()

    def _drain(self, queue: Iterator[Pending]) -> bool:
        ahead: deque[Pending] = deque()
        rejections = 0  # In a row. Many of them suggest a wrong secret, and not as many faulty events.
        while event := ahead.popleft() if ahead else next(queue, None):
            answer = self._send(event, _BACKOFF.max_attempts)
            rejections = 0 if answer is Answer.ACCEPTED else rejections + 1
            if answer is Answer.FAILED or rejections > _TRUSTED_REJECTIONS:
                if not self._accepts_a_later_one(ahead, queue):
                    return False
                rejections = 0
            if answer is Answer.ACCEPTED:
                self.delivered += 1
            else:
                log.warning("the event %s is set aside, to be tried later", event.event_id)
            self._backlog.passed(event, accepted=answer is Answer.ACCEPTED)
        return True

    def _accepts_a_later_one(self, ahead: deque[Pending], queue: Iterator[Pending]) -> bool:
        """Tells an event that breaks the receiver from an outage, in which the order is kept."""
        for distance in _LOOKAHEADS:
            ahead.extend(islice(queue, max(0, distance - len(ahead))))
            if ahead and self._send(ahead[min(distance, len(ahead)) - 1], attempts=1) is Answer.ACCEPTED:
                return True
            if len(ahead) < distance:
                break
        return False

    def _send(self, event: Pending, attempts: int) -> Answer:
        answers: list[Answer] = []
        while True:
            if self._stopping.wait(_BACKOFF.delay_s(len(answers)) if answers else 0):
                raise _Interrupted
            answers.append(answer := self._sender.send(event.event_id, event.body))
            if (
                answer is Answer.ACCEPTED
                or len(answers) >= attempts
                or answers.count(answer) >= _ATTEMPTS[answer]
            ):
                break
        if answer is Answer.UNREACHABLE:
            raise _Interrupted
        return answer

"""Sends messages over several connections, within a rate, and tries again what may yet succeed."""

import heapq
import itertools
import threading
from time import monotonic
from typing import Protocol

from pressrun.channels.mail.connection import Connection, NotAcceptedError, Verdict
from pressrun.channels.mail.server import Server
from pressrun.model.errors import PressrunError
from pressrun.model.resources import start_thread

MAX_ATTEMPTS = 7
FIRST_PAUSE_S = 0.25  # It doubles with each attempt, so all of them take 16 s.
_MAX_PAUSE_S = 60
_IDLE_S = 5
_MESSAGES_TO_GROW = 25
_CLOSE_WAIT_S = 2  # A thread that takes longer is still connecting, and has no message.
# So many messages in a row that have used up their attempts are an outage.
_MAX_GIVEN_UP = 20


class Job(Protocol):
    """One message. One thread at a time calls it."""

    def is_wanted(self) -> bool:
        """False once its command has stopped. It then stays owed."""

    def attempt(self, connection: Connection) -> bool:
        """Settle it and record that, or raise `NotAcceptedError`. Returns whether the server has taken it."""

    def give_up(self, error: NotAcceptedError) -> None:
        """Record the last attempt's failure."""

    def abandon(self, reason: BaseException) -> None:
        """It stays owed. `reason` must stop its command."""


class Pool:
    """A thread for each connection. It connects when there is work, and hangs up when there has been none.

    Until one login has succeeded, only one is tried at a time, so a wrong password locks no account. A
    connection that the server refuses while others work waits for ever longer, and holds up no message. Each
    time that the server says it is busy, the pool makes do with one fewer, and then slowly grows again.
    """

    def __init__(self, server: Server, connections: int | None, per_minute: float | None) -> None:
        self._size = connections or server.connections
        self.accepted = 0
        self._server = server
        self._interval_s = 60 / per_minute if per_minute else 0
        self._changed = threading.Condition()  # Guards the fields below.
        self._queue: list[tuple[float, int, int, Job]] = []  # When it is due, its number, and its attempts.
        self._numbers = itertools.count()
        self._threads: list[threading.Thread] = []
        self._next_send = 0.0
        self._allowed = self._size
        self._open = self._opening = 0
        self._failed_connections = self._given_up = 0  # In a row.
        self._next_connection = 0.0
        self._is_closed = False

    def add(self, job: Job) -> None:
        with self._changed:
            heapq.heappush(self._queue, (monotonic(), next(self._numbers), 0, job))
            if len(self._threads) < self._size:
                self._threads.append(start_thread(self._work, "pressrun-mail"))
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        deadline = monotonic() + _CLOSE_WAIT_S
        for thread in self._threads:
            thread.join(max(0, deadline - monotonic()))

    def _work(self) -> None:
        refusals, not_before = 0, 0.0
        while self._wait_to_connect(not_before):
            if connection := self._connect():
                try:
                    self._serve(connection)
                finally:
                    with self._changed:
                        self._open -= 1
                        self._changed.notify_all()
                    connection.close()
            refusals = 0 if connection else refusals + 1
            not_before = monotonic() + _pause_s(refusals) if refusals else 0

    def _wait_to_connect(self, not_before: float) -> bool:
        with self._changed:
            while not self._is_closed:
                wait_s = None
                self._drop_unwanted()
                room = self._allowed - self._open if self._open else 1
                if self._opening < min(room, len(self._queue)):
                    start = not_before if self._open else self._next_connection
                    # Under a rate limit, an idle connection takes the next message before a new one is made.
                    turn = self._next_send + (self._interval_s if self._open else 0)
                    if (wait_s := max(start, turn, self._queue[0][0]) - monotonic()) <= 0:
                        self._opening += 1
                        return True
                self._changed.wait(wait_s)
            return False

    def _connect(self) -> Connection | None:
        connection = problem = None
        try:
            connection = Connection(self._server)
        except NotAcceptedError as error:
            problem = error
        except Exception as error:
            problem = NotAcceptedError(Verdict.STOP, self._server.conceal(str(error)))
        with self._changed:
            if problem is None:
                self._open += 1
                self._failed_connections = 0
            elif not self._open:
                self._failed_connections += 1
                self._next_connection = monotonic() + _pause_s(self._failed_connections)
                if problem.verdict is Verdict.STOP or self._failed_connections >= MAX_ATTEMPTS:
                    self._stop(problem)
            self._opening -= 1
            self._changed.notify_all()
        return connection

    def _serve(self, connection: Connection) -> None:
        while connection.is_open and (taken := self._take()):
            attempts, job = taken
            try:
                try:
                    if job.attempt(connection):
                        self._after_success()
                except NotAcceptedError as error:
                    self._after_failure(job, attempts + 1, error)
            except BaseException as error:
                job.abandon(error)
                return

    def _after_success(self) -> None:
        with self._changed:
            self.accepted += 1
            self._given_up = 0
            if self.accepted % _MESSAGES_TO_GROW == 0 and self._allowed < self._size:
                self._allowed += 1
                self._changed.notify_all()

    def _after_failure(self, job: Job, attempts: int, error: NotAcceptedError) -> None:
        if error.verdict is Verdict.BUSY:
            with self._changed:
                self._allowed = max(1, self._allowed - 1)
        if error.is_temporary and attempts < MAX_ATTEMPTS:
            self._put_back(job, attempts)
            return
        self._given_up += error.is_temporary and not error.is_of_recipient
        if error.verdict is Verdict.STOP or self._given_up >= _MAX_GIVEN_UP:
            job.abandon(PressrunError(str(error)))
            with self._changed:
                self._stop(error)
        else:
            job.give_up(error)

    def _put_back(self, job: Job, attempts: int) -> None:
        with self._changed:
            heapq.heappush(
                self._queue, (monotonic() + _pause_s(attempts), next(self._numbers), attempts, job)
            )
            self._changed.notify_all()

    def _take(self) -> tuple[int, Job] | None:
        with self._changed:
            idle_until = monotonic() + _IDLE_S
            while not self._is_closed and (now := monotonic()) < idle_until:
                self._drop_unwanted()
                due = max(self._queue[0][0], self._next_send) if self._queue else idle_until
                if due <= now:
                    self._next_send = now + self._interval_s
                    return heapq.heappop(self._queue)[2:]
                self._changed.wait(min(due, idle_until) - now)
            return None

    def _drop_unwanted(self) -> None:
        while self._queue and not self._queue[0][3].is_wanted():
            heapq.heappop(self._queue)

    def _stop(self, problem: NotAcceptedError) -> None:
        queue, self._queue = self._queue, []
        self._failed_connections = self._given_up = 0
        for *_, job in queue:
            job.abandon(PressrunError(str(problem)))


def _pause_s(attempts: int) -> float:
    return float(min(FIRST_PAUSE_S * 2 ** min(attempts - 1, 10), _MAX_PAUSE_S))

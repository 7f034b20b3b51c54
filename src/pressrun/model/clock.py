"""The clock that a run uses, which a test may replace."""

import time
from datetime import UTC, datetime
from typing import Protocol


class Clock(Protocol):
    """Dates receipts and events, and waits between attempts. It may be called from several threads."""

    def now(self) -> datetime | float:
        """A datetime, or seconds since the epoch."""

    def sleep(self, seconds: float) -> None: ...


class SystemClock:
    def now(self) -> datetime:
        return datetime.now(UTC)

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


def utc_now(clock: Clock) -> datetime:
    return as_utc(clock.now())


def as_utc(time: datetime | float) -> datetime:
    return time.astimezone(UTC) if isinstance(time, datetime) else datetime.fromtimestamp(time, UTC)

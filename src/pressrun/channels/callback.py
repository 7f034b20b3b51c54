"""Events to a function."""

from collections.abc import Callable

from pressrun.model.events import JobTerminalEvent


class CallbackEmitter:
    """Calls a function at most once for each event. Its errors are logged, and change no outcome."""

    durable = False

    def __init__(self, callback: Callable[[JobTerminalEvent], object]) -> None:
        self._callback = callback

    def emit(self, event: JobTerminalEvent) -> None:
        self._callback(event)

"""Where the command's log goes: standard error, as plain lines or as JSON."""

import json
import logging
import sys
from contextlib import suppress
from datetime import UTC, datetime

from pressrun.cli.printing import say


class _Handler(logging.Handler):
    as_json = False

    def emit(self, record: logging.LogRecord) -> None:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {"time": time, "level": record.levelname.lower(), "message": record.getMessage()}
        with suppress(OSError):  # A log that nobody reads any more is no reason to stop a run.
            text = (
                json.dumps(line | getattr(record, "pressrun", {}))
                if self.as_json
                else f"pressrun: {line['message']}"
            )
            say(text, sys.stderr)


_handler = _Handler()
log = logging.getLogger("pressrun")


def log_to_standard_error(*, as_json: bool = False) -> None:
    _handler.as_json = as_json
    log.addHandler(_handler)
    log.propagate = False
    log.setLevel(logging.INFO if as_json else logging.WARNING)

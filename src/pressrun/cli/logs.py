"""Where the command's log goes: standard error, as plain lines or as JSON."""

import json
import logging
import sys
from datetime import UTC, datetime

from pressrun.cli.printing import say


class _Handler(logging.Handler):
    as_json = False

    def emit(self, record: logging.LogRecord) -> None:
        if not self.as_json:
            say(f"pressrun: {record.getMessage()}", sys.stderr)
            return
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {"time": time, "level": record.levelname.lower(), "message": record.getMessage()}
        sys.stderr.write(f"{json.dumps(line | getattr(record, 'pressrun', {}))}\n")


_handler = _Handler()
log = logging.getLogger("pressrun")


def log_to_standard_error(*, as_json: bool = False) -> None:
    _handler.as_json = as_json
    log.addHandler(_handler)
    log.propagate = False
    log.setLevel(logging.INFO if as_json else logging.WARNING)

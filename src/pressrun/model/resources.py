"""Names the limit that was reached when the machine refuses a thread, a process or an open file."""

import errno
import threading
from collections.abc import Callable

from pressrun.model.errors import EngineError

NO_MORE_THREADS = (
    "the machine allows no more threads or processes. Raise `ulimit -u` or the container's limit on "
    "processes, or use fewer --workers"
)
NO_MORE_FILES = "the machine allows no more open files. Raise `ulimit -n`, or use fewer --workers"


def start_thread(work: Callable[[], object], name: str) -> threading.Thread:
    """Start a daemon thread, or raise `EngineError`."""
    thread = threading.Thread(target=work, name=name, daemon=True)
    try:
        thread.start()
    except RuntimeError:
        raise EngineError(NO_MORE_THREADS) from None
    return thread


def shortage_behind(error: BaseException | None) -> str | None:
    """What the machine has run out of, if that caused this error. No record is to blame for it."""
    while error is not None:
        if isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE):
            return NO_MORE_FILES
        if isinstance(error, RuntimeError) and str(error) == "can't start new thread":
            return NO_MORE_THREADS
        error = error.__cause__ or error.__context__
    return None

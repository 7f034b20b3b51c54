"""Names the limit that was reached when the machine refuses a thread, a process or an open file."""

import errno
import re
import threading
from collections.abc import Callable
from traceback import walk_tb

from pressrun.model.errors import EngineError, StoreError

_NO_MORE_THREADS = (
    "the machine allows no more threads or processes. Raise `ulimit -u` or the container's limit on "
    "processes, or use fewer --workers"
)
_NO_MORE_FILES = "the machine allows no more open files. Raise `ulimit -n`, or use fewer --workers"
_SPARE_THREADS = 8


def start_thread(work: Callable[[], object], name: str) -> threading.Thread:
    """Start a daemon thread, or raise `EngineError`."""
    thread = threading.Thread(target=work, name=name, daemon=True)
    try:
        thread.start()
    except RuntimeError:
        raise EngineError(_NO_MORE_THREADS) from None
    return thread


def check_spare_threads() -> None:
    """Raise `EngineError` if the machine is within a few threads of its limit."""
    done, threads = threading.Event(), []
    try:
        for _ in range(_SPARE_THREADS):
            threads.append(start_thread(done.wait, "pressrun-spare"))
    finally:
        done.set()
        for thread in threads:
            thread.join()


def shortage_behind(error: BaseException | None) -> str | None:
    """What the machine has run out of, if that caused this error. No record is to blame for it."""
    while error is not None:
        if _lacks_files(error):
            return _NO_MORE_FILES
        if _lacks_threads(error):
            return _NO_MORE_THREADS
        error = error.__cause__ or error.__context__
    return None


def _lacks_files(error: BaseException) -> bool:
    if isinstance(error, StoreError):  # The cloud client's library gives only a text.
        return f"(os error {errno.EMFILE})" in str(error)
    return isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE)


def _lacks_threads(error: BaseException) -> bool:
    if isinstance(error, BlockingIOError):  # A lock or a socket raises the same.
        return "subprocess" in (frame.f_globals.get("__name__") for frame, _ in walk_tb(error.__traceback__))
    if type(error).__name__ == "PanicException":  # From a library in Rust, such as Typst.
        return bool(re.search("ThreadPoolBuildError|spawn.* thread", str(error)))
    return isinstance(error, RuntimeError) and str(error) == "can't start new thread"

"""Locks on names, as single bytes of one empty file. A file for each would cost more than a form's render."""

import os
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pressrun.model.origins import digest_of
from pressrun.state.database import TryLock

# Linux ties such a lock to the open file. Elsewhere two presses in one process would share it.
HAS_BYTE_LOCKS = sys.platform == "linux" and sys.maxsize > 2**32


@contextmanager
def byte_locks(path: Path) -> Iterator[TryLock]:
    import fcntl

    def set_lock(kind: int, start: int, length: int) -> None:
        fcntl.fcntl(file, fcntl.F_OFD_SETLK, struct.pack("hhqqi0q", kind, os.SEEK_SET, start, length, 0))

    def try_lock(name: str) -> bool:
        try:
            set_lock(fcntl.F_WRLCK, int(digest_of(name)[:15], 16), 1)
        except (BlockingIOError, PermissionError):
            return False
        return True

    with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb", buffering=0) as file:
        if os.geteuid() == 0:  # The state's owner must be able to open it later.
            owner = path.parent.stat()
            with suppress(PermissionError):
                os.fchown(file.fileno(), owner.st_uid, owner.st_gid)
        try:
            yield try_lock
        finally:
            set_lock(fcntl.F_UNLCK, 0, 0)  # Closing would not do, if a forked child has the file too.

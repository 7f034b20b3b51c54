"""A private temporary folder. If its process is killed, the next one to need such a folder removes it."""

import os
import shutil
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock

_PREFIX = "pressrun-scratch-"


class Scratch:
    def __init__(self) -> None:
        _remove_orphans()
        os.makedirs(
            tempfile.gettempdir(), exist_ok=True
        )  # A cleaner may have removed it since it was chosen.
        self.path = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
        lock = _lock_of(self.path)
        lock.acquire()
        (self.path / "locked").touch()  # Until now, a free lock did not mean that the owner is gone.
        self.close = weakref.finalize(self, _remove, self.path, lock, os.getpid())


def _lock_of(folder: Path) -> BaseFileLock:
    return FileLock(folder / "lock", timeout=0, thread_local=False)


def _remove(folder: Path, lock: BaseFileLock, owner_id: int) -> None:
    if os.getpid() == owner_id:
        lock.release()
        shutil.rmtree(folder, ignore_errors=True)


def _remove_orphans() -> None:
    for marker in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/locked"):
        with suppress(OSError):  # It is in use, or another user's.
            is_ours = not hasattr(os, "getuid") or marker.parent.lstat().st_uid == os.getuid()
            if is_ours:
                lock = _lock_of(marker.parent)
                lock.acquire()
                _remove(marker.parent, lock, os.getpid())

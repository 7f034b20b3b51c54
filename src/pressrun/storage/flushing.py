"""Makes what is written survive a power cut: a file, a folder's entries, or a whole file system at once."""

import ctypes
import os
import re
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from time import monotonic

if sys.platform == "darwin":
    import fcntl

# On a network or FUSE file system `syncfs` may do nothing, and before this kernel it hid failed writes.
_TRUSTED_FILE_SYSTEMS = ("ext4", "xfs")
_TRUSTED_KERNEL = (5, 8)
_MIN_FILES = 16
_QUICK_S_PER_FILE = 0.001
_HELD_UP_S = 0.25
_REST_FACTOR = 100


def flush_file(descriptor: int) -> None:
    if sys.platform == "darwin":
        with suppress(OSError):  # Not every file system has it.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def flush_files(paths: Sequence[str]) -> None:
    with ExitStack() as cleanup:
        descriptors = []
        for path in paths:
            # Windows flushes only through a handle that may write.
            descriptors.append(os.open(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY))
            cleanup.callback(os.close, descriptors[-1])
            if sys.platform == "linux":
                # Starts the write-out now, so that a batch waits for the disk once and not once a file.
                os.posix_fadvise(descriptors[-1], 0, 0, os.POSIX_FADV_DONTNEED)
        for descriptor in descriptors:
            flush_file(descriptor)


def flush_path(path: str) -> None:
    """Flush a file or a folder's entries. Windows cannot do either through a handle that only reads."""
    if sys.platform != "win32":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            flush_file(descriptor)
        finally:
            os.close(descriptor)


def make_folder(path: str, mode: int = 0o777) -> None:
    """Make a folder and its parents so that they survive a power cut."""
    path = os.path.abspath(path)
    if not os.path.isdir(path):
        parent = os.path.dirname(path)
        if parent != path:
            make_folder(parent)
        os.makedirs(path, mode, exist_ok=True)
        flush_path(parent)


class FileSystem:
    """One `syncfs` costs a third less than an fsync of each file, but also writes out other programs' data.

    So it is used only while files come by the thousand a second, and rests when it has been held up.
    """

    def __init__(self, device: int) -> None:
        self.is_trusted = _is_trusted(device)  # A local disk, on which `syncfs` can be relied on.
        self._asked_at = self._resting_until = float("-inf")

    def takes_at_once(self, files: int) -> bool:
        """Asked once for each batch, which is how it knows the pace."""
        before, self._asked_at = self._asked_at, monotonic()
        is_busy = files >= _MIN_FILES and self._asked_at - before < files * _QUICK_S_PER_FILE
        return self.is_trusted and is_busy and self._asked_at >= self._resting_until

    def flush(self, descriptor: int) -> None:
        """It raises for the writes that have failed since `descriptor` was opened."""
        started = monotonic()
        _syncfs(descriptor)
        os.fsync(descriptor)  # Without a journal, ext4 leaves the last blocks in the drive's cache.
        if (spent_s := monotonic() - started) > _HELD_UP_S:
            self._resting_until = started + _REST_FACTOR * spent_s


file_system_on = cache(FileSystem)


def _is_trusted(device: int) -> bool:
    if sys.platform != "linux":
        return False
    kernel = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
    mount = rf"^\d+ \d+ {os.major(device)}:{os.minor(device)} .* - ({'|'.join(_TRUSTED_FILE_SYSTEMS)}) "
    with suppress(OSError):
        mounts = Path("/proc/self/mountinfo").read_bytes()
        return kernel >= _TRUSTED_KERNEL and bool(re.search(mount.encode(), mounts, re.MULTILINE))
    return False


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def _syncfs(descriptor: int) -> None:
    if _libc().syncfs(descriptor):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))

"""Makes what is written survive a power cut: a file, a folder's entries, or a whole file system at once."""

import ctypes
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from time import monotonic

if sys.platform == "darwin":
    import fcntl

# On a network or FUSE file system `syncfs` may do nothing, and before this kernel it hid failed writes.
_TRUSTED_FILE_SYSTEMS = ("ext4", "xfs")
_TRUSTED_KERNEL = (5, 8)
_LOCAL_FILE_SYSTEMS = (*_TRUSTED_FILE_SYSTEMS, "btrfs", "ext3", "f2fs", "overlay", "tmpfs", "zfs")
_MIN_FILES = 16
_QUICK_S_PER_FILE = 0.002
_HELD_UP_S = 0.25
_REST_FACTOR = 100


def flush_file(descriptor: int) -> None:
    if sys.platform == "darwin":
        with suppress(OSError):  # Not every file system has it.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def flush_files(paths: Sequence[str]) -> None:
    """Flush each file. Only one is open at a time, so a low limit on open files does no harm."""
    if sys.platform == "linux" and len(paths) > 1:
        for path in paths:
            # Starts the write-out now, so that a batch waits for the disk once and not once a file.
            with _opened(path, os.O_RDONLY) as descriptor:
                os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
    for path in paths:
        # Windows flushes only through a handle that may write.
        with _opened(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY) as descriptor:
            flush_file(descriptor)


def flush_path(path: str) -> None:
    """Flush a file or a folder's entries. Windows cannot do either through a handle that only reads."""
    if sys.platform != "win32":
        with _opened(path, os.O_RDONLY) as descriptor:
            flush_file(descriptor)


@contextmanager
def _opened(path: str, flags: int) -> Iterator[int]:
    descriptor = os.open(path, flags)
    try:
        yield descriptor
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
    """The file system on one device, and whether to flush all of it at once, with `syncfs`.

    That costs a third less than an fsync of each file, but also writes out other programs' data. So it is
    used only while over 500 files come each second, and not for a while after it has been slow.
    """

    def __init__(self, device: int) -> None:
        kind = _kind_of(device)
        self.is_local = kind in _LOCAL_FILE_SYSTEMS  # Certainly not shared with another machine.
        self.is_trusted = kind in _TRUSTED_FILE_SYSTEMS and _kernel() >= _TRUSTED_KERNEL  # For `syncfs`.
        self._asked_at = self._resting_until = float("-inf")

    def takes_at_once(self, files: int) -> bool:
        """Whether to flush this batch with `flush`. Ask once for each batch, so that it knows the pace."""
        before, self._asked_at = self._asked_at, monotonic()
        is_busy = files >= _MIN_FILES and self._asked_at - before < files * _QUICK_S_PER_FILE
        return self.is_trusted and is_busy and self._asked_at >= self._resting_until

    def flush(self, descriptor: int) -> None:
        """Flush it all. This raises for any write that has failed since `descriptor` was opened."""
        started = monotonic()
        _syncfs(descriptor)
        os.fsync(descriptor)  # Without a journal, ext4 leaves the last blocks in the drive's cache.
        if (spent_s := monotonic() - started) > _HELD_UP_S:
            self._resting_until = started + _REST_FACTOR * spent_s


file_system_on = cache(FileSystem)


def _kind_of(device: int) -> str:
    """The type of the file system on a device, such as ext4. Empty if it cannot be found out."""
    if sys.platform != "linux":
        return ""
    mount = rf"^\d+ \d+ {os.major(device)}:{os.minor(device)} .* - (\S+) "
    with suppress(OSError):
        if found := re.search(mount.encode(), Path("/proc/self/mountinfo").read_bytes(), re.MULTILINE):
            return found[1].decode()
    return ""


def _kernel() -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def _syncfs(descriptor: int) -> None:
    if _libc().syncfs(descriptor):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))

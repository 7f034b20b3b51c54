"""Files that are written and flushed out of sight, before they get their final names."""

import os
import secrets
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256

if sys.platform != "win32":
    import fcntl

RESERVED_PREFIX = ".pressrun-"
# One for each host, since a lock on a folder does not reach across a network file system.
_STAGING_NAME = f"{RESERVED_PREFIX}staging-{sha256(socket.gethostname().encode()).hexdigest()[:8]}"
_CREATE_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


def flush_file(descriptor: int) -> None:
    if sys.platform == "darwin":
        with suppress(OSError):  # Not every file system has it.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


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


class Staging:
    def __init__(self, folder: str) -> None:
        self.paths: list[str] = []
        self._prefix = os.path.join(folder, secrets.token_hex(8))
        self._unflushed: list[int] = []

    def add(self, data: bytes) -> str:
        path = f"{self._prefix}-{len(self.paths)}.tmp"
        descriptor = os.open(path, _CREATE_FLAGS, 0o666)
        self.paths.append(path)
        self._unflushed.append(descriptor)
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(descriptor, rest) :]
        if sys.platform == "linux":
            # Starts the write-out now, so that a batch waits for the disk once and not once a file.
            os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
        return path

    def flush(self) -> None:
        while self._unflushed:
            flush_file(self._unflushed[-1])
            os.close(self._unflushed.pop())

    def discard(self) -> None:
        while self._unflushed:
            os.close(self._unflushed.pop())
        for path in self.paths:
            with suppress(FileNotFoundError):
                os.unlink(path)


@contextmanager
def staging_in(root: str) -> Iterator[Staging]:
    folder = os.path.join(root, _STAGING_NAME)
    with _shared(folder):
        staging = Staging(folder)
        try:
            yield staging
        finally:
            staging.discard()


@contextmanager
def _shared(folder: str) -> Iterator[None]:
    """Hold the staging folder. The last one out removes it, with whatever killed writers left there."""
    if sys.platform == "win32":
        with suppress(FileExistsError):
            os.mkdir(folder)
        yield
    else:
        while True:  # It goes round again only when another writer has just removed the folder.
            with suppress(FileExistsError):
                os.mkdir(folder)
            with suppress(FileNotFoundError):
                descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
                fcntl.flock(descriptor, fcntl.LOCK_SH)
                if _is_at(descriptor, folder):
                    break
                os.close(descriptor)
        try:
            yield
        finally:
            with suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if _is_at(descriptor, folder):
                    for name in os.listdir(descriptor):
                        os.unlink(name, dir_fd=descriptor)
                    os.rmdir(folder)
            os.close(descriptor)


def _is_at(descriptor: int, path: str) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), os.lstat(path))
    except FileNotFoundError:
        return False

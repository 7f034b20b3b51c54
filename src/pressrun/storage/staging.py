"""Files that are written and flushed out of sight, before they get their final names."""

import os
import secrets
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256

from pressrun.storage.flushing import file_system_on, flush_file

if sys.platform != "win32":
    import fcntl

RESERVED_PREFIX = ".pressrun-"
# One for each host, since a lock on a folder does not reach across a network file system.
_STAGING_NAME = f"{RESERVED_PREFIX}staging-{sha256(socket.gethostname().encode()).hexdigest()[:8]}"
_CREATE_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


class Staging:
    """For about `files` files. All are durable once `flush` returns."""

    def __init__(self, folder: str, files: int) -> None:
        self.paths: list[str] = []
        self._prefix = os.path.join(folder, secrets.token_hex(8))
        self._unflushed: list[int] = []
        file_system = file_system_on(os.stat(folder).st_dev)
        self._file_system = file_system if file_system.suits(files) else None

    def add(self, data: bytes) -> str:
        path = f"{self._prefix}-{len(self.paths)}.tmp"
        descriptor = os.open(path, _CREATE_FLAGS, 0o666)
        self.paths.append(path)
        self._unflushed.append(descriptor)
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(descriptor, rest) :]
        if sys.platform == "linux" and not self._file_system:
            # Starts the write-out now, so that a batch waits for the disk once and not once a file.
            os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
        return path

    def flush(self) -> None:
        if self._file_system:
            self._file_system.flush(self._unflushed[0])
        else:
            for descriptor in self._unflushed:
                flush_file(descriptor)
        self._close()

    def discard(self) -> None:
        self._close()
        for path in self.paths:
            with suppress(FileNotFoundError):
                os.unlink(path)

    def _close(self) -> None:
        while self._unflushed:
            os.close(self._unflushed.pop())


@contextmanager
def staging_in(root: str, files: int = 1) -> Iterator[Staging]:
    folder = os.path.join(root, _STAGING_NAME)
    with _shared(folder):
        staging = Staging(folder, files)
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

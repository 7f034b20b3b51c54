"""Files that are written and flushed out of sight, before they get their final names."""

import os
import socket
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from hashlib import sha256

from pressrun.storage.flushing import file_system_on, flush_files

if sys.platform != "win32":
    import fcntl

RESERVED_PREFIX = ".pressrun-"
# One for each host, since a lock on a folder does not reach across a network file system.
_STAGING_NAME = f"{RESERVED_PREFIX}staging-{sha256(socket.gethostname().encode()).hexdigest()[:8]}"
_CREATE_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


class StagingFolder:
    """The hidden folder, for as long as it is held. Many threads may stage and flush at once."""

    def __init__(self, root: str, descriptor: int | None) -> None:
        self.path = staging_path(root)
        self._descriptor = descriptor
        self._file_system = file_system_on(os.stat(self.path).st_dev)
        self._turn = threading.Lock()
        self._failure: OSError | None = None

    def flush(self, paths: Sequence[str]) -> None:
        if self._descriptor is None or not self._file_system.suits(len(paths)):
            return flush_files(paths)
        with self._turn:
            # A failed write is reported once, and may have been that of any thread's files.
            if self._failure is None:
                try:
                    return self._file_system.flush(self._descriptor)
                except OSError as error:
                    self._failure = error
            raise self._failure


def staging_path(root: str) -> str:
    return os.path.join(root, _STAGING_NAME)


def stage(folder: str, data: bytes) -> str:
    path = f"{folder}{os.sep}{os.urandom(12).hex()}.tmp"
    descriptor = os.open(path, _CREATE_FLAGS, 0o666)
    try:
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(descriptor, rest) :]
    finally:
        os.close(descriptor)
    return path


def remove_files(paths: Iterable[str]) -> None:
    for path in paths:
        with suppress(FileNotFoundError):
            os.unlink(path)


@contextmanager
def staging_in(root: str) -> Iterator[StagingFolder]:
    """Hold the staging folder. The last one out removes it, with whatever killed writers left there."""
    folder = staging_path(root)
    if sys.platform == "win32":
        with suppress(FileExistsError):
            os.mkdir(folder)
        yield StagingFolder(root, None)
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
            yield StagingFolder(root, descriptor)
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

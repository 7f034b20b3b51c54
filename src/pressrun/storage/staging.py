"""Files that are written and flushed out of sight, before they get their final names.

Each writer has a folder of its own, and locks it. One that is not locked is that of a killed writer.
"""

import errno
import os
import shutil
import socket
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from hashlib import sha256

from pressrun.storage.flushing import file_system_on, flush_files

if sys.platform != "win32":
    import fcntl

RESERVED_PREFIX = ".pressrun-"
# A lock does not reach across a network file system, and one user may not write in another's folder.
_WRITER = f"{socket.gethostname()} {os.getuid() if hasattr(os, 'getuid') else ''}"
_STAGING_NAME = f"{RESERVED_PREFIX}staging-{sha256(_WRITER.encode()).hexdigest()[:8]}"
_CREATE_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


class StagingFolder:
    def __init__(self, path: str, descriptor: int | None) -> None:
        self.path = path
        self._descriptor = descriptor
        self._file_system = file_system_on(os.stat(path).st_dev)

    def flush(self, paths: Sequence[str]) -> None:
        if self._descriptor is not None and self._file_system.takes_at_once(len(paths)):
            self._file_system.flush(self._descriptor)
        else:
            flush_files(paths)

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)


def new_staging_path(root: str) -> str:
    return os.path.join(root, _STAGING_NAME, os.urandom(8).hex())


def stage(folder: str, data: bytes) -> str:
    path = f"{folder}{os.sep}{os.urandom(12).hex()}.tmp"
    descriptor = os.open(path, _CREATE_FLAGS, 0o666)
    try:
        try:
            rest = memoryview(data)
            while rest:
                rest = rest[os.write(descriptor, rest) :]
        finally:
            os.close(descriptor)
    except OSError:
        remove_files([path])
        raise
    return path


def remove_files(paths: Iterable[str]) -> None:
    for path in paths:
        with suppress(FileNotFoundError):
            os.unlink(path)


@contextmanager
def staging_at(path: str) -> Iterator[StagingFolder]:
    """Make and hold a `new_staging_path`. At the end it goes, with all that is left in it."""
    descriptor = _take(path)
    try:
        _clear_away_beside(path)
        yield StagingFolder(path, descriptor)
    finally:
        shutil.rmtree(path, ignore_errors=True)
        with suppress(OSError):  # It holds another writer's folder.
            os.rmdir(os.path.dirname(path))
        if descriptor is not None:
            os.close(descriptor)


def _take(path: str) -> int | None:
    while True:  # It goes round again only when another writer has just removed one of the folders.
        with suppress(FileExistsError):
            os.mkdir(os.path.dirname(path))
        with suppress(FileNotFoundError):
            if stat.S_ISLNK(os.lstat(os.path.dirname(path)).st_mode):
                raise OSError(errno.ELOOP, f"{_STAGING_NAME} is a link")
            with suppress(FileExistsError):
                os.mkdir(path)
            if sys.platform == "win32":
                return None
            with suppress(BlockingIOError):
                descriptor = _locked(path)
                if os.path.isdir(path):
                    return descriptor
                os.close(descriptor)


def _clear_away_beside(path: str) -> None:
    parent, own = os.path.split(path)
    for name in set(os.listdir(parent)) - {own}:
        with suppress(OSError):  # Its writer is alive, or has just removed it.
            descriptor = _locked(os.path.join(parent, name))
            shutil.rmtree(os.path.join(parent, name), ignore_errors=True)
            os.close(descriptor)


def _locked(path: str) -> int:
    if sys.platform != "win32":
        descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            os.close(descriptor)
            raise
        return descriptor
    raise OSError("Windows cannot lock a folder")

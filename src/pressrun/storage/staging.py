"""Files that are written and flushed out of sight, before they get their final names.

Each writer has a staging folder of its own, and locks it. One that is not locked is that of a killed writer.
"""

import errno
import os
import shutil
import socket
import stat
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from hashlib import sha256
from itertools import islice

from pressrun.model.commits import ObjectWrite
from pressrun.storage.flush import file_system_on, flush_files

if sys.platform != "win32":
    import fcntl

RESERVED_PREFIX = ".pressrun-"
_STAGING_PREFIX = f"{RESERVED_PREFIX}staging-"
# One user may not write in another's folder, so each user's staging folders have a parent of their own.
_PARENT_NAME = f"{_STAGING_PREFIX}u{'' if sys.platform == 'win32' else os.getuid()}"
_HOST = sha256(socket.gethostname().encode(errors="replace")).hexdigest()[:8]
# A lock does not reach across a network file system. There, another host's folder goes once it is this old.
_ABANDONED_AFTER_S = 3600
_SWEPT_ENTRIES = 10_000
_CREATE_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_EXCL
if sys.platform == "win32":
    _CREATE_FLAGS |= os.O_BINARY


class StagingFolder:
    """A folder that `staging_in` has made and locked. Any thread may call it."""

    def __init__(self, path: str, descriptor: int | None) -> None:
        self.path = path
        self.inherited_rights = inherited_rights(path)
        self._descriptor = descriptor
        self._file_system = file_system_on(os.stat(path).st_dev)
        self._turn = threading.Lock()
        self._failure: OSError | None = None

    def flush(self, paths: Sequence[str]) -> None:
        """Make these files of the folder durable. Once that has failed, it always fails."""
        with self._turn:
            # `syncfs` reports a failed write once, and it may have been that of any batch.
            if self._failure:
                raise self._failure
            try:
                if self._descriptor is not None and self._file_system.takes_at_once(len(paths)):
                    self._file_system.flush(self._descriptor)
                else:
                    flush_files(paths)
            except OSError as error:
                self._failure = error
                raise

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)


class StagedWrite(ObjectWrite, frozen=True):
    """A write whose bytes are not in `data`, but in a file that is not flushed yet."""

    folder: StagingFolder | None = None
    path: str = ""
    file_size: int = 0

    @property
    def size(self) -> int:
        return self.file_size


def stage(folder: str, data: bytes) -> str:
    """Write a new file into a staging folder, and return its path."""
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
        with suppress(FileNotFoundError):
            os.unlink(path)
        raise
    return path


def inherited_rights(folder: str) -> object:
    """What a new file inherits from a folder: group and default ACL. It is only for comparing folders."""
    if sys.platform != "linux":
        return folder  # There is no way to read it, so no two folders count as alike.
    status = os.stat(folder)
    rights: list[object] = [status.st_gid if status.st_mode & stat.S_ISGID else None]
    for acl in ("system.posix_acl_default", "system.nfs4_acl"):
        with suppress(OSError):
            rights.append(os.getxattr(folder, acl))
    return tuple(rights)


@contextmanager
def staging_in(folder: str) -> Iterator[StagingFolder]:
    """Make and hold a staging folder. At the end it goes, with all that is left in it."""
    parent = os.path.join(folder, _PARENT_NAME)
    _remove_leftovers(parent)
    path, descriptor = _take_new_folder(parent)
    try:
        yield StagingFolder(path, descriptor)
    finally:
        if descriptor is not None:
            os.close(descriptor)  # First, since removing needs a descriptor, and there may be no other.
        shutil.rmtree(path, ignore_errors=True)
        with suppress(OSError):  # It holds another writer's folder.
            os.rmdir(parent)


def remove_all_leftovers(folder: str) -> None:
    """Remove what killed writers left under any user's name, unless the folder is too large to list."""
    with suppress(OSError), os.scandir(folder) as entries:  # A drop folder may not be listed.
        for entry in islice(entries, _SWEPT_ENTRIES):
            if entry.name.startswith(_STAGING_PREFIX):
                _remove_leftovers(entry.path)


def _take_new_folder(parent: str) -> tuple[str, int | None]:
    while True:  # It goes round again only when another writer has just removed one of the folders.
        # A new name each time, since a writer that locked the last folder may yet remove it by name.
        path = os.path.join(parent, f"{_HOST}-{os.urandom(8).hex()}")
        with suppress(FileExistsError):
            os.mkdir(parent)
        with suppress(FileNotFoundError, BlockingIOError):
            if stat.S_ISLNK(os.lstat(parent).st_mode):
                raise OSError(errno.ELOOP, f"{_PARENT_NAME} is a link")
            if sys.platform == "win32":
                os.mkdir(path)
                return path, None
            os.mkdir(path, 0o700)  # A file may be on its way to a folder that others cannot read.
            descriptor = _locked(path)
            if os.path.isdir(path):
                return path, descriptor
            os.close(descriptor)


def _remove_leftovers(parent: str) -> None:
    """Remove the folders of killed writers, and then the parent, whose rights may be out of date."""
    with suppress(OSError):  # There is none, or it holds a living writer's folder.
        status = os.lstat(parent)
        if not stat.S_ISDIR(status.st_mode):
            return
        locks_reach_all = file_system_on(status.st_dev).is_local
        for name in os.listdir(parent):
            path = os.path.join(parent, name)
            with suppress(OSError):  # Its writer is alive, or has just removed it.
                is_old = time.time() - os.lstat(path).st_mtime > _ABANDONED_AFTER_S
                if locks_reach_all or name.startswith(_HOST) or is_old:
                    descriptor = _locked(path)
                    shutil.rmtree(path, ignore_errors=True)
                    os.close(descriptor)
        os.rmdir(parent)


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

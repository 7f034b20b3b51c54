"""A folder as a storage client. The bucket is the folder's path, and the folder must exist."""

import errno
import hashlib
import os
import stat
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby

from pressrun.model.commits import ObjectWrite, StoredObject
from pressrun.model.errors import CommitIntegrityError, RenderManifestError, StoreError
from pressrun.model.targets import check_key
from pressrun.storage import stamps
from pressrun.storage.batching import BatchingClient
from pressrun.storage.flushing import flush_path
from pressrun.storage.staging import RESERVED_PREFIX, new_staging_path, stage, staging_at

# Staged files are open while they are flushed. Together these keep within the usual limit on open files.
_BATCH_FILES = 128 if sys.platform == "linux" else 32
_CONCURRENT_BATCHES = threading.BoundedSemaphore(4)
# Once staging has worked in the root, these belong to one key and not to the whole folder.
_FAULTS_OF_ONE_KEY = {
    errno.EACCES,
    errno.EILSEQ,
    errno.EINVAL,
    errno.EISDIR,
    errno.ELOOP,
    errno.ENAMETOOLONG,
    errno.ENOTDIR,
    errno.EXDEV,
}
# Unlike POSIX's, Windows's rename refuses an occupied name, and needs no hard links.
_create_name = os.rename if sys.platform == "win32" else os.link


class FolderStorageClient(BatchingClient):
    """Writes a file under a hidden name, flushes it, links it to its final name and flushes the folder."""

    durable = True
    concurrent = True

    def write_batch(self, writes: Sequence[ObjectWrite]) -> list[bool | Exception]:
        results: list[bool | Exception] = []
        for root, group in groupby(writes, lambda write: write.bucket):
            same_root = list(group)
            for start in range(0, len(same_root), _BATCH_FILES):
                with _CONCURRENT_BATCHES:
                    results += self._write(root, same_root[start : start + _BATCH_FILES])
        return results

    def describe(self, bucket: str, key: str) -> StoredObject | None:
        _check_key(key)
        path = os.path.join(bucket, key)
        try:
            with _blaming(key):
                folders = _folders_down_to(bucket, key, create=False)
                if not stat.S_ISREG(os.lstat(path).st_mode):
                    raise RenderManifestError(f"the name is taken by a folder or a link\n{path}")
                with open(path, "rb") as file:
                    digest = hashlib.file_digest(file, "sha256").hexdigest()
                    stored = StoredObject(
                        digest, file.tell(), stamps.read(bucket, key, file.fileno(), digest)
                    )
            # Its writer may have been killed before it flushed the name.
            for unflushed in (path, *folders):
                flush_path(unflushed)
        except FileNotFoundError:
            os.stat(bucket)  # A folder that has gone is an outage, not an absent object.
            return None
        return stored

    def read(self, bucket: str, key: str) -> bytes | None:
        try:
            with open(os.path.join(bucket, key), "rb") as file:
                return file.read()
        except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
            return None

    def probe(self, bucket: str, prefix: str = "") -> bool:
        try:
            with staging_at(new_staging_path(bucket)) as staging:
                path = stage(staging.path, b"")
                staging.flush([path])
                _create_name(path, f"{path}.a")
                return os.path.exists(f"{path}.A")
        except OSError as error:
            raise StoreError(
                f"{bucket} cannot be written: {error.strerror}. It must be a folder that you may write to, "
                "on a file system with hard links."
            ) from None

    def _flush_staged(self, paths: Sequence[str]) -> None:
        raise CommitIntegrityError("a document is in a file that this client did not ask for")

    def _write(self, root: str, writes: Sequence[ObjectWrite]) -> list[bool | Exception]:
        with staging_at(new_staging_path(root)) as staging:
            staged, sidecars = [], {}
            for write in writes:
                staged.append(write.staged.path if write.staged else stage(staging.path, write.data))
                packed = write.stamp and stamps.pack(write.stamp, write.sha256)
                if not packed or stamps.attach(staged[-1], packed):
                    continue
                # A create that is about to lose must leave the stamp of an equal file as it is.
                if write.replace or not os.path.lexists(os.path.join(root, write.key)):
                    sidecars[stamps.sidecar_key(write.key, write.sha256)] = stage(staging.path, packed)
            if theirs := [write.staged.path for write in writes if write.staged]:
                self._flush_staged(theirs)
            if ours := [path for path in (*staged, *sidecars.values()) if path.startswith(staging.path)]:
                staging.flush(ours)

            folders: dict[str, list[str]] = {}
            for key, path in sidecars.items():
                _publish(root, key, path, folders, replace=True)
            _flush_folders(folders)

            results: list[bool | Exception] = []
            for write, path in zip(writes, staged, strict=True):
                try:
                    _check_key(write.key)
                    with _blaming(write.key):
                        results.append(_publish(root, write.key, path, folders, replace=write.replace))
                except RenderManifestError as error:
                    results.append(error)
            _flush_folders(folders)
        return results


def _check_key(key: str) -> None:
    check_key(key)
    if key.lower().startswith(RESERVED_PREFIX):
        raise RenderManifestError(f"unsafe name: {RESERVED_PREFIX}* is pressrun's own\n{key!r}")


@contextmanager
def _blaming(key: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _FAULTS_OF_ONE_KEY:
            raise
        raise RenderManifestError(f"the folder cannot take this name: {error.strerror}\n{key!r}") from None


def _publish(root: str, key: str, staged: str, folders: dict[str, list[str]], *, replace: bool) -> bool:
    """`folders` gathers, for each parent, the folders to flush."""
    parent = key.rpartition("/")[0]
    if parent not in folders:
        folders[parent] = _folders_down_to(root, key, create=True)
    try:
        (os.replace if replace else _create_name)(staged, os.path.join(root, key))
    except FileExistsError:
        return False
    return True


def _flush_folders(folders: dict[str, list[str]]) -> None:
    for folder in {folder for chain in folders.values() for folder in chain}:
        flush_path(folder)
    folders.clear()


def _folders_down_to(root: str, key: str, *, create: bool) -> list[str]:
    folders = [root]
    for segment in key.split("/")[:-1]:
        folder = os.path.join(folders[-1], segment)
        if create:
            with suppress(FileExistsError):
                os.mkdir(folder)
        status = os.lstat(folder)
        is_link = stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", False)
        if is_link and not _is_folder_within(folder, root):
            raise RenderManifestError(f"unsafe name: a link leads it out of the folder\n{key!r}")
        folders.append(folder)
    return folders


def _is_folder_within(link: str, root: str) -> bool:
    inside = os.path.join(os.path.realpath(root), "")
    return os.path.isdir(link) and os.path.join(os.path.realpath(link), "").startswith(inside)

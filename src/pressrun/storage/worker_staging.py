"""Has each worker write its document into a staging folder, so that only a handle to the file comes back.

Receiving, digesting and writing documents would otherwise be half of the coordinator's work. Flushing a file
and giving it its final name stay with the committer.
"""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from hashlib import sha256

from msgspec.structs import replace

from pressrun.model.commits import CommitReceipt, CommitRequest, ObjectWrite
from pressrun.model.rendering import Rendered, RenderJob
from pressrun.storage.committer import ObjectStorageCommitter
from pressrun.storage.flush import file_system_on
from pressrun.storage.folder import FolderStorageClient
from pressrun.storage.staging import StagedWrite, StagingFolder, stage


def suits_workers(root: str) -> bool:
    """Whether workers may write into this folder. A stalled network would count against their time limit."""
    return file_system_on(os.stat(root).st_dev).is_trusted


class StagingStep:
    """The last step in a worker. Only a `StagedCommitter` on the same folder can commit its documents."""

    settings: Mapping[str, str] = {}

    def __init__(self, folder: StagingFolder) -> None:
        self._path = folder.path

    def apply(self, document: Rendered, job: RenderJob) -> Rendered:
        # If the folder is full or gone, the document travels as bytes, and its commit finds out which.
        with suppress(OSError):
            if pdf := document.pdf:
                name = stage(self._path, pdf)[len(self._path) :]
                return replace(document, pdf=b"", handle=f"{name} {sha256(pdf).hexdigest()} {len(pdf)}")
        return document


class StagedCommitter(ObjectStorageCommitter):
    """Commits to a folder the files that a `StagingStep` wrote, and removes them."""

    def __init__(self, folder: StagingFolder) -> None:
        super().__init__(FolderStorageClient(), "file")
        self._folder = folder

    def commit_batch(self, requests: Sequence[CommitRequest]) -> list[CommitReceipt | Exception]:
        try:
            return super().commit_batch(requests)
        finally:
            for request in requests:
                if request.handle:
                    with suppress(FileNotFoundError):
                        os.unlink(self._folder.path + request.handle.partition(" ")[0])

    def abandon(self) -> None:
        """Remove the files that still wait. On a full disk, the last checkpoint needs their room."""
        self._folder.remove()

    def _first_write(self, request: CommitRequest) -> ObjectWrite:
        if not request.handle:
            return super()._first_write(request)
        target, (name, digest, size) = request.target, request.handle.split()
        file = (self._folder, self._folder.path + name, int(size))
        return StagedWrite(target.container, target.key, b"", digest, request.stamp, False, *file)

"""Has each worker write its document into a staging folder, so that only its path comes back.

Receiving, digesting and writing documents would otherwise be half of the coordinator's work. Flushing a file
and giving it its final name stay with the committer.
"""

import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from msgspec.structs import replace

from pressrun.model.commits import StagedFile
from pressrun.model.rendering import Rendered, RenderJob
from pressrun.storage.flushing import file_system_on
from pressrun.storage.folder import FolderStorageClient
from pressrun.storage.staging import StagingFolder, new_staging_path, stage


def suits_workers(root: str) -> bool:
    """Only a local disk does. A network that stalled would count against a document's time limit."""
    nearest = next(folder for folder in (Path(root), *Path(root).parents) if os.path.exists(folder))
    return file_system_on(os.stat(nearest).st_dev).is_trusted


class WorkerStaging:
    """The last finishing step, whose documents only a `WorkerStagedClient` can commit."""

    def __init__(self, root: str) -> None:
        self.settings: dict[str, str] = {}
        self.path = new_staging_path(root)

    def apply(self, document: Rendered, job: RenderJob) -> Rendered:
        # If the folder is full or gone, the document travels as bytes, and its commit finds out which.
        with suppress(OSError):
            if pdf := document.pdf:
                staged = StagedFile(stage(self.path, pdf), sha256(pdf).hexdigest(), len(pdf))
                return replace(document, pdf=b"", staged=staged)
        return document


class WorkerStagedClient(FolderStorageClient):
    """`workers_folder` must be held from before the first document is staged until the workers have ended."""

    def __init__(self, workers_folder: StagingFolder) -> None:
        self._folder = workers_folder
        self._turn = threading.Lock()
        self._failure: OSError | None = None

    def discard_staged(self) -> None:
        self._folder.remove()

    def _flush_staged(self, paths: Sequence[str]) -> None:
        with self._turn:
            # `syncfs` reports a failed write once, and it may have been that of any batch.
            if self._failure is None:
                try:
                    return self._folder.flush(paths)
                except OSError as error:
                    self._failure = error
            raise self._failure

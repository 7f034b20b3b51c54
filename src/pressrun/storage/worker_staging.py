"""Has each worker write its document into the staging folder, so that only its name reaches the coordinator.

Receiving, digesting and writing documents would otherwise be half of the coordinator's work. Flushing a file
and giving it its final name stay with the committer.
"""

import os
from contextlib import AbstractContextManager, nullcontext
from hashlib import sha256
from pathlib import Path

from msgspec.structs import replace

from pressrun.model.commits import StagedFile
from pressrun.model.errors import EngineError
from pressrun.model.rendering import Rendered, RenderJob
from pressrun.storage.flushing import file_system_on
from pressrun.storage.folder import FolderStorageClient
from pressrun.storage.staging import StagingFolder, stage, staging_path


def suits_workers(root: str) -> bool:
    """Only a local disk does. A network that stalled would count against a document's time limit."""
    nearest = next(folder for folder in (Path(root), *Path(root).parents) if os.path.exists(folder))
    return file_system_on(os.stat(nearest).st_dev).is_trusted


class WorkerStaging:
    """The last finishing step, whose documents only a `WorkerStagedClient` can commit."""

    def __init__(self, root: str) -> None:
        self.settings: dict[str, str] = {}
        self._root = root
        self._folder = staging_path(root)

    def apply(self, document: Rendered, job: RenderJob) -> Rendered:
        try:
            path = stage(self._folder, document.pdf)
        except OSError as error:
            raise EngineError(f"{self._root} cannot be written: {error.strerror}") from None
        staged = StagedFile(path, sha256(document.pdf).hexdigest(), len(document.pdf))
        return replace(document, pdf=b"", staged=staged)


class WorkerStagedClient(FolderStorageClient):
    """For the one folder whose `staging` is held from before the first worker starts until the last ends."""

    takes_staged_files = True

    def __init__(self, staging: StagingFolder) -> None:
        self._staging = staging

    def _staging_in(self, root: str) -> AbstractContextManager[StagingFolder]:
        return nullcontext(self._staging)

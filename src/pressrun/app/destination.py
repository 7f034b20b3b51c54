"""Where a run's documents go."""

import os
import random
from collections.abc import Iterable
from pathlib import Path

from pressrun.model.errors import ConfigurationError
from pressrun.model.targets import OutputObjectKey
from pressrun.render.assets import FOLDER_NAME
from pressrun.storage.committer import ObjectStorageCommitter
from pressrun.storage.folder import FolderStorageClient
from pressrun.storage.staging import make_folder

_SAMPLED_DOCUMENTS = 2000


class Destination:
    def __init__(self, out: str) -> None:
        self._folder = os.path.realpath(local_folder(out, "--out"))
        self._client = FolderStorageClient()
        self.root = OutputObjectKey("file", self._folder, "")
        self.committer = ObjectStorageCommitter(self._client, "file")

    def open(self) -> bool:
        """Make sure that it can take a commit. Returns whether it ignores letter case in names."""
        create_folder(self._folder, "--out")
        try:
            return self._client.probe_folds_names(self._folder)
        except OSError as error:
            raise ConfigurationError(
                f"--out {self._folder} cannot be written: {error.strerror}. It must be a folder that you may "
                "write to, on a file system with hard links."
            ) from None

    def sample_missing(self, delivered: Iterable[OutputObjectKey]) -> tuple[int, list[OutputObjectKey]]:
        """How many of the targets were looked at, and those of them that are gone."""
        targets = list(dict.fromkeys(delivered))
        sample = random.sample(targets, min(len(targets), _SAMPLED_DOCUMENTS))
        return len(sample), [
            target for target in sample if not os.path.isfile(Path(target.container, target.key))
        ]


def local_folder(path: str, option: str) -> str:
    folder = os.path.expanduser(path.removeprefix("file://"))
    if "://" in folder:
        raise ConfigurationError(f"{option} must be a folder, not a {folder.partition(':')[0]}:// address")
    return folder


def create_folder(path: str, option: str, mode: int = 0o777) -> str:
    folder = local_folder(path, option)
    try:
        make_folder(folder, mode)
    except OSError as error:
        reason = "a file is in the way" if isinstance(error, FileExistsError) else error.strerror
        raise ConfigurationError(f"{option} {path} cannot be made a folder: {reason}") from None
    return folder


def check_outside_assets(template_root: Path, paths: dict[str, str | None]) -> None:
    """Any record may pull a file of `assets/` into its document."""
    for option, path in paths.items():
        place = Path(path or template_root).resolve()
        within = (
            place.relative_to(template_root.resolve()).parts
            if place.is_relative_to(template_root.resolve())
            else ()
        )
        if FOLDER_NAME in within or place.is_relative_to((template_root / FOLDER_NAME).resolve()):
            raise ConfigurationError(f"{option} may not lie in {FOLDER_NAME}/, which every record can read")

"""Folders that options name."""

import os
from pathlib import Path

from pressrun.model.errors import ConfigurationError
from pressrun.render.assets import FOLDER_NAME
from pressrun.storage.flushing import make_folder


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
    root, assets = template_root.resolve(), (template_root / FOLDER_NAME).resolve()
    for option, path in paths.items():
        place = Path(path).resolve() if path and "://" not in path else root
        within = place.relative_to(root).parts if place.is_relative_to(root) else ()
        if FOLDER_NAME in within or place.is_relative_to(assets):
            raise ConfigurationError(f"{option} may not lie in {FOLDER_NAME}/, which every record can read")

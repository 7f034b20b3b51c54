"""Folders that options name."""

import os

from pressrun.model.errors import ConfigurationError
from pressrun.storage.flush import make_folder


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


def check_folder(path: str, option: str) -> None:
    """Refuse, without making anything, a folder that could not be made or written."""
    nearest = os.path.abspath(local_folder(path, option))
    while not os.path.lexists(nearest):
        nearest = os.path.dirname(nearest)
    if not os.path.isdir(nearest):
        raise ConfigurationError(f"{option} {path} cannot be made a folder: a file is in the way")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise ConfigurationError(f"{option} {path} cannot be written: you may not write in {nearest}")

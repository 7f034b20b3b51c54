"""Writes a shipped example into a folder."""

from importlib.resources import files
from pathlib import Path

from pressrun.app.destination import create_folder
from pressrun.model.errors import ConfigurationError


def write_example(name: str, directory: Path) -> None:
    """A file that is there already stays as it is, since it may hold the user's edits."""
    create_folder(str(directory), "the demo's folder")
    for file in (files("pressrun") / "examples" / name).iterdir():
        path = directory / file.name
        try:
            if not path.exists():
                path.write_bytes(file.read_bytes())
        except OSError as error:
            raise ConfigurationError(f"{path} cannot be written: {error.strerror}") from None

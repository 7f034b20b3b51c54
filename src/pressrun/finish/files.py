"""The files that finishing options name."""

from pathlib import Path

from pressrun.model.errors import ConfigurationError


def read_option_file(path: str, option: str) -> bytes:
    try:
        return Path(path).expanduser().read_bytes()
    except OSError as error:
        raise ConfigurationError(f"{option} {path} cannot be read: {error.strerror}") from None

"""The files and variables that finishing reads before a run."""

from pathlib import Path

from pressrun.model.errors import ConfigurationError

PASSPHRASE_VARIABLE = "PRESSRUN_SIGN_PASSPHRASE"


def read_option_file(path: str, option: str) -> bytes:
    try:
        return Path(path).expanduser().read_bytes()
    except OSError as error:
        raise ConfigurationError(f"{option} {path} cannot be read: {error.strerror}") from None

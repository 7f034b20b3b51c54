"""Reads an AWS profile's settings. They count even where variables give the keys and boto3 is absent."""

import configparser
import os

from pressrun.model.errors import StoreError


def profile_settings() -> dict[str, str] | None:
    """The chosen profile's settings for S3, with its nested ones. None if there are no profiles at all."""
    chosen = os.environ.get("AWS_PROFILE") or os.environ.get("AWS_DEFAULT_PROFILE")
    name = chosen or "default"
    config = _sections("AWS_CONFIG_FILE", "~/.aws/config")
    credentials = _sections("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials")
    places = (
        None if name != "default" else config.get(name),
        config.get(f"profile {name}"),
        credentials.get(name),
    )
    found = [section for section in places if section is not None]
    if chosen and not found:
        raise StoreError(f"there is no AWS profile {chosen}")
    if not (config or credentials):
        return None
    profile = {key: value for section in found for key, value in section.items()}
    services = config.get(f"services {profile['services']}") if "services" in profile else {}
    if services is None:
        raise StoreError(
            f"the AWS profile {name} names the services {profile['services']}, which are not defined"
        )
    return profile | _nested(profile.get("s3", "")) | _nested(services.get("s3", ""))


def _sections(variable: str, default_path: str) -> dict[str, dict[str, str]]:
    path = os.path.expanduser(os.environ.get(variable) or default_path)
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read(path, encoding="utf-8-sig")
    except (configparser.Error, UnicodeError):  # Its message would quote a line, which may hold a key.
        raise StoreError(f"the AWS profiles in {path} cannot be parsed") from None
    return {" ".join(name.replace('"', "").split()): dict(parser[name]) for name in parser.sections()}


def _nested(block: str) -> dict[str, str]:
    pairs = (line.partition("=") for line in block.splitlines())
    return {key.strip(): value.strip() for key, _, value in pairs if value}

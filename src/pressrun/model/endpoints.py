"""The HTTP addresses that options give."""

from urllib3.util import Url, parse_url

from pressrun.model.errors import ConfigurationError


def http_url(text: str, option: str) -> Url:
    """A refusal does not repeat the text, any part of which may be a secret."""
    try:
        url = parse_url(text)
    except ValueError:
        url = Url()
    if url.scheme not in ("http", "https") or not url.host or url.port == 0:
        raise ConfigurationError(f"{option} must be an http:// or https:// URL")
    return url

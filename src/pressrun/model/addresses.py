"""URLs as they may be printed and stored."""

import re

from pressrun.model.origins import digest_of

# Up to the last @, since people leave an @ or a / in a password unescaped.
_PASSWORD = re.compile(r"(://[^:/@]*):.*@", re.DOTALL)
_SECRET_PARAMETER = re.compile(
    r"(?<=[?&])[\w-]*(?:password|secret|token|sig|key|code)[\w-]*=[^&]*&?", re.IGNORECASE
)


def without_secrets(url: str) -> str:
    if "://" not in url:
        return url
    return _PASSWORD.sub(r"\1@", _SECRET_PARAMETER.sub("", url)).rstrip("?&")


def is_plain(url: str) -> bool:
    """Whether it has neither a user nor a query, in either of which any text may be a secret."""
    return "@" not in url and "?" not in url


def receiver_of(url: str) -> str:
    """Names a webhook's receiver in the state, whatever credentials it is called with."""
    return digest_of("receiver", ascii(re.sub(r"(?<=://).*@|\?.*", "", url).rstrip("/")))

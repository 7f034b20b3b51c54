"""URLs as they may be printed and stored."""

import re

# Up to the last @, since people leave an @ or a / in a password unescaped.
_PASSWORD = re.compile(r"(://[^:/@]*):.*@", re.DOTALL)
_SECRET_PARAMETER = re.compile(r"(?<=[?&])\w*(?:password|secret|token|sig|key)\w*=[^&]*&?", re.IGNORECASE)


def without_secrets(url: str) -> str:
    if "://" not in url:
        return url
    return _PASSWORD.sub(r"\1@", _SECRET_PARAMETER.sub("", url)).rstrip("?&")

"""Where a document goes."""

import re

from msgspec import Struct

from pressrun.model.errors import RenderManifestError

MAX_SEGMENT_BYTES = 255
MAX_KEY_BYTES = 1024

_FORBIDDEN_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f\\:\ud800-\udfff]")


class OutputObjectKey(Struct, frozen=True, array_like=True):
    """A key in a bucket. For the scheme `file`, the container is the path of a folder."""

    scheme: str
    container: str
    key: str

    def __str__(self) -> str:
        return f"{self.scheme}://{self.container}/{self.key}"

    def to_dict(self) -> dict[str, str]:
        return {"scheme": self.scheme, "container": self.container, "key": self.key}


def check_key(key: str) -> None:
    """Raise `RenderManifestError` for a key that could leave its container or that a store would alter."""
    if problem := _problem_with(key):
        raise RenderManifestError(f"unsafe name: it {problem}\n{key[:MAX_KEY_BYTES]!r}")


def _problem_with(key: str) -> str | None:
    if not key:
        return "is empty"
    if found := _FORBIDDEN_CHARACTER.search(key):
        return f"contains {found[0]!r}"
    if key.startswith("/"):
        return "is an absolute path"
    encoded = key.encode()
    if len(encoded) > MAX_KEY_BYTES:
        return f"is longer than {MAX_KEY_BYTES:,} bytes"
    for segment in encoded.split(b"/"):
        if segment in (b"", b".", b".."):
            return "has an empty, '.' or '..' part"
        if len(segment) > MAX_SEGMENT_BYTES:
            return f"has a part longer than {MAX_SEGMENT_BYTES} bytes"
    return None

"""What a document is made from. Users store these digests, so their recipes never change."""

from hashlib import sha256
from typing import Self

import msgspec
from msgspec import Struct

from pressrun.model.targets import OutputObjectKey

# The files that a record chose, as sorted pairs of path and SHA-256.
Assets = tuple[tuple[str, str], ...]

_PART_DIGITS = 16


def digest_of(*parts: object) -> str:
    return sha256(msgspec.json.encode(parts)).hexdigest()


class Origin(Struct, frozen=True, array_like=True):
    """The digest that is known before rendering, and its parts in short, to say which of them changed."""

    digest: str
    template: str
    data: str
    settings: str
    date: str | None

    @classmethod
    def of(cls, template: str, data: str, settings: str, date: str | None) -> Self:
        """`template`, `data` and `settings` are digests. `date` is given where the template reads it."""
        digest = digest_of("origin", template, data, settings, date)
        return cls(digest, template[:_PART_DIGITS], data[:_PART_DIGITS], settings[:_PART_DIGITS], date)

    def with_assets(self, assets: Assets) -> str:
        """The whole origin. Assets are known only after rendering, so their digest is a suffix."""
        return self.digest + digest_of("assets", assets) if assets else self.digest

    def differences(self, other: "Origin") -> list[str]:
        if self.digest == other.digest:
            return []
        parts = ("data", "template", "settings", "date")
        changed = [part for part in parts if getattr(self, part) != getattr(other, part)]
        if None in (self.date, other.date) and "date" in changed:
            changed.remove("date")  # It is the template that began or ceased to read it.
        return changed or ["data"]


def derived_key(origin: str, target: OutputObjectKey) -> str:
    return digest_of("key", origin, target)


def delivery_id(origin: str, target: OutputObjectKey) -> str:
    return digest_of("delivery", origin, target)

"""What passes between the stream, the committer and a storage client."""

from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from pressrun.model.targets import OutputObjectKey


class Stamp(Struct, frozen=True):
    """Stored with an object, so that a replay recognises it and an older job leaves it alone."""

    origin: str | None  # Hexadecimal. None where the renderer has no identity.
    run_started_us: int
    offset: int
    replaces: str | None = None

    def is_later_than(self, other: "Stamp") -> bool:
        return (self.run_started_us, self.offset) > (other.run_started_us, other.offset)


class StoredObject(Struct, frozen=True):
    sha256: str
    size: int | None = None
    stamp: Stamp | None = None


class StagedFile(Struct, frozen=True):
    """A document that a worker has written into the destination under a hidden name, and not yet flushed."""

    path: str
    sha256: str
    size: int


class ObjectWrite(Struct, frozen=True):
    """One write for a client: a conditional create, or with `replace` an atomic replacement."""

    bucket: str
    key: str
    data: bytes
    sha256: str
    stamp: Stamp | None = None
    replace: bool = False
    staged: StagedFile | None = None  # In place of `data`, only for a client that has `discard_staged`.

    @property
    def size(self) -> int:
        return self.staged.size if self.staged else len(self.data)


class CommitRequest(Struct, frozen=True):
    job_id: str
    target: OutputObjectKey
    data: bytes
    overwrite: bool = False
    stamp: Stamp | None = None
    staged: StagedFile | None = None  # In place of `data`. The committer removes it.


class CommitReceipt(Struct, frozen=True, array_like=True):
    """Proof of delivery. On a reuse `bytes_written` is 0, and the rest describes the stored object."""

    job_id: str
    target: OutputObjectKey
    sha256: str
    bytes_written: int
    idempotent_reuse: bool
    committed_at: datetime
    size: int | None = None
    origin: str | None = None
    replaces: str | None = None

    @classmethod
    def of(
        cls, job_id: str, target: OutputObjectKey, stored: StoredObject, now: datetime, *, reuse: bool
    ) -> "CommitReceipt":
        written = 0 if reuse else stored.size or 0
        origin, replaces = (stored.stamp.origin, stored.stamp.replaces) if stored.stamp else (None, None)
        return cls(job_id, target, stored.sha256, written, reuse, now, stored.size, origin, replaces)

    def reused_by(self, job_id: str) -> "CommitReceipt":
        return msgspec.structs.replace(self, job_id=job_id, bytes_written=0, idempotent_reuse=True)

    def to_dict(self) -> dict[str, Any]:
        return {
            "job_id": self.job_id,
            "target": self.target.to_dict(),
            "sha256": self.sha256,
            "bytes_written": self.bytes_written,
            "idempotent_reuse": self.idempotent_reuse,
            "committed_at": self.committed_at.isoformat(),
            "size": self.size,
        }

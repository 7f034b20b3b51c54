"""What passes between the stream, the committer and a storage client."""

import hashlib
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from pressrun.model.targets import OutputObjectKey

# A job's place among all the jobs of a state: when its run started, then its offset.
Position = tuple[int, int]


class Stamp(Struct, frozen=True):
    """The origin and position that are stored with a document, so that any run can tell who made it."""

    origin: str | None  # Hexadecimal. None where the renderer has no identity.
    run_started_us: int
    offset: int
    replaces: str | None = None  # The digest of the object that it replaced.
    replacement_id: str | None = None  # Its delivery id, unless that follows from origin and target alone.

    @property
    def position(self) -> Position:
        return self.run_started_us, self.offset


class StoredObject(Struct, frozen=True):
    """What a client knows about an object that exists."""

    sha256: str
    size: int | None = None
    stamp: Stamp | None = None


class ObjectWrite(Struct, frozen=True):
    """One write for a client: a conditional create, or with `replace` an atomic replacement."""

    bucket: str
    key: str
    data: bytes
    sha256: str
    stamp: Stamp | None = None
    replace: bool = False

    @property
    def size(self) -> int:
        return len(self.data)


class CommitRequest(Struct, frozen=True):
    """One document for a committer's batch."""

    job_id: str
    target: OutputObjectKey
    data: bytes
    overwrite: bool = False
    stamp: Stamp | None = None
    handle: str = ""  # In place of `data`: see `Rendered`.
    latest_known: Position | None = None  # Of the target's latest delivery, if the state knows one.


class CommitReceipt(Struct, frozen=True, array_like=True):
    """Proof of delivery. On a reuse `bytes_written` is 0, and the rest describes the stored object."""

    job_id: str
    target: OutputObjectKey
    sha256: str
    bytes_written: int
    idempotent_reuse: bool
    committed_at: datetime
    size: int | None = None
    # From the object's stamp.
    origin: str | None = None
    replaces: str | None = None
    replacement_id: str | None = None
    writer_started_us: int | None = None  # When the run that wrote it started.

    @classmethod
    def of(
        cls, job_id: str, target: OutputObjectKey, stored: StoredObject, now: datetime, *, reuse: bool
    ) -> "CommitReceipt":
        written = 0 if reuse else stored.size or 0
        stamp = stored.stamp
        stamped = (stamp.origin, stamp.replaces, stamp.replacement_id, stamp.run_started_us) if stamp else ()
        return cls(job_id, target, stored.sha256, written, reuse, now, stored.size, *stamped)

    def describes(self, document: bytes) -> bool:
        return hashlib.sha256(document).hexdigest() == self.sha256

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

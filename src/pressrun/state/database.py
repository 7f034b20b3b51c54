"""The tables, and what the stores need of a database. They speak plain SQL, and see no driver's errors."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, TypeVar

import msgspec

from pressrun.model.errors import RunLockedError, StateError

FORMAT_VERSION = 1
BUSY_TIMEOUT_S = 60

# SQLite takes BYTEA as a name for any type, and leaves blobs as they are.
SCHEMA = f"""
CREATE TABLE format (version BIGINT NOT NULL);
INSERT INTO format VALUES ({FORMAT_VERSION});
CREATE TABLE runs (
    run_id TEXT PRIMARY KEY,
    started_us BIGINT NOT NULL UNIQUE,
    checkpoint BYTEA NOT NULL,
    saved_offset BIGINT NOT NULL DEFAULT 0,
    applied_offset BIGINT NOT NULL DEFAULT 0,
    emitted_offset BIGINT NOT NULL DEFAULT 0,
    owes_events BOOLEAN NOT NULL DEFAULT FALSE,
    relayed_offset BIGINT NOT NULL DEFAULT 0,
    is_relayed BOOLEAN NOT NULL DEFAULT FALSE,  -- A relay has been at its events.
    pruned_offset BIGINT NOT NULL DEFAULT 0
);
CREATE TABLE intervals (
    run_id TEXT NOT NULL,
    first_offset BIGINT NOT NULL,
    on_trust BIGINT NOT NULL,  -- Outcomes that rest on an earlier delivery.
    events BIGINT NOT NULL,
    outcomes BYTEA NOT NULL,
    PRIMARY KEY (run_id, first_offset)
);
CREATE TABLE marks (
    name TEXT PRIMARY KEY,
    run_started_us BIGINT NOT NULL,
    source_offset BIGINT NOT NULL,
    mark BYTEA NOT NULL
);
CREATE TABLE dead_letters (
    run_id TEXT NOT NULL,
    source_offset BIGINT NOT NULL,
    letter BYTEA NOT NULL,
    PRIMARY KEY (run_id, source_offset)
);
CREATE TABLE rejected_events (
    run_id TEXT NOT NULL,
    source_offset BIGINT NOT NULL,
    body BYTEA NOT NULL,
    PRIMARY KEY (run_id, source_offset)
);
CREATE TABLE recipes (
    run_id TEXT PRIMARY KEY,
    resumed_by TEXT UNIQUE,  -- The digest of the command that would resume it, until it finishes.
    parent_id TEXT,
    finished_offset BIGINT,
    recipe BYTEA NOT NULL
);
"""

Value = TypeVar("Value")
Row = Sequence[Any]


class Database(ABC):
    """Statements mark their parameters with `?`. Any thread may call it."""

    name: str  # Safe to print.

    @abstractmethod
    def read(self, query: str, parameters: Row = ()) -> list[Row]: ...

    @abstractmethod
    def write(self, *statements: tuple[str, Sequence[Row]]) -> None:
        """Run each statement for each of its rows, all in one durable transaction."""

    @abstractmethod
    def lock(self, what: str, wait_s: float) -> AbstractContextManager[None]:
        """A lock that dies with its holder. Raises `RunLockedError`."""

    @abstractmethod
    def compact(self) -> None:
        """Give back the space of deleted rows."""

    @abstractmethod
    def close(self) -> None: ...

    def unpack(self, blob: bytes, kind: type[Value], *, sealed: bool = False) -> Value:
        try:
            return msgspec.msgpack.decode(zlib.decompress(blob) if sealed else blob, type=kind)
        except (zlib.error, ValueError, TypeError) as error:
            raise self.damaged(str(error)) from error

    def damaged(self, detail: str) -> StateError:
        return StateError(
            f"the state in {self.name} is damaged ({detail}). Restore it from a backup, or start with an "
            "empty one: documents that are still in the destination will be recognised, and "
            "not written again."
        )

    def _check_format(self) -> None:
        versions = self.read("SELECT version FROM format")
        if not versions:
            raise self.damaged("it has no format version")
        if versions[0][0] > FORMAT_VERSION:
            raise StateError(
                f"{self.name} was written by a newer pressrun (format {versions[0][0]}): upgrade"
            )


def locked(what: str) -> RunLockedError:
    return RunLockedError(f"{what} is locked by another writer. Wait for that to end, or stop it.")


def pack(value: object, *, sealed: bool = False) -> bytes:
    """A sealed value is compressed, which also gives it a checksum."""
    blob = msgspec.msgpack.encode(value)
    return zlib.compress(blob, 1) if sealed else blob

"""The SQLite file of a state directory. The stores speak plain SQL to it, and see none of its errors."""

import os
import sqlite3
import threading
import weakref
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from filelock import FileLock, Timeout

from pressrun.model.errors import ConfigurationError, RunLockedError, StateError
from pressrun.model.origins import digest_of

FILE_NAME = "state.sqlite3"
FORMAT_VERSION = 1
_BUSY_TIMEOUT_S = 60

_SCHEMA = f"""
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE runs (
    run_id TEXT PRIMARY KEY,
    started_us BIGINT NOT NULL UNIQUE,
    checkpoint BLOB NOT NULL,
    saved_offset BIGINT NOT NULL DEFAULT 0,
    applied_offset BIGINT NOT NULL DEFAULT 0,
    emitted_offset BIGINT NOT NULL DEFAULT 0,
    owes_events BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE TABLE intervals (
    run_id TEXT NOT NULL,
    first_offset BIGINT NOT NULL,
    on_trust BIGINT NOT NULL,  -- Outcomes that rest on an earlier delivery.
    outcomes BLOB NOT NULL,
    PRIMARY KEY (run_id, first_offset)
);
CREATE TABLE marks (
    name TEXT PRIMARY KEY,
    run_started_us BIGINT NOT NULL,
    source_offset BIGINT NOT NULL,
    mark BLOB NOT NULL
);
CREATE TABLE dead_letters (
    run_id TEXT NOT NULL,
    source_offset BIGINT NOT NULL,
    letter BLOB NOT NULL,
    PRIMARY KEY (run_id, source_offset)
);
CREATE TABLE unfinished_commands (
    command TEXT PRIMARY KEY,
    run_id TEXT NOT NULL
);
PRAGMA journal_mode = WAL;
"""

Value = TypeVar("Value")
Row = Sequence[Any]


class Database:
    def __init__(self, directory: str | os.PathLike[str]) -> None:
        self._directory = Path(directory).absolute()
        if not self._directory.is_dir():
            raise ConfigurationError(f"the state directory {directory} does not exist: create it first")
        self._path = self._directory / FILE_NAME
        self._turn = threading.RLock()
        with self._own_errors():
            (self._directory / "locks").mkdir(0o700, exist_ok=True)
            with self.lock("the state's creation", _BUSY_TIMEOUT_S):
                if not self._path.exists():
                    self._create()
            self._connection = sqlite3.connect(self._path, _BUSY_TIMEOUT_S, check_same_thread=False)
            self._close = weakref.finalize(self, self._connection.close)
            self._connection.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")
        [(version,)] = self.read("PRAGMA user_version")
        if version > FORMAT_VERSION:
            raise StateError(f"{self._path} was written by a newer pressrun (format {version}): upgrade")
        if version < 1:
            raise self.damaged("it is empty, or not pressrun's")

    def close(self) -> None:
        self._close()

    def read(self, query: str, parameters: Row = ()) -> list[Row]:
        with self._turn, self._own_errors():
            return self._connection.execute(query, parameters).fetchall()

    def write(self, *statements: tuple[str, Sequence[Row]]) -> None:
        """Run each statement for each of its rows, all in one durable transaction."""
        with self._turn, self._own_errors(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            for statement, rows in statements:
                self._connection.executemany(statement, rows)

    @contextmanager
    def lock(self, what: str, wait_s: float) -> Iterator[None]:
        """The operating system holds this lock, so it dies with its process."""
        path = self._directory / "locks" / digest_of(what)[:32]
        with ExitStack() as held:
            with self._own_errors():
                try:
                    held.enter_context(FileLock(path, wait_s, 0o600, fallback_to_soft=False))
                except Timeout:
                    raise RunLockedError(
                        f"{what} is locked by another writer. Wait for that to end, or stop it."
                    ) from None
            yield

    def unpack(self, blob: bytes, kind: type[Value], *, sealed: bool = False) -> Value:
        try:
            return msgspec.msgpack.decode(zlib.decompress(blob) if sealed else blob, type=kind)
        except (zlib.error, ValueError, TypeError) as error:
            raise self.damaged(str(error)) from error

    def damaged(self, detail: str) -> StateError:
        return StateError(
            f"the state in {self._path} is damaged ({detail}). Restore it from a backup, or move its folder "
            "away: documents that are still in the destination will be recognised, and not written again."
        )

    def _create(self) -> None:
        """Built under another name, so that an empty file under the real one can only be damage."""
        draft = self._path.with_suffix(".new")
        for leftover in self._directory.glob(f"{draft.name}*"):
            leftover.unlink()
        draft.touch(0o600)
        with closing(sqlite3.connect(draft)) as connection:
            connection.executescript(f"PRAGMA journal_mode = OFF; {_SCHEMA}")
        draft.replace(self._path)

    @contextmanager
    def _own_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, OSError) as error:
            raise StateError(f"the state in {self._directory} cannot be used: {error}") from error
        except sqlite3.DatabaseError as error:
            raise self.damaged(str(error)) from error


def pack(value: object, *, sealed: bool = False) -> bytes:
    """A sealed value is compressed, which also gives it a checksum."""
    blob = msgspec.msgpack.encode(value)
    return zlib.compress(blob, 1) if sealed else blob


class DatabaseStore:
    """A store in a directory, which must exist. Stores that are given one directory share its file."""

    durable = True

    def __init__(self, directory: str | os.PathLike[str] | Database) -> None:
        self._database = directory if isinstance(directory, Database) else Database(directory)

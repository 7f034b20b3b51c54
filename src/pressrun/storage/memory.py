"""A storage client that keeps its objects in memory."""

import threading
from collections.abc import Sequence

from pressrun.model.commits import ObjectWrite, Stamp, StoredObject
from pressrun.storage.committer import write_in_turn


class NullObjectStorageClient:
    """`objects` maps bucket and key to bytes. Every write goes through `put` or `put_if_absent`."""

    durable = False
    batches_call_plain_methods = True

    def __init__(self) -> None:
        self.objects: dict[tuple[str, str], bytes] = {}
        self._stored: dict[tuple[str, str], StoredObject] = {}
        self._next_stamp: Stamp | None = None
        self._lock = threading.RLock()

    def sha_of(self, bucket: str, key: str) -> str | None:
        with self._lock:
            return self._stored[bucket, key].sha256 if (bucket, key) in self.objects else None

    def put(self, bucket: str, key: str, data: bytes, sha256: str) -> None:
        with self._lock:
            self._store(bucket, key, data, sha256)

    def put_if_absent(self, bucket: str, key: str, data: bytes, sha256: str) -> bool:
        with self._lock:
            if (bucket, key) in self.objects:
                return False
            self._store(bucket, key, data, sha256)
            return True

    def write_batch(self, writes: Sequence[ObjectWrite]) -> list[bool | Exception]:
        results = []
        for write in writes:
            with self._lock:
                self._next_stamp = write.stamp
                try:
                    results += write_in_turn(self, [write])
                finally:
                    self._next_stamp = None
        return results

    def describe(self, bucket: str, key: str) -> StoredObject | None:
        with self._lock:
            digest = self.sha_of(bucket, key)
            if digest is None:
                return None
            stored = self._stored.get((bucket, key))
            return stored if stored and stored.sha256 == digest else StoredObject(digest)

    def _store(self, bucket: str, key: str, data: bytes, sha256: str) -> None:
        self.objects[bucket, key] = data
        self._stored[bucket, key] = StoredObject(sha256, len(data), self._next_stamp)

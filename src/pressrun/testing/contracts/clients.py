"""What the committer relies on in a storage client."""

from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from threading import Barrier
from typing import Any

import pytest

from pressrun.model.commits import ObjectWrite, Stamp, StoredObject
from pressrun.model.errors import OutputCommitConflictError
from pressrun.model.seams import ObjectStorageClient
from pressrun.model.targets import OutputObjectKey
from pressrun.storage.committer import ObjectStorageCommitter


def _content(text: str) -> tuple[bytes, str]:
    data = f"%PDF-1.7 {text}".encode()
    return data, sha256(data).hexdigest()


class StorageClientContract:
    """Fixtures: `client`, and `bucket`, which is empty."""

    def test_an_absent_object_has_no_digest(self, client: ObjectStorageClient, bucket: str) -> None:
        assert client.sha_of(bucket, "a/absent.pdf") is None

    @pytest.mark.parametrize("key", ["a.pdf", "a/b/c.pdf", "Müller & Söhne 100%25 #1+請求書.pdf"])
    def test_only_the_first_create_writes(self, client: ObjectStorageClient, bucket: str, key: str) -> None:
        assert client.put_if_absent(bucket, key, *_content("first")) is True
        assert client.put_if_absent(bucket, key, *_content("first")) is False
        assert client.put_if_absent(bucket, key, *_content("second")) is False
        assert client.sha_of(bucket, key) == _content("first")[1]

    def test_put_replaces(self, client: ObjectStorageClient, bucket: str) -> None:
        client.put_if_absent(bucket, "a.pdf", *_content("first"))
        client.put(bucket, "a.pdf", *_content("second"))
        assert client.sha_of(bucket, "a.pdf") == _content("second")[1]

    def test_a_race_has_one_winner(self, client: ObjectStorageClient, bucket: str) -> None:
        racers = 6
        start = Barrier(racers)

        def race(key: str, racer: int) -> bool:
            start.wait(30)
            return client.put_if_absent(bucket, key, *_content(str(racer)))

        with ThreadPoolExecutor(racers) as threads:
            for key in (f"race/{number}.pdf" for number in range(10)):
                won = list(threads.map(race, [key] * racers, range(racers)))
                assert won.count(True) == 1
                assert client.sha_of(bucket, key) == _content(str(won.index(True)))[1]

    def test_it_serves_the_committer(self, client: ObjectStorageClient, bucket: str) -> None:
        committer, target = ObjectStorageCommitter(client, "any"), OutputObjectKey("any", bucket, "a.pdf")
        assert not committer.commit("job", target, *_content("first")).idempotent_reuse
        assert committer.commit("job", target, *_content("first")).idempotent_reuse
        with pytest.raises(OutputCommitConflictError):
            committer.commit("job", target, *_content("second"))
        assert not committer.commit("job", target, *_content("second"), overwrite=True).idempotent_reuse
        assert client.sha_of(bucket, "a.pdf") == _content("second")[1]


class StampingClientContract(StorageClientContract):
    """For a client that also has `write_batch` and `describe`."""

    @pytest.mark.parametrize(
        "stamp",
        [Stamp("ab" * 32, 5, 1), Stamp("ab" * 64, 2**60, 2**40, "cd" * 32, "ef" * 32), Stamp(None, 5, 1)],
    )
    def test_a_stamp_comes_back(self, client: Any, bucket: str, stamp: Stamp) -> None:
        data, digest = _content("first")
        assert client.write_batch([ObjectWrite(bucket, "a/b.pdf", data, digest, stamp)]) == [True]
        assert client.describe(bucket, "a/b.pdf") == StoredObject(digest, len(data), stamp)
        assert client.describe(bucket, "a/c.pdf") is None

    def test_only_a_winner_changes_the_stamp(self, client: Any, bucket: str) -> None:
        first, second = Stamp("ab" * 32, 1, 1), Stamp("cd" * 32, 2, 1)
        client.write_batch([ObjectWrite(bucket, "a.pdf", *_content("first"), first)])
        for text in ("first", "second"):
            assert client.write_batch([ObjectWrite(bucket, "a.pdf", *_content(text), second)]) == [False]
            assert client.describe(bucket, "a.pdf").stamp == first
        assert client.write_batch([ObjectWrite(bucket, "a.pdf", *_content("second"), second, True)]) == [True]
        assert client.describe(bucket, "a.pdf").stamp == second

    def test_a_batch_answers_in_order(self, client: Any, bucket: str) -> None:
        client.put_if_absent(bucket, "40.pdf", *_content("taken"))
        writes = [ObjectWrite(bucket, f"{number}.pdf", *_content(str(number))) for number in range(70)]
        assert client.write_batch(writes) == [number != 40 for number in range(70)]
        assert client.sha_of(bucket, "69.pdf") == _content("69")[1]

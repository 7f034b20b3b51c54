from hashlib import sha256
from types import SimpleNamespace

import pytest
from world import World, jobs

import pressrun
from pressrun import ObjectStorageCommitter, OutputObjectKey
from pressrun.testing import FaultInjector

PDF, OTHER = [(data, sha256(data).hexdigest()) for data in (b"%PDF one", b"%PDF other")]
TARGET = OutputObjectKey("s3", "invoices", "2026/07/inv-1001.pdf")
UNSAFE = [
    "",
    "/a",
    "a/",
    "a//b",
    ".",
    "a/./b",
    "../a",
    "a\\b",
    "a\0",
    "a\n",
    "a\x7f",
    "c:a",
    "é" * 128,
    "a/" * 512 + "a",
]


def plain(client):
    return SimpleNamespace(
        sha_of=client.sha_of, put=client.put, put_if_absent=client.put_if_absent, durable=True
    )


@pytest.mark.parametrize("wrap", [lambda client: client, plain])
def test_create_reuse_conflict_and_overwrite(wrap):
    client = pressrun.NullObjectStorageClient()
    committer = ObjectStorageCommitter(wrap(client), "s3")
    first = committer.commit("inv-1001", TARGET, *PDF)
    assert (first.idempotent_reuse, first.bytes_written, first.sha256) == (False, len(PDF[0]), PDF[1])
    again = committer.commit("inv-1001", TARGET, *PDF)
    assert (again.idempotent_reuse, again.bytes_written, again.size) == (True, 0, len(PDF[0]))
    with pytest.raises(pressrun.OutputCommitConflictError) as conflict:
        committer.commit("inv-1001", TARGET, *OTHER)
    assert conflict.value.spec_code == "SPEC-COMMIT-409"
    assert list(client.objects.values()) == [PDF[0]]
    committer.commit("inv-1001", TARGET, *OTHER, overwrite=True)
    assert list(client.objects.values()) == [OTHER[0]]


@pytest.mark.parametrize(
    ("target", "digest", "error"),
    [
        (OutputObjectKey("gs", "b", "a.pdf"), PDF[1], pressrun.UnsupportedTargetError),
        (TARGET, OTHER[1], pressrun.CommitIntegrityError),
        *((OutputObjectKey("s3", "b", key), PDF[1], pressrun.RenderManifestError) for key in UNSAFE),
    ],
)
def test_refusals_come_before_any_call_to_the_store(target, digest, error):
    faults = FaultInjector()
    committer = ObjectStorageCommitter(faults.wrap("client", pressrun.NullObjectStorageClient()), "s3")
    with pytest.raises(error):
        committer.commit("job", target, PDF[0], digest)
    assert faults.operations == []


@pytest.mark.parametrize("wins_at", [5, 6])
def test_a_lost_create_of_an_absent_object_is_tried_five_times(wins_at):
    attempts = []
    client = SimpleNamespace(
        put_if_absent=lambda *_: attempts.append(0) or len(attempts) == wins_at, sha_of=lambda *_: None
    )
    committer = ObjectStorageCommitter(client, "s3")
    if wins_at == 5:
        assert not committer.commit("job", TARGET, *PDF, overwrite=True).idempotent_reuse
    else:
        with pytest.raises(RuntimeError):
            committer.commit("job", TARGET, *PDF)
    assert len(attempts) == 5


def test_a_client_with_three_methods_serves_a_crash_safe_run():
    world = World("state")
    committer = ObjectStorageCommitter(plain(world.client), "mem")
    assert world.run(jobs(40), crash_safe=True, parts={"committer": committer}).commit_receipts == 40


def test_g7_a_replacement_that_the_client_did_not_write_is_no_delivery():
    client = SimpleNamespace(
        write_batch=lambda writes: [False] * len(writes),
        describe=lambda bucket, key: pressrun.StoredObject("ab" * 32),
    )
    committer = pressrun.ObjectStorageCommitter(client, "s3")
    target = pressrun.OutputObjectKey("s3", "b", "k")
    with pytest.raises(RuntimeError, match="refused to replace"):
        committer.commit("job", target, b"new", sha256(b"new").hexdigest(), overwrite=True)

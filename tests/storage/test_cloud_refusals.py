"""A store that refuses a write, or slows its clients down."""

from collections import Counter
from datetime import timedelta

import pytest
import servers
from http_servers import WireStore, serving

import pressrun
from pressrun.storage import cloud
from storage.test_cloud import run


@pytest.fixture
def store(monkeypatch):
    """S3 in memory. `refuse(request)` may answer a request in its place."""
    store = WireStore(condition=("if-none-match", "*"))
    store.refuse = lambda request: None
    instant = {"init_backoff": timedelta(milliseconds=1), "max_backoff": timedelta(milliseconds=2), "base": 2}
    monkeypatch.setitem(cloud._IN_MID_RUN, "backoff", instant)
    monkeypatch.setitem(cloud._AT_START, "backoff", instant)
    monkeypatch.setattr(cloud, "_QUICK_ATTEMPTS", 3)
    with serving(lambda request: store.refuse(request) or store(request)) as endpoint:
        for name, value in servers.s3_variables(endpoint).items():
            monkeypatch.setenv(name, value)
        yield store


def overwrite(store, answers):
    """The answers go to the overwrites of 1.pdf, in turn."""
    run("s3://bucket")

    def refuse(request):
        if request.command == "PUT" and "1.pdf" in request.path and "if-none-match" not in request.headers:
            status, code = next(answers, (None, None))
            return status and (status, {}, f"<Error><Code>{code}</Code></Error>".encode())
        return None

    store.refuse = refuse
    return run("s3://bucket", template=lambda record: b"new", template_version="2", overwrite=True)


@pytest.mark.parametrize(
    "answer", [(409, "BlobImmutableDueToPolicy"), (412, "LeaseIdMissing"), (403, "RetentionPolicyNotMet")]
)
def test_a_protected_object_fails_alone(store, answer):
    result = overwrite(store, iter([answer] * 99))
    assert [letter.error_code for letter in result.failures()] == ["SPEC-COMMIT-409"]
    assert [receipt.target.key for receipt in result.receipts()] == ["0.pdf", "2.pdf"]


@pytest.mark.parametrize("status", [304, 400, 403, 404, 409, 412])
def test_any_other_refusal_of_an_overwrite_stops_the_run(store, status):
    with pytest.raises(pressrun.RunStoppedError):
        overwrite(store, iter([(status, "No")] * 99))


def test_a_passing_conflict_is_tried_again(store):
    assert overwrite(store, iter([(409, "OperationAborted")])).commit_receipts == 3
    assert store.objects["/bucket/1.pdf"][1] == b"new"


@pytest.mark.parametrize("status", [429, 503])
def test_throttling_is_borne_however_many_attempts_it_takes(store, status):
    attempts = Counter()
    store.refuse = lambda request: attempts.update([request.path]) or (attempts[request.path] < 40 and status)
    assert run("s3://bucket").commit_receipts == 3
    assert cloud._IN_MID_RUN["retry_timeout"] >= timedelta(minutes=1)


def test_after_a_failure_the_rest_of_a_batch_is_not_tried(store):
    tried = []
    store.refuse = lambda request: tried.append(0) or 403
    writes = [pressrun.ObjectWrite("bucket", f"{number}.pdf", b"x", "0" * 64) for number in range(1000)]
    results = pressrun.CloudStorageClient("s3").write_batch(writes)
    assert {type(result) for result in results} == {pressrun.StoreError}
    assert len(tried) <= cloud._CONCURRENT_REQUESTS

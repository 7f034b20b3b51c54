"""Buckets: MinIO and Azurite for real, and Google's wire protocol on a local server."""

import base64
import hmac
import os
import random
import secrets
import threading
from collections import Counter
from email.utils import formatdate
from hashlib import sha256

import pytest
import servers
import urllib3
from command import RUN, events, failures, prepare, start, summary
from command import pressrun as command
from http_servers import WireStore, forward, serving
from obstore.exceptions import GenericError
from pdfs import text_of, write

import pressrun
from pressrun import CloudStorageClient
from pressrun.testing import contracts

pytestmark = pytest.mark.xdist_group("minio")


@pytest.fixture(scope="session")
def azurite(tmp_path_factory):
    with servers.azurite_server(tmp_path_factory.mktemp("azurite")) as connection_string:
        yield connection_string


@pytest.fixture
def azure_container(azurite, monkeypatch):
    monkeypatch.setenv("AZURE_STORAGE_CONNECTION_STRING", azurite)
    name, endpoint = f"container-{secrets.token_hex(4)}", azurite.partition("BlobEndpoint=")[2].rstrip(";")
    headers = {"x-ms-date": formatdate(usegmt=True), "x-ms-version": "2023-11-03"}
    signed = "PUT" + "\n" * 12 + "".join(f"{key}:{value}\n" for key, value in headers.items())
    signed += f"/testaccount/testaccount/{name}\nrestype:container"
    signature = base64.b64encode(hmac.digest(base64.b64decode(servers.AZURE_KEY), signed.encode(), "sha256"))
    headers["authorization"] = f"SharedKey testaccount:{signature.decode()}"
    assert urllib3.request("PUT", f"{endpoint}/{name}?restype=container", headers=headers).status == 201
    return name


@pytest.fixture
def google(monkeypatch):
    with serving(store := WireStore()) as endpoint:
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", endpoint)
        monkeypatch.setenv("GOOGLE_BEARER_TOKEN", "dummy")
        yield store


@pytest.fixture(params=["s3", "az", "gs"])
def place(request):
    fixture = request.getfixturevalue({"s3": "minio", "az": "azure_container", "gs": "google"}[request.param])
    return request.param, {"s3": lambda: fixture.name, "az": lambda: fixture, "gs": lambda: "bucket"}[
        request.param
    ]()


class TestCloudClients(contracts.StampingClientContract):
    @pytest.fixture
    def client(self, place):
        return CloudStorageClient(place[0])

    @pytest.fixture
    def bucket(self, place):
        return place[1]


def to(out):
    return [out if word == "out" else word for word in RUN]


def run(out, count=3, **options):
    records = [{"n": number} for number in range(count)]
    defaults = {"template": lambda record: os.urandom(30), "template_version": "1", "workers": 0}
    return pressrun.run(records, out=out, name="{n}.pdf", **defaults | options)


def test_g5_a_run_with_no_state_recognises_its_objects(place):
    out = "{}://{}/2027/01/".format(*place)
    first, second = run(out), run(out, state="new-state")
    assert [(r.target.key, r.sha256, True) for r in first.receipts()] == [
        (r.target.key, r.sha256, r.idempotent_reuse) for r in second.receipts()
    ]
    assert first.receipts()[0].target.key == "2027/01/0.pdf"
    assert run(out).sampled == 3
    assert run(out, template_version="2", overwrite=True).commit_receipts == 3


def test_googles_wire_has_one_conditional_request_for_a_new_document(google):
    [receipt] = run("gs://bucket/p", 1).receipts()
    [(method, _, headers)] = [request for request in google.requests if request[1] == "/bucket/p/0.pdf"]
    assert (method, headers["x-goog-if-generation-match"], headers["content-type"]) == (
        "PUT",
        "0",
        "application/pdf",
    )
    assert (headers["x-goog-meta-pressrun_sha256"], headers["x-goog-meta-pressrun_origin"]) == (
        receipt.sha256,
        receipt.origin,
    )
    assert sorted(google.objects) == ["/bucket/p/.pressrun-probe", "/bucket/p/0.pdf"]
    assert {method for method, _, _ in google.requests} == {"PUT", "HEAD"}


def test_the_command_delivers_readable_pdfs_and_sees_what_is_gone(minio):
    prepare(3)
    command(*to(minio.url))
    assert text_of(minio.objects()["2.pdf"]) == "Number 2: fine"
    assert minio.s3.head_object(Bucket=minio.name, Key="2.pdf")["ContentType"] == "application/pdf"
    minio.s3.delete_object(Bucket=minio.name, Key="2.pdf")
    assert summary(*to(minio.url), code=1)["missing"] == ["2.pdf"]
    assert summary("verify", "--repair")["repaired"] == 1


def test_an_object_that_someone_else_wrote_is_judged_by_its_bytes(minio):
    for key, body in {"0.pdf": b"ours", "1.pdf": b"theirs"}.items():
        minio.s3.put_object(Bucket=minio.name, Key=key, Body=body)
    result = run(minio.url, 2, template=lambda record: b"ours")
    assert [receipt.idempotent_reuse for receipt in result.receipts()] == [True]
    assert [letter.error_code for letter in result.failures()] == ["SPEC-COMMIT-409"]


def test_an_aws_profile_gives_credentials_and_endpoint(minio, monkeypatch):
    for name in servers.s3_variables(""):
        monkeypatch.delenv(name)
    credentials = f"aws_access_key_id = {servers.S3_KEY}\naws_secret_access_key = {servers.S3_SECRET}"
    config = write(
        "config", f"[profile billing]\nregion = us-east-1\nendpoint_url = {minio.endpoint}\n{credentials}\n"
    )
    monkeypatch.setenv("AWS_CONFIG_FILE", str(config))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_PROFILE", "billing")
    assert run(minio.url).commit_receipts == len(minio.objects()) == 3
    monkeypatch.setenv("AWS_PROFILE", "absent")
    with pytest.raises(pressrun.StoreError, match="absent"):
        run(minio.url)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("bucket", "does not exist"),
        ("secret", "refuses these credentials"),
        ("endpoint", "cannot be reached"),
    ],
)
def test_a_store_that_cannot_be_used_is_refused_with_the_cause(minio, monkeypatch, fault, cause):
    prepare(1)
    if fault == "secret":
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong-secret")
    if fault == "endpoint":
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{servers.free_port()}")
    shown = command(*to("s3://absent-bucket" if fault == "bucket" else minio.url), code=2).stderr
    assert cause in shown
    assert "wrong-secret" not in shown


def test_a_store_that_ignores_the_condition_is_refused_every_time(monkeypatch):
    with serving(store := WireStore(condition=("never", "sent"))) as endpoint:
        for name, value in servers.s3_variables(endpoint).items():
            monkeypatch.setenv(name, value)
        for _ in range(2):
            with pytest.raises(pressrun.StoreError, match="ignores conditional creates"):
                run("s3://bucket")
    assert list(store.objects) == ["/bucket/.pressrun-probe"]


def test_without_the_right_to_list_a_403_means_absent_only_while_the_probe_is_readable(minio, monkeypatch):
    revoked = []

    def without_listing(request):
        reply = forward(request, minio.endpoint)
        return 403 if reply[0] == 404 or (revoked and request.command != "PUT") else reply

    with serving(without_listing) as endpoint:
        monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
        assert run(minio.url, template=lambda record: b"x" * (1 // record["n"])).commit_receipts == 1
        minio.s3.delete_object(Bucket=minio.name, Key="1.pdf")
        assert summary("verify", code=1)["missing"] == ["1.pdf"]
        with pytest.raises(pressrun.RunStoppedError, match="refuses these credentials"):
            run(minio.url, state="new-state", template=lambda record: revoked.append(0) or 1 / 0)


@pytest.mark.parametrize("same_content", [True, False])
def test_processes_with_separate_states_race_for_the_same_keys(minio, same_content):
    prepare(60)
    words = [
        [*to(minio.url), "--state", f"state-{n}", "--events", "events", "--workers", "1"] for n in range(3)
    ]
    racers = [start(*its, "--set", f"text={'same' if same_content else n}") for n, its in enumerate(words)]
    assert [
        racer.communicate() and racer.returncode in ((0,) if same_content else (0, 1)) for racer in racers
    ] == [True] * 3
    assert minio.writes() == {f"{number}.pdf": 1 for number in range(1, 61)}
    results = Counter((event["job_id"], event["error_code"]) for event in events())
    expected = {None: 3} if same_content else {None: 1, "SPEC-COMMIT-409": 2}
    assert results == {(key, code): count for key in minio.writes() for code, count in expected.items()}


def test_through_a_faulty_proxy_the_run_converges(minio, monkeypatch):
    rng, seen, stalls = random.Random(1), Counter(), threading.Event()
    outage = []

    def misbehave(request):
        is_document = request.command == "PUT" and request.path.endswith(".pdf")
        seen["puts"] += is_document
        if seen["puts"] >= 60 and not seen["outage"]:
            seen["outage"] += 1
            outage.append(True)
        if outage:
            return None if seen["puts"] < 100 else 403  # Which ends obstore's long patience.
        fault = rng.choice(["lost reply", "409", "503", *[None] * 12]) if is_document else None
        if is_document and request.path.endswith("/140.pdf") and not seen["stall"]:
            fault = "stall"
        seen[fault] += 1
        if fault in ("409", "503"):
            return int(fault), {}, b"<Error><Code>ConditionalRequestConflict</Code></Error>"
        reply = forward(request, minio.endpoint)
        if fault == "stall":
            stalls.wait(60)
        return None if fault else reply

    prepare(200)
    words, codes = [*to(minio.url), "--events", "events"], []
    with serving(misbehave) as endpoint:
        monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
        monkeypatch.setenv("AWS_TIMEOUT", "4s")
        while 0 not in codes and len(codes) < 8:
            with start(*words) as process:
                assert "Traceback" not in process.communicate()[1]
            codes.append(process.returncode)
            outage.clear()
        stalls.set()
    assert set(codes) == {3, 0}
    assert all(seen[fault] for fault in ("lost reply", "409", "503", "stall", "outage"))
    assert minio.writes() == {f"{number}.pdf": 1 for number in range(1, 201)}
    assert failures() == []
    digests = {key: sha256(data).hexdigest() for key, data in minio.objects().items()}
    assert [(event["job_id"], event["receipt"]["sha256"]) for event in events()] == [
        (f"{number}.pdf", digests[f"{number}.pdf"]) for number in range(1, 201)
    ]


def test_a_duration_in_an_error_is_not_taken_for_a_status(monkeypatch):
    def unreachable(*_):
        raise GenericError("Error performing HEAD in 403.94ms, after 3 retries - error sending request")

    monkeypatch.setattr(pressrun.CloudStorageClient, "_store", unreachable)
    with pytest.raises(pressrun.StoreError, match="cannot be reached"):
        pressrun.CloudStorageClient("s3").sha_of("bucket", "a.pdf")


def test_a_bucket_with_object_lock(minio):
    minio.s3.create_bucket(Bucket=(name := f"{minio.name}-locked"), ObjectLockEnabledForBucket=True)
    rule = {"DefaultRetention": {"Mode": "GOVERNANCE", "Days": 1}}
    minio.s3.put_object_lock_configuration(
        Bucket=name, ObjectLockConfiguration={"ObjectLockEnabled": "Enabled", "Rule": rule}
    )
    assert run(f"s3://{name}").commit_receipts == 3
    assert minio.s3.head_object(Bucket=name, Key="0.pdf")["ObjectLockMode"] == "GOVERNANCE"

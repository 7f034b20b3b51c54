"""What users stored with a release opens whole in every later one. The fixtures never change."""

import sqlite3
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import pytest
from command import failures, summary
from command import pressrun as command
from pdfs import svg, write
from world import World, job

import pressrun
from pressrun.storage import stamps

FIXTURES = Path(__file__).parents[1] / "fixtures"
MANIFESTS = [
    job("a"),
    job("b", key="k"),
    job("c", broken=True),
    job("a"),
    job("a", 2),
    job("b", 2, key="k", overwrite=True),
]


@pytest.fixture
def world():
    """Version 1 holds the run "library" of MANIFESTS, killed before its last marks, and a command's run."""
    world = World()
    Path(".pressrun").mkdir()
    with closing(sqlite3.connect(".pressrun/state.sqlite3")) as database:
        database.executescript((FIXTURES / "state-1.sql").read_text())
    with pressrun.State(".pressrun") as state:
        world.checkpoints, world.idempotency, world.dead_letters = (
            state.checkpoints,
            state.idempotency,
            state.dead_letters,
        )
        yield world


def test_a_run_of_version_1_is_settled_resumed_and_not_delivered_again(world):
    assert world.run([*MANIFESTS, job("d")], "library").fast_forwarded_by_checkpoint == len(MANIFESTS)
    assert world.results("library") == [
        *("committed", "committed", "SPEC-RENDER-422", "skipped", "SPEC-COMMIT-409", "committed", "committed")
    ]
    assert world.letters("library")[0].manifest == MANIFESTS[2]
    replacement = world.events("library")[0]
    assert (replacement.event_id, replacement.delivery_id) == (
        "library:6:k:committed",
        "eb4ffce40eb2d51cfc7ea97e62faf669e26107c6f50808d7aa6cb614fb32c739",
    )
    assert world.run([job("a"), job("b", 2, key="k")], "new").skipped_by_idempotency == 2
    assert world.renderer.calls == ["d"]


def test_the_commands_read_version_1(world):
    assert [(run["run_id"], run["status"]) for run in summary("status")["runs"]] == [
        ("library", "idle"),
        ("command", "finished"),
    ]
    assert [failure["source_line"] for failure in failures("--run-id", "command")] == [2]
    assert "s3://bucket/1.pdf" in command("receipts", "--run-id", "command").stdout


def test_a_stamp_of_version_1(tmp_path):
    digest = sha256(b"pdf").hexdigest()
    write("a.pdf", "pdf")
    write(stamps.sidecar_key("a.pdf", digest), "").write_bytes(
        bytes.fromhex(
            "95c408c35b21d6ca39aa7cc420ababababababababababababababababab"
            + "ababababababababababababababab0507c0"
        )
    )
    assert (
        stamps.sidecar_key("a.pdf", digest)
        == ".pressrun-origins/73/7343aaf7c73d71fb66a47cab8bd05cf00624914cc67e174c667093086d297a46"
    )
    assert pressrun.FolderStorageClient().describe(str(tmp_path), "a.pdf").stamp == pressrun.Stamp(
        "ab" * 32, 5, 7
    )


def test_the_identities_of_version_1():
    write("logo.svg", svg("red"))
    write("t.typ", '#json("data.json").n #image("logo.svg")')
    write("t.html", '<p>{{ n }}<img src="logo.svg">')
    digests = [pressrun.Template(name).identify(name).digest[:16] for name in ("t.typ", "t.html")]
    assert digests == ["ebb72b2653e3f2d1", "bc9df510d605f2bf"]

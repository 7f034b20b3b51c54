import os
import stat
import struct
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache, partial
from hashlib import sha256
from itertools import takewhile
from pathlib import Path
from types import SimpleNamespace
from uuid import uuid4

import pytest
from testing.test_contracts import remove_extended_attributes
from world import World

import pressrun
from pressrun import FolderStorageClient, ObjectWrite, Stamp
from pressrun.press.destination import Destination
from pressrun.storage import flush
from pressrun.storage.staging import StagedWrite, stage, staging_in

STAMP = Stamp("ab" * 32, 1, 1)


@pytest.fixture
def out():
    Path("out").mkdir()
    return Path("out").absolute()


@pytest.fixture(params=["attributes", "sidecars"])
def stamp_keeping(request, monkeypatch):
    if request.param == "sidecars":
        remove_extended_attributes(monkeypatch)
    return request.param


def write(out, key, data=b"pdf", *, replace=False):
    [result] = FolderStorageClient().write_batch(
        [ObjectWrite(str(out), key, data, sha256(data).hexdigest(), STAMP, replace)]
    )
    return result


def record_calls(monkeypatch):
    """Each flush and each new name, by inode."""
    calls, fsync = [], os.fsync

    def naming(real):
        def name(staged, final):
            calls.append(("name", os.stat(staged).st_ino))
            real(staged, final)

        return name

    monkeypatch.setattr(
        os, "fsync", lambda file: calls.append(("flush", os.fstat(file).st_ino)) or fsync(file)
    )
    monkeypatch.setattr("pressrun.storage.folder._create_name", naming(os.link))
    monkeypatch.setattr(os, "replace", naming(os.replace))
    return calls


@pytest.mark.skipif(sys.platform != "linux", reason="other systems flush by other calls")
@pytest.mark.parametrize("replace", [False, True])
def test_g6_bytes_are_flushed_before_they_are_named_and_folders_after(
    out, monkeypatch, replace, stamp_keeping
):
    calls = record_calls(monkeypatch)
    assert write(out, "a/b/c.pdf", replace=replace) is True
    file = (out / "a/b/c.pdf").stat().st_ino
    named = calls.index(("name", file))
    assert ("flush", file) in calls[:named]
    assert {("flush", folder.stat().st_ino) for folder in (out, out / "a", out / "a/b")} <= set(calls[named:])
    for sidecar in out.glob(".pressrun-origins/*/*"):
        assert {("flush", path.stat().st_ino) for path in (sidecar, sidecar.parent)} <= set(calls[:named])

    calls.clear()
    FolderStorageClient().describe(str(out), "a/b/c.pdf")
    assert ("flush", (out / "a/b").stat().st_ino) in calls


@pytest.fixture
def whole_flushes(out, monkeypatch):
    """The calls of `record_calls`, with each `syncfs`, on a clock that moves only when a test moves it."""
    if not flush.FileSystem(out.stat().st_dev).is_trusted:
        pytest.skip("needs a folder on ext4 or XFS")
    seen, syncfs = SimpleNamespace(calls=record_calls(monkeypatch), now=0.0, takes_s=0.0), flush._syncfs

    def recorded(descriptor):
        seen.calls.append(("syncfs", len(list(out.glob(".pressrun-staging-*/*/*")))))
        seen.now += seen.takes_s
        syncfs(descriptor)

    monkeypatch.setattr(flush, "_syncfs", recorded)
    monkeypatch.setattr(flush, "monotonic", lambda: seen.now)
    monkeypatch.setattr("pressrun.storage.staging.file_system_on", cache(flush.FileSystem))
    return seen


def write_many(out, seen, after_s=0.0, count=40):
    """Whether the batch was flushed at once."""
    seen.calls.clear()
    seen.now += after_s
    writes = [ObjectWrite(str(out), f"{uuid4()}.pdf", b"pdf", "ab" * 32, STAMP) for _ in range(count)]
    assert FolderStorageClient().write_batch(writes) == [True] * count
    before_naming = list(takewhile(lambda call: call[0] != "name", seen.calls))
    if ("syncfs", count) in before_naming:
        return True
    assert {("flush", (out / write.key).stat().st_ino) for write in writes} <= set(before_naming)
    return False


def test_g6_only_a_busy_folder_is_flushed_at_once_and_before_any_name_shows(out, whole_flushes):
    assert [write_many(out, whole_flushes, after_s) for after_s in (0, 0.01, 1, 0)] == [
        False,
        True,
        False,
        True,
    ]
    assert not write_many(out, whole_flushes, count=3)


def test_a_flush_that_waited_for_other_programs_is_not_tried_again_soon(out, whole_flushes):
    whole_flushes.takes_s = 2
    pauses_s = (0, 0, 0, 0, 300, 0)
    assert [write_many(out, whole_flushes, s) for s in pauses_s] == [False, True, False, False, False, True]


def test_g7_a_failed_flush_of_the_file_system_names_nothing(out, whole_flushes, monkeypatch):
    write_many(out, whole_flushes)
    before, syncfs = os.listdir(out), flush._syncfs
    with staging_in(str(out)) as folder:
        for substitute in (lambda _: syncfs(-1), syncfs):  # The kernel reports a failure only once.
            monkeypatch.setattr(flush, "_syncfs", substitute)
            files = [{"folder": folder, "path": stage(folder.path, b"pdf")} for _ in range(40)]
            writes = [StagedWrite(str(out), f"{uuid4()}", b"", "ab" * 32, **file) for file in files]
            with pytest.raises(OSError, match="Bad file"):
                FolderStorageClient().write_batch(writes)
    assert os.listdir(out) == before


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has syncfs")
def test_syncfs_is_not_trusted_on_other_file_systems_or_old_kernels(out, monkeypatch):
    assert not flush.FileSystem(os.stat("/proc").st_dev).is_trusted
    monkeypatch.setattr(os, "uname", lambda: SimpleNamespace(release="4.18.0-553.el8"))
    assert not flush.FileSystem(out.stat().st_dev).is_trusted


def test_g5_on_any_folder_a_run_with_no_state_recognises_its_documents(out, stamp_keeping):
    def run(state):
        options = {"template": lambda record: os.urandom(20), "template_version": "1", "workers": 0}
        return pressrun.run([{"n": 1}, {"n": 2}], out=out, name="x/{n}.pdf", state=state, **options)

    first, second = run("state"), run("new-state")
    assert second.ok
    assert [(r.sha256, True) for r in first.receipts()] == [
        (r.sha256, r.idempotent_reuse) for r in second.receipts()
    ]


def test_a_file_edited_in_place_loses_its_stamp(out, stamp_keeping):
    write(out, "a.pdf")
    (out / "a.pdf").write_bytes(b"edited")
    assert FolderStorageClient().describe(str(out), "a.pdf").stamp is None


@pytest.mark.parametrize(
    "key", ["away/a.pdf", "away/new/a.pdf", "link.pdf", "folder", "file/a.pdf", ".pressrun-x/a"]
)
@pytest.mark.parametrize("overwrite", [False, True])
def test_an_unusable_name_belongs_to_its_job_and_touches_nothing_outside(out, key, overwrite):
    outside = Path("outside").absolute()
    outside.mkdir()
    (outside / "theirs").write_bytes(b"theirs")
    (out / "away").symlink_to(outside)
    (out / "link.pdf").symlink_to(outside / "theirs")
    (out / "folder").mkdir()
    (out / "file").touch()
    committer = pressrun.ObjectStorageCommitter(FolderStorageClient(), "file")
    with pytest.raises(pressrun.RenderManifestError):
        committer.commit(
            "j", pressrun.OutputObjectKey("file", str(out), key), b"x", sha256(b"x").hexdigest(), overwrite
        )
    assert [(path.name, path.read_bytes()) for path in outside.iterdir()] == [("theirs", b"theirs")]


def test_a_link_that_stays_inside_is_followed(out):
    (out / "2027").mkdir()
    (out / "current").symlink_to("2027")
    assert write(out, "current/a.pdf") is True
    assert (out / "2027/a.pdf").read_bytes() == b"pdf"


def test_a_folder_that_has_gone_is_an_outage_and_is_not_made_again(out):
    out.rmdir()
    with pytest.raises(FileNotFoundError):
        write(out, "a.pdf")
    with pytest.raises(FileNotFoundError):
        FolderStorageClient().sha_of(str(out), "a.pdf")


def test_what_a_killed_writer_staged_is_cleared_away(out):
    killed = "import os, sys, pressrun; os.fsync = lambda _: os._exit(9); "
    killed += "pressrun.FolderStorageClient().put(sys.argv[1], 'a.pdf', b'pdf', '')"
    with staging_in(str(out)) as living:
        in_use = Path(stage(living.path, b"pdf"))
        assert subprocess.run([sys.executable, "-c", killed, out]).returncode == 9
        assert len(list(out.rglob("*.tmp"))) == 2
        FolderStorageClient().put(str(out), "b.pdf", b"pdf", "")
        assert list(out.rglob("*.tmp")) == [in_use]
    assert os.listdir(out) == ["b.pdf"]
    assert (out / "b.pdf").stat().st_nlink == 1


def test_many_writers_come_and_go_in_one_folder(out):
    with ThreadPoolExecutor(8) as writers:
        assert all(writers.map(lambda number: write(out, f"{number}.pdf") is True, range(400)))
    assert len(os.listdir(out)) == 400


def test_documents_get_the_usual_permissions(out):
    write(out, "a.pdf")
    Path("usual").touch()
    assert stat.S_IMODE((out / "a.pdf").stat().st_mode) == stat.S_IMODE(Path("usual").stat().st_mode)


def default_acl(*entries):
    """Each entry is a tag, its rights and, for a named user or group, its id."""
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *(*entry, -1)[:3]) for entry in entries)


def rights_of(path):
    names = [name for name in os.listxattr(path) if name.startswith("system.")]
    return path.stat().st_mode, path.stat().st_gid, [os.getxattr(path, name) for name in names]


@pytest.mark.skipif(sys.platform != "linux", reason="sets POSIX ACLs")
@pytest.mark.parametrize("workers", [0, 1])
def test_a_document_gets_the_rights_that_its_own_folder_gives(out, workers):
    folders = ["open", "private", "shared", "group", "private/new"]
    for folder in folders[:-1]:
        (out / folder).mkdir()
    os.setxattr(out, "system.posix_acl_default", default_acl((1, 7), (4, 7), (32, 7)))
    os.setxattr(out / "private", "system.posix_acl_default", default_acl((1, 7), (4, 5), (32, 0)))
    with_a_reader = default_acl((1, 7), (2, 4, 4321), (4, 0), (16, 7), (32, 0))
    os.setxattr(out / "shared", "system.posix_acl_default", with_a_reader)
    os.chown(out / "group", -1, 4321 if os.getuid() == 0 else os.getgroups()[-1])
    (out / "group").chmod(0o2770)
    keys = [f"{folder}/a.pdf" for folder in folders]
    target = partial(pressrun.OutputObjectKey, "file", str(out))
    manifests = [pressrun.RenderManifest(job_id=k, template="t", data={}, output=target(k)) for k in keys]
    with ExitStack() as cleanup:
        destination, world = Destination(str(out)), World()
        engine = pressrun.InProcessRenderEngine(lambda _: b"pdf")
        if workers:
            engine = cleanup.enter_context(pressrun.ProcessPoolRenderEngine(lambda _: b"pdf", workers))
        world.engine, committer = destination.open_delivery(engine, cleanup)
        assert world.run(manifests, parts={"committer": committer}).commit_receipts == len(keys)
    for folder in folders:
        (out / folder / "usual").touch()
        assert rights_of(out / folder / "a.pdf") == rights_of(out / folder / "usual"), folder
        assert (out / folder / "a.pdf").read_bytes() == b"pdf"
    assert len({str(rights_of(out / key)) for key in keys}) == 4
    assert not list(out.rglob(".pressrun-staging-*"))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot lock a folder")
@pytest.mark.parametrize(
    ("is_local", "age_s", "stays"), [(True, 0, False), (False, 0, True), (False, 86_400, False)]
)
def test_what_another_host_staged_is_cleared_away_once_it_cannot_be_alive(
    out, monkeypatch, is_local, age_s, stays
):
    monkeypatch.setattr(flush.file_system_on(out.stat().st_dev), "is_local", is_local)
    # The second is how earlier releases named its folders.
    left = [out / f".pressrun-staging-u{os.getuid()}/0ther-1", out / ".pressrun-staging-0badcafe/1"]
    for folder in left:
        folder.mkdir(parents=True)
        (folder / "a.tmp").touch()
        os.utime(folder, (time.time() - age_s,) * 2)
    write(out, "a.pdf")
    assert left[0].exists() == stays
    FolderStorageClient().probe(str(out))
    assert len(os.listdir(out)) == (3 if stays else 1)

"""Documents that workers write into the staging folder themselves."""

import os
import subprocess
from glob import glob
from hashlib import sha256
from pathlib import Path

import pytest
from pdfs import files_in
from servers import program
from testing.test_contracts import remove_extended_attributes

import pressrun
from pressrun.storage.worker_staging import suits_workers
from pressrun.stream.barrier import Barrier
from storage.test_power_cuts import mounted

COUNT = 300


@pytest.fixture(autouse=True)
def on_a_local_disk():
    if not suits_workers("."):
        pytest.skip("needs a folder on ext4 or XFS")


def run(word, state, *, on_event=None, **options):
    return pressrun.run(
        [{"n": number} for number in range(COUNT)],
        template=lambda record: f"{word} {record['n']}".encode(),
        template_version=word,
        out="out",
        name="{n}.pdf",
        state=state,
        workers=2,
        on_event=on_event,
        **options,
    )


@pytest.mark.parametrize("has_attributes", [True, False])
@pytest.mark.parametrize(
    ("word", "options", "stays", "failures"),
    [("old", {}, "old", 0), ("new", {}, "old", COUNT), ("new", {"overwrite": True}, "new", 0)],
)
def test_whatever_becomes_of_a_staged_document_it_is_removed_at_once(
    word, options, stays, failures, has_attributes, monkeypatch
):
    if not has_attributes:
        remove_extended_attributes(monkeypatch)
    monkeypatch.setattr("pressrun.storage.folder.stage", only_stamps(pressrun.storage.folder.stage))
    assert run("old", "first").ok
    staged_at_the_end = []

    def look(event):
        if event.source_offset == COUNT:
            staged_at_the_end.append(list(Path("out").glob(".pressrun-staging-*/*/*")))

    result = run(word, "second", on_event=look, **options)
    assert staged_at_the_end == [[]]
    assert not list(Path("out").glob(".pressrun-staging-*"))
    documents = {name: pdf for name, pdf in files_in("out").items() if name.endswith(".pdf")}
    assert documents == {f"{n}.pdf": f"{stays} {n}".encode() for n in range(COUNT)}
    assert len(result.failures()) == failures
    for receipt in result.receipts():
        pdf = documents[receipt.target.key]
        assert (receipt.sha256, receipt.size) == (sha256(pdf).hexdigest(), len(pdf))
        assert receipt.idempotent_reuse == (word == "old")


def only_stamps(stage):
    def checked(folder, data):
        assert not data.startswith((b"old ", b"new ")), "a document came through the coordinator"
        return stage(folder, data)

    return checked


@pytest.mark.parametrize("tidy", ["find out -mindepth 1 -type d -empty -delete", "mv out old && mkdir out"])
def test_a_stream_goes_on_when_its_folder_is_tidied_or_rotated(tidy):
    def records():
        subprocess.run(tidy, shell=True, check=True)
        yield {"n": 1}

    assert pressrun.run(
        records(), template=lambda _: b"pdf", template_version=1, out="out", name="{n}.pdf"
    ).ok
    assert files_in("out") == {"1.pdf": b"pdf"}


def test_g7_on_a_full_disk_staged_files_make_room_for_the_last_checkpoint(monkeypatch):
    staged, save = [], Barrier.save
    monkeypatch.setattr(
        Barrier, "save", lambda *arguments: staged.append(len(glob("disk/out/.*/*/*"))) or save(*arguments)
    )
    with open("disk.img", "wb") as image:
        image.truncate(16 * 2**20)
    subprocess.run([program("mkfs.ext4"), "-q", "-m0", "-b4096", "-N3000", "disk.img"], check=True)
    job = {"template_version": 1, "out": "disk/out", "state": "disk/state", "name": "{n}.pdf"}
    with mounted("disk.img", "disk"):
        with pytest.raises(pressrun.RunStoppedError, match=r"No space|disk is full") as stopped:
            pressrun.run([{"n": n} for n in range(3000)], template=lambda _: b"x" * 20_000, **job)
        assert 0 < stopped.value.summary.final_committed_offset <= len(os.listdir("disk/out"))
        assert set(files_in("disk/out").values()) == {b"x" * 20_000}
    assert staged[-1] == 0


def test_an_empty_document_is_still_a_failure():
    result = pressrun.run([{"n": 1}], template=lambda _: b"", template_version=1, out="out", name="{n}.pdf")
    assert [letter.cause for letter in result.failures()] == ["the renderer returned no bytes"]
    assert os.listdir("out") == []


def test_another_store_refuses_a_staged_document_and_does_not_take_it_for_an_empty_one():
    client, target = pressrun.NullObjectStorageClient(), pressrun.OutputObjectKey("mem", "b", "a.pdf")
    request = pressrun.CommitRequest("a", target, b"", handle="a.tmp")
    [answer] = pressrun.ObjectStorageCommitter(client, "mem").commit_batch([request])
    assert isinstance(answer, pressrun.CommitIntegrityError)
    assert client.objects == {}


def test_other_file_systems_leave_the_writing_to_the_coordinator():
    assert not suits_workers("/proc")

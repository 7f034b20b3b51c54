"""A machine that is short of threads, files or memory gives a clear stop, or no trouble."""

import errno
import os
import subprocess
import sys
import threading
from hashlib import sha256
from itertools import count
from types import SimpleNamespace

import pytest
from command import PRESSRUN, RUN, prepare
from world import World, jobs

import pressrun

MIB = 2**20


def test_g7_whichever_thread_the_machine_refuses_the_run_stops_and_fails_no_record(monkeypatch):
    start, before = threading.Thread.start, set(threading.enumerate())
    job = {"template": lambda _: b"pdf", "template_version": 1, "name": "{n}.pdf", "workers": 1}
    for allowed in count():
        started = count()

        def limited(thread, started=started, allowed=allowed):
            if next(started) >= allowed:
                raise RuntimeError("can't start new thread")
            start(thread)

        monkeypatch.setattr(threading.Thread, "start", limited)
        try:
            assert pressrun.run([{"n": 1}], out="out", **job).ok
            break
        except pressrun.PressrunError as error:
            assert "ulimit -u" in str(error)
    assert allowed >= 5
    assert set(threading.enumerate()) <= before


def test_g7_a_worker_that_dies_on_a_machine_with_no_spare_threads_fails_no_record(monkeypatch):
    start, world = threading.Thread.start, World()

    def limited(thread):
        if threading.current_thread().name == "pressrun-worker":
            raise RuntimeError("can't start new thread")
        start(thread)

    monkeypatch.setattr(threading.Thread, "start", limited)
    engine = pressrun.ProcessPoolRenderEngine(lambda manifest: os._exit(1), 1)
    with engine as world.engine, pytest.raises(pressrun.RunStoppedError, match="ulimit -u"):
        world.run(jobs(1))
    assert world.results() == []


def typst_without_threads():
    try:
        raise type("PanicException", (BaseException,), {})("not initialized: ThreadPoolBuildError { .. }")
    except BaseException:
        raise pressrun.RenderError("Typst failed within itself") from None


def out_of_files():
    raise OSError(errno.EMFILE, "Too many open files")


@pytest.mark.parametrize(("fail", "limit"), [(typst_without_threads, "-u"), (out_of_files, "-n")])
def test_g7_a_renderer_that_meets_a_limit_of_the_machine_stops_the_run(fail, limit):
    world = World()
    world.renderer.trouble = lambda manifest: fail()
    with pytest.raises(pressrun.RunStoppedError, match=f"ulimit {limit}"):
        world.run(jobs(2))
    assert world.results() == []


@pytest.mark.skipif(sys.platform == "win32", reason="needs ulimit")
@pytest.mark.parametrize(("files", "delivers"), [(12, False), (48, True)])
def test_a_low_limit_on_open_files(files, delivers):
    prepare(150)
    command = ["sh", "-c", f'ulimit -n {files}; exec "$@"', "-", *PRESSRUN, *RUN, "--events", "events"]
    done = subprocess.run([*command, "--workers", "2"], capture_output=True, text=True)
    if delivers:
        assert (done.returncode, len(os.listdir("out")), len(os.listdir("events"))) == (0, 150, 150)
    else:
        assert done.returncode in (2, 3)
        assert "ulimit -n" in done.stderr


@pytest.mark.parametrize("workers", [0, 2])
def test_g16_large_documents_are_committed_before_more_are_rendered(workers, monkeypatch):
    monkeypatch.setattr("pressrun.model.rendering.MAX_HELD_BYTES", 8 * MIB)
    world, batches = World(), []

    def render(manifest):
        # Small ones first, so that nothing warns of what follows.
        return manifest.job_id.encode() + bytes(4 * MIB if manifest.data["name"] > 96 else 0)

    def commit_batch(requests):
        batches.append(sum(len(request.data) for request in requests))
        stored = [pressrun.StoredObject(sha256(request.data[:4]).hexdigest()) for request in requests]
        return [
            pressrun.CommitReceipt.of(request.job_id, request.target, one, world.clock.now(), reuse=False)
            for request, one in zip(requests, stored, strict=True)
        ]

    pool = pressrun.ProcessPoolRenderEngine(render, 2)
    with pool:
        world.engine = pool if workers else pressrun.InProcessRenderEngine(render)
        summary = world.run(jobs(128), parts={"committer": SimpleNamespace(commit_batch=commit_batch)})
    assert max(batches) < (8 + 8 * workers + 1) * MIB
    assert [outcome.attempts for outcome in world.outcomes()] == [1] * 128
    assert (summary.commit_receipts, summary.render_retries) == (128, 0)

"""The locks of runs, and the rights that a state needs."""

import os
import shutil
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psycopg
import pytest
from world import World, job, jobs

from pressrun import RunLockedError, State, StateError, StreamProcessorConfig
from pressrun.operations.prune import prune
from pressrun.operations.status import overview
from pressrun.state import checkpoints, lock_files
from pressrun.state.database import CREATION_LOCK
from pressrun.testing import FakeClock

NOBODY = 65534


@pytest.fixture(params=["sqlite", "postgres"])
def address(request):
    return "state" if request.param == "sqlite" else request.getfixturevalue("postgres_url")


def test_a_start_up_waits_for_whoever_probes_a_dead_run(address):
    world = World()
    with State(address) as state, State(address) as prober, ThreadPoolExecutor(1) as other:
        world.checkpoints, world.idempotency = state.checkpoints, state.idempotency
        with pytest.MonkeyPatch.context() as patch, pytest.raises(Exception, match="ZeroDivisionError"):
            patch.setattr(state.idempotency, "save", lambda _: 1 / 0)
            world.run([job("a", key="k")], "dead")
        with prober.checkpoints.lock("dead", patient=False):
            later = other.submit(world.run, [job("b", key="k")], "later")
            with pytest.raises(TimeoutError):
                later.result(0.3)
        assert later.result().commit_receipts == 0


def test_probes_never_take_each_other_for_the_writer(address):
    def probe(_):
        with State(address) as state:
            return any(state.checkpoints.is_running("run") for _ in range(30))

    with State(address) as state, ThreadPoolExecutor(4) as threads:
        assert not any(threads.map(probe, range(4)))
        with state.checkpoints.lock("run"):
            assert all(threads.map(probe, range(4)))


def test_a_probe_that_hangs_is_not_taken_for_the_writer(monkeypatch):
    monkeypatch.setattr(checkpoints, "BUSY_TIMEOUT_S", 0.05)
    with (
        State("state") as state,
        state.checkpoints.lock("run", patient=False),
        ThreadPoolExecutor(1) as other,
    ):
        error = other.submit(state.checkpoints.is_running, "run").exception()
    assert isinstance(error, StateError) and not isinstance(error, RunLockedError)


def test_a_lock_has_one_holder_though_its_file_comes_and_goes():
    inside = threading.Lock()

    def take_turns(database):
        for _ in range(100):
            with database.lock("it", 60):
                assert inside.acquire(blocking=False)
                os.sched_yield()
                inside.release()

    with State("state") as state, ThreadPoolExecutor(4) as threads:
        list(threads.map(take_turns, [state.database] * 4))
    assert os.listdir("state/locks") == []


@contextmanager
def as_nobody():
    os.seteuid(NOBODY)
    try:
        yield
    finally:
        os.seteuid(0)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to be two users")
def test_root_s_lock_files_hinder_the_owner_only_while_they_are_held(monkeypatch):
    monkeypatch.setattr(lock_files, "_HANDOVER_S", 0.01)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as other:
        shutil.chown(folder, NOBODY)
        with as_nobody():
            owner = State(folder)
        with owner, State(folder) as root:
            with root.checkpoints.lock("run"), as_nobody():
                [file] = Path(folder, "locks").iterdir()
                assert other.submit(owner.checkpoints.is_running, "run").result()
            file.touch(0o600)
            with as_nobody():
                assert not owner.checkpoints.is_running("run")
            assert not file.exists()


def test_a_missing_usage_right_is_named(postgres_url):
    role = f"clerk_{postgres_url.rpartition('/')[2]}"
    with State(postgres_url), psycopg.connect(postgres_url, autocommit=True) as admin:
        admin.execute(f"CREATE ROLE {role} LOGIN; GRANT ALL ON ALL TABLES IN SCHEMA pressrun TO {role}")
        with pytest.raises(StateError, match="lacks the USAGE right") as caught:
            State(postgres_url.replace("tester", role))
        admin.execute(str(caught.value).rpartition(": ")[2])
    with State(postgres_url.replace("tester", role)) as state:
        assert state.checkpoints.run_ids() == []


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to be two users")
def test_lock_files_that_root_left_break_neither_status_nor_prune(monkeypatch):
    monkeypatch.setattr(lock_files, "_HANDOVER_S", 0.01)
    with tempfile.TemporaryDirectory() as folder:
        shutil.chown(folder, NOBODY)
        with as_nobody():
            World(f"{folder}/state").processor(clock=FakeClock(datetime(2020, 1, 1, tzinfo=UTC))).process(
                jobs(1), StreamProcessorConfig("old", crash_safe=False)
            )
        for command in (
            lambda state: overview(state).runs,
            lambda state: prune(state, timedelta(0), force=True)[0],
        ):
            for what in ("run old", "the gate of run old", CREATION_LOCK, "a command"):
                Path(folder, "state/locks", lock_files._file_name(what)).touch(0o600)
            with as_nobody(), State(f"{folder}/state") as state:
                assert len(command(state)) == 1
        assert os.listdir(f"{folder}/state/locks") == []

"""The real command under `kill -9`."""

import os
import random
import subprocess
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from command import RUN, events, prepare, pressrun, start
from pdfs import files_in
from workers.test_pool import assert_all_end

RECORDS = 1200


def inodes():
    return {
        path.name: (status.st_ino, status.st_mtime_ns)
        for path in Path("out").glob("*.pdf")
        if (status := path.stat())
    }


@pytest.mark.parametrize("seed", [1, 2])
def test_killed_at_random_moments_until_it_finishes(seed, monkeypatch):
    rng = random.Random(seed)
    os.mkdir("tmp")
    monkeypatch.setenv("TMPDIR", os.path.abspath("tmp"))
    prepare([{"n": number, "text": "fine " * 60} for number in range(RECORDS)])
    words = [*RUN, "--date", "2027-01-15"]
    started = time.monotonic()
    pressrun(*["undisturbed" if word == "out" else word for word in words], "--state", "other-state")
    whole_s = time.monotonic() - started
    undisturbed = files_in("undisturbed")

    kills, seen = 0, {}
    while True:
        with start(*words, "--events", "events") as process:
            with suppress(subprocess.TimeoutExpired):
                # Lives grow longer, so that the run ends on a machine of any speed.
                process.wait(rng.uniform(0, whole_s * (0.25 + kills / 100)))
            workers = []
            with suppress(psutil.NoSuchProcess):
                workers = psutil.Process(process.pid).children(recursive=True)
            process.kill()
        assert_all_end(workers)
        assert seen.items() <= inodes().items(), "a document was written twice"
        seen = inodes()
        assert all(Path("out", name).read_bytes() == undisturbed[name] for name in seen)
        if process.returncode != -9:
            break
        kills += 1

    assert process.returncode == 0
    assert kills >= 3
    assert files_in("out") == undisturbed
    assert Counter((event["job_id"], event["status"]) for event in events()) == {
        (name, "committed"): 1 for name in undisturbed
    }
    assert len(os.listdir("out")) == len(os.listdir("events")) == RECORDS
    assert [name for name in os.listdir("tmp") if os.path.exists(f"tmp/{name}/locked")] == []


def test_runs_that_race_for_one_folder_write_each_document_once():
    prepare(300)
    racers = [
        start(*RUN, "--run-id", f"racer-{n}", "--state", f"state-{n % 2}", "--events", "events")
        for n in range(4)
    ]
    assert [(racer.communicate()[1], racer.returncode) for racer in racers] == [("", 0)] * 4
    written = [event["job_id"] for event in events() if not event["receipt"]["idempotent_reuse"]]
    assert sorted(written) == sorted(os.listdir("out"))
    assert len(written) == len({event["delivery_id"] for event in events()}) == 300

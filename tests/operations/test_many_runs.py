"""`status` and `prune` on a state with a long history."""

import os
import subprocess
import sys
from datetime import timedelta

from command import prepare, pressrun, summary

import pressrun as library
from pressrun.operations.prune import prune
from pressrun.state.stores import State

KILLED_PRESS = """
import os, signal, pressrun
press = pressrun.Press(template="t.typ", out="out", name="{n}.pdf", workers=0)
press.submit({"n": 9, "text": "fine"})
os.kill(os.getpid(), signal.SIGKILL)
"""


def press(**options):
    return library.Press(
        template=lambda record: b"%PDF-1.7",
        template_version="1",
        out="out",
        name="{n}.pdf",
        workers=0,
        **options,
    )


def test_status_fits_a_screen_and_submissions_crowd_no_batch_out():
    with press() as opened:
        batches = [opened.run([{"n": number}]).run_id for number in range(25)]
    for number in range(25, 50):
        with press() as opened:
            opened.submit({"n": number})
    lines = pressrun("status").stdout.splitlines()
    assert len(lines) <= 24
    assert batches[-1] in lines[4]
    assert lines[-1] == "Submissions, over 25 runs: 25 delivered, 0 skipped, 0 failed."
    assert len(summary("status", "--all")["runs"]) == 50


def test_prune_s_work_grows_no_faster_than_the_number_of_runs():
    steps = {}
    for count in (15, 60):
        with press(state=f"state{count}") as opened:
            for number in range(count):
                opened.run([{"n": f"{count}-{number}"}])
        with State(f"state{count}") as state:
            # SQLite calls this after each few steps of its own, so a scan within one query counts too.
            ticks = []
            state.database._connection.set_progress_handler(lambda ticks=ticks: ticks.append(None), 10)
            assert len(prune(state, timedelta(0), force=False)[0]) == count
        steps[count] = len(ticks)
        assert len(os.listdir(f"state{count}/locks")) == 0
    assert steps[60] < 4.5 * steps[15]


def test_a_killed_press_is_no_unfinished_batch():
    prepare(2)
    library.run("in.jsonl", template="t.typ", out="out", name="{n}.pdf", workers=0)
    assert subprocess.run([sys.executable, "-c", KILLED_PRESS]).returncode < 0
    assert [run["status"] for run in summary("status")["runs"]] == ["idle", "finished"]
    assert (summary("verify")["checked"], summary("retry")["ok"]) == (2, True)
    assert len(summary("prune", "--older-than", "0")["pruned"]) == 2
    assert summary("merge", "--all")["documents"] == 3

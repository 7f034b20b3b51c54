"""A press that stays open: single records from many threads and processes, beside runs and operations."""

import asyncio
import hashlib
import json
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import command
import pytest
from command import events, failures, prepare

import pressrun
from pressrun.testing import FakeClock

TYPST = {"template": "t.typ", "out": "out", "name": "{n}.pdf"}


def document(record):
    if "wait_for" in record:
        Path("waiting").touch()
        while not os.path.exists(record["wait_for"]):
            time.sleep(0.01)
    if "dies" in record:
        os.kill(os.getpid(), signal.SIGKILL)
    return f"%PDF {record['n']} {record['text']} {os.urandom(4).hex()}".encode()


def press(**options):
    usual = {"template": document, "template_version": 1, "out": "out", "name": "{n}.pdf", "workers": 0}
    return pressrun.Press(**usual | {"events": "events"} | options)


def record(number, text="fine", **more):
    return {"n": number, "text": text, **more}


def is_true(receipt):
    return hashlib.sha256(Path("out", receipt.target.key).read_bytes()).hexdigest() == receipt.sha256


def code_of(call, *arguments, **keywords):
    with pytest.raises(pressrun.PressrunError) as raised:
        call(*arguments, **keywords)
    return raised.value.spec_code


def test_a_submit_is_durable_on_return_and_safe_to_repeat():
    with press() as opened:
        first = opened.submit(record(1))
        assert is_true(first) and not first.idempotent_reuse
        assert [event["receipt"]["sha256"] for event in events()] == [first.sha256]
        again = opened.submit(record(1))
    with press() as opened:
        later = opened.submit(record(1))
        assert opened.run([record(1), record(2)]).skipped_by_idempotency == 1
        assert opened.submit(record(2)).idempotent_reuse
    assert again.idempotent_reuse and later.idempotent_reuse
    assert first.sha256 == again.sha256 == later.sha256
    assert len(events()) == 2


def test_a_failure_raises_with_its_code_and_is_a_dead_letter():
    with press() as opened:
        opened.submit(record(1), key=1001)
        codes = [
            code_of(opened.submit, {"n": 2}),
            code_of(opened.submit, {"text": "no name"}),
            code_of(opened.submit, "no record"),
            code_of(opened.submit, record(1, "other")),
            code_of(opened.submit, record(3), key="1001"),
        ]
        assert codes == [
            "SPEC-RENDER-422",
            *["SPEC-MANIFEST-400"] * 2,
            "SPEC-COMMIT-409",
            "SPEC-IDEMPOTENCY-422",
        ]
        assert [letter["error_code"] for letter in failures()] == codes
        assert [event["error_code"] for event in events()] == [None, *codes]
        assert is_true(opened.submit(record(2)))


def test_a_correction_outranks_whatever_came_before_it():
    with press() as older, press() as newer:
        older.submit(record(1, "a"))
        newer.submit(record(1, "b"), overwrite=True)
        newer.run([record(1, "c")], overwrite=True)
        assert is_true(older.submit(record(1, "a"), overwrite=True))
        assert code_of(newer.submit, record(1, "c")) == "SPEC-COMMIT-409"
        assert newer.run([record(1, "d")], overwrite=True).ok
    assert b" d " in Path("out/1.pdf").read_bytes()
    assert len({event["delivery_id"] for event in events() if event["delivery_id"]}) == 5


def test_no_receipt_is_given_for_a_document_that_is_gone():
    with press() as opened, press(collected=True) as collected:
        opened.submit(record(1))
        os.remove("out/1.pdf")
        with pytest.raises(pressrun.OutputCommitConflictError, match="gone since"):
            opened.submit(record(1))
        assert collected.submit(record(1)).idempotent_reuse
        assert is_true(opened.submit(record(1), overwrite=True))
    assert len({event["delivery_id"] for event in events()}) == 1


def test_threads_share_barriers_and_deliver_each_record_once():
    with press() as opened, ThreadPoolExecutor(32) as threads:
        receipts = list(threads.map(opened.submit, [record(index // 3) for index in range(600)]))
    assert all(map(is_true, receipts))
    assert sum(not receipt.idempotent_reuse for receipt in receipts) == len(events()) == 200
    with pressrun.State(".pressrun") as state:
        [run_id] = state.checkpoints.run_ids()
        intervals = list(state.checkpoints.outcomes(run_id))
    assert [outcome.offset for interval in intervals for outcome in interval] == list(range(1, 601))
    assert len(intervals) < 600


def test_records_for_one_name_take_effect_in_the_order_of_the_calls():
    with press(overwrite=True) as opened:
        answers = [opened.begin_submit(record(1, f"version-{index}")) for index in range(20)]
    assert is_true(answers[-1].result())
    assert [event["replaces"] for event in events()][1:] == [each.result().sha256 for each in answers[:-1]]


def test_equal_runs_at_once_take_turns():
    records = [record(index) for index in range(50)]
    with press() as opened, ThreadPoolExecutor(4) as threads:
        results = list(threads.map(opened.run, [records] * 4))
    assert sorted(result.commit_receipts for result in results) == [0, 0, 0, 50]


def test_asubmit():
    async def submit_all(opened):
        calls = [opened.asubmit(record(index % 10)) for index in range(20)] + [opened.asubmit({"n": 11})]
        return await asyncio.gather(*calls, return_exceptions=True)

    with press() as opened:
        *receipts, failure = asyncio.run(submit_all(opened))
    assert all(map(is_true, receipts)) and len(os.listdir("out")) == 10
    assert isinstance(failure, pressrun.RenderError)


def test_render_finishes_and_leaves_no_trace():
    prepare(0)
    before = set(os.listdir())
    with pressrun.Press(
        **TYPST | {"name": "{other}.pdf"}, set={"n": 7}, password="{text}", workers=1
    ) as opened:
        assert b"/Encrypt" in opened.render({"text": "secret"})
        assert code_of(opened.render, {}) == "SPEC-RENDER-422"
    assert set(os.listdir()) == before


def test_a_slow_or_dying_record_holds_up_no_other():
    with press(workers=2) as opened:
        slow = opened.begin_submit(record(1, wait_for="go"))
        while not os.path.exists("waiting"):
            time.sleep(0.01)
        assert is_true(opened.submit(record(2)))
        assert code_of(opened.submit, record(3, dies=True)) == "SPEC-RENDER-500"
        assert is_true(opened.submit(record(4))) and not slow.done()
        Path("go").touch()
    assert is_true(slow.result(0))


def test_it_recovers_from_a_lost_folder():
    with press() as opened:
        opened.submit(record(1))
        os.rename("out", "unmounted")
        with pytest.raises(pressrun.RunStoppedError, match="safe to submit again"):
            opened.submit(record(2))
        os.rename("unmounted", "out")
        assert is_true(opened.submit(record(2)))
    assert [event["status"] for event in events()] == ["committed"] * 2


def test_it_recovers_from_a_lost_database(postgres_url):
    import psycopg

    def disconnect():
        with psycopg.connect(postgres_url, autocommit=True) as connection:
            connection.execute(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
                "WHERE datname = current_database() AND pid <> pg_backend_pid()"
            )

    with press(state=postgres_url) as opened:
        opened.submit(record(1))
        disconnect()
        assert is_true(opened.submit(record(2)))
        under_way = opened.begin_submit(record(3, wait_for="go"))
        while not os.path.exists("waiting"):
            time.sleep(0.01)
        disconnect()
        Path("go").touch()
        assert isinstance(under_way.exception(), pressrun.RunStoppedError)
        assert is_true(opened.submit(record(3, wait_for="go")))
        assert opened.run([record(index) for index in (1, 2, 4)]).commit_receipts == 1
    assert sorted(event["job_id"] for event in events()) == ["1.pdf", "2.pdf", "3.pdf", "4.pdf"]


def test_its_date_follows_the_calendar(monkeypatch):
    clock = FakeClock(datetime(2027, 1, 15, 12, tzinfo=UTC))
    monkeypatch.setattr("pressrun.press.parts.SystemClock", lambda: clock)
    Path("t.typ").write_text('#json("data.json").n on #datetime.today().display()')
    with pressrun.Press(**TYPST, workers=0) as opened:
        days = [opened.parts.today()]
        opened.submit({"n": 1})
        clock.sleep(timedelta(days=1).total_seconds())
        days.append(opened.parts.today())
        opened.submit({"n": 2})
        assert opened.submit({"n": 1}).idempotent_reuse
    assert days[1] - days[0] == timedelta(days=1)
    for number, day in enumerate(days, 1):
        assert str(day) in subprocess.check_output(["pdftotext", f"out/{number}.pdf", "-"], text=True)


def test_it_stays_in_its_folders_when_the_program_changes_directory(monkeypatch, tmp_path):
    with press() as opened:
        os.mkdir("elsewhere")
        monkeypatch.chdir("elsewhere")
        opened.submit(record(1))
        opened.run([record(2)])
    assert os.listdir() == []
    assert len(os.listdir(tmp_path / "out")) == len(os.listdir(tmp_path / "events")) == 2


def test_a_closed_press_says_so():
    with press() as opened:
        opened.submit(record(1))
    opened.close()
    for call in (opened.submit, opened.render, lambda one: opened.run([one])):
        with pytest.raises(pressrun.ConfigurationError, match="closed"):
            call(record(2))
    assert not [thread for thread in threading.enumerate() if thread.name == "pressrun-submit"]


FORKING = """
import os, pressrun
press = pressrun.Press(template="t.typ", out="out", name="{n}.pdf", workers=1)
for number in (1, 2):
    if os.fork() == 0:
        try:
            print(press.submit({"n": number, "text": "child"}).target.key, flush=True)
        except pressrun.ConfigurationError as error:
            print(error, flush=True)
        press.close()
        os._exit(0)
    os.wait()
    print(press.submit({"n": 10 + number, "text": "parent"}).target.key, flush=True)
press.close()
"""


def test_it_may_be_opened_before_a_fork_and_says_so_if_it_was_used():
    prepare(0)
    lines = subprocess.check_output([sys.executable, "-c", FORKING], text=True).splitlines()
    assert [lines[0], lines[1], lines[3]] == ["1.pdf", "11.pdf", "12.pdf"]
    assert "before the process forked" in lines[2]


SUBMITTING = """
import json, os, sys, pressrun
from concurrent.futures import ThreadPoolExecutor

def submit(number):
    receipt = press.submit({"n": number}, key=f"order {number}")
    os.write(1, json.dumps([receipt.target.key, receipt.sha256]).encode() + b"\\n")

with pressrun.Press(
    template=lambda record: b"%PDF " + os.urandom(8), template_version=1,
    out="out", name="{n}.pdf", events="events", workers=0, state=sys.argv[1],
) as press, ThreadPoolExecutor(16) as threads:
    list(threads.map(submit, range(400)))
"""


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_two_processes_under_kills_give_true_receipts_and_double_nothing(database, request):
    state = request.getfixturevalue("postgres_url") if database == "postgres" else ".pressrun"
    lines = []
    for kill_after in (30, 110, 190, 270, None):
        pair = [
            subprocess.Popen([sys.executable, "-c", SUBMITTING, state], stdout=subprocess.PIPE) for _ in "ab"
        ]
        lines += [pair[0].stdout.readline() for _ in range(kill_after or 0)]
        for child in pair if kill_after else ():
            child.kill()
        for child in pair:
            with child:
                lines += child.stdout.readlines()
    assert [child.returncode for child in pair] == [0, 0]
    stored = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in Path("out").glob("*.pdf")}
    assert {tuple(json.loads(line)) for line in lines} == set(stored.items())
    assert sorted(event["job_id"] for event in events()) == sorted(stored) and len(stored) == 400


def test_operations_work_beside_an_open_press():
    prepare(3)
    command.pressrun(*command.RUN)
    with pressrun.Press(**TYPST, workers=0) as opened:
        opened.submit(record(4))
        assert command.summary("verify")["checked"] == 3
        assert command.summary("verify", "--all")["checked"] == 4
        assert command.summary("merge")["documents"] == 3
        assert code_of(opened.submit, {"n": 5}) == "SPEC-RENDER-422"
        Path("t.typ").write_text('#json("data.json").n')
        [run] = [run for run in command.summary("status")["runs"] if run["purpose"] == "submit"]
        assert command.summary("retry", "--run-id", run["run_id"])["commit_receipts"] == 1
        command.pressrun("prune", "--older-than", "0")
        assert is_true(opened.submit(record(6)))
    assert len(os.listdir("out")) == 6

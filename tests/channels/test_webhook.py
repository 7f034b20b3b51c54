import base64
import json
import os
import random
import threading
from pathlib import Path

import pytest
import servers
from command import RUN, events, prepare, pressrun, start, summary
from http_servers import serving
from press.test_api import numbered, run
from servers import wait_for

from channels.receivers import offsets, receiver


def log():
    return [json.loads(line) for line in pressrun("events").stdout.splitlines()]


def test_every_event_arrives_once_in_order_and_as_logged():
    prepare(
        [{"n": "ü.\r\nx: y", "text": "fine"}, {"n": 2}, *({"n": n, "text": "fine"} for n in range(3, 250))]
    )
    with receiver() as (url, accepted):
        assert summary(*RUN, "--key", "{n}", "--webhook", url, code=1)["events_pending"] == 0
        assert summary("relay", "--webhook", url)["delivered"] == 0
    assert accepted == [event | {"path": "/"} for event in log()]
    assert [event["status"] for event in accepted[:2]] == ["committed", "dead_lettered"]


@pytest.mark.parametrize(
    ("written", "sent"), [("me:пароль", "me:пароль"), ("me:%C3%BC%40", "me:ü@"), ("token", "token:")]
)
def test_credentials_in_the_url_go_out_as_basic_authentication(written, sent):
    seen = []
    with serving(lambda request: seen.append(request.headers["authorization"]) or 200) as url:
        assert run(numbered(1), webhook=url.replace("://", f"://{written}@")).ok
    assert seen == [f"Basic {base64.b64encode(sent.encode()).decode()}"]


def test_a_receiver_that_fails_half_the_time_and_a_sender_that_is_killed_twice():
    rng = random.Random(4)
    prepare(150)
    with receiver(lambda event: rng.choice([200, 200, 200, 500, 503, None])) as (url, accepted):
        for reached in (20, 70):
            with start(*RUN, "--webhook", url, "--webhook-wait", "300") as process:
                wait_for(lambda: len(accepted) >= reached)  # noqa: B023
                process.kill()
        pressrun(*RUN, "--webhook", url, "--webhook-wait", "300")
    assert offsets(accepted) == list(range(1, 151))
    assert len({event["event_id"] for event in accepted}) == 150


def test_a_dead_receiver_loses_nothing_and_a_later_run_sends_it():
    prepare(5)
    shown = pressrun(*RUN, "--webhook", f"http://user:hunter2@127.0.0.1:{servers.free_port()}/", code=1)
    assert "5 events not yet sent" in shown.stdout and "pressrun relay" in shown.stdout
    stored = b"".join(path.read_bytes() for path in Path(".pressrun").glob("state*"))
    assert "hunter2" not in shown.stdout + shown.stderr and b"hunter2" not in stored
    assert "webhook" in pressrun("prune", "--older-than", "0").stdout
    prepare(6)
    with receiver() as (url, accepted):
        pressrun(*RUN, "--webhook", url)
    assert offsets(accepted) == [1, 2, 3, 4, 5, 6]


def test_a_receiver_that_hangs_does_not_hold_up_the_run():
    released = threading.Event()
    with receiver(lambda event: released.wait(120) and 200) as (url, accepted):
        result = run(numbered(500), webhook=url, webhook_wait=0)
        assert (result.commit_receipts, result.events_pending, result.ok, accepted) == (500, 500, False, [])
        released.set()
        wait_for(lambda: "pressrun-relay" not in {thread.name for thread in threading.enumerate()})
        assert summary("relay", "--webhook", url)["ok"]
    assert offsets(accepted) == list(range(1, 501))


@pytest.mark.parametrize("status", [400, 500, None])
def test_events_that_are_always_rejected_do_not_block_the_others(status, quick_backoff):
    rejected = {2, 3, 4, 5}
    with receiver(lambda event: status if event["source_offset"] in rejected else 200) as (url, accepted):
        result = run(numbered(12), webhook=url, webhook_wait=60)
        assert (result.events_pending, sorted(offsets(accepted))) == (4, [1, *range(6, 13)])
        rejected.clear()
        assert summary("relay", "--webhook", url)["delivered"] == 4


def test_in_an_outage_nothing_is_set_aside_so_the_order_holds(quick_backoff):
    status = [503]
    with receiver(lambda event: status[0]) as (url, accepted):
        assert run(numbered(20), webhook=url, webhook_wait=0.3).webhook_problem == "the receiver answered 503"
        status[0] = 200
        assert run(numbered(21), webhook=url).ok
    assert [event["source_offset"] for event in accepted] == list(range(1, 22))


@pytest.mark.parametrize("source", [[], ["--events", "events"]])
def test_the_relay_follows_a_state_or_an_outbox(source):
    run(numbered(3), events="events")
    with receiver() as (url, accepted), start("relay", "--webhook", url, "--follow", *source) as process:
        wait_for(lambda: len(accepted) == 3)
        run(numbered(5), events="events")
        wait_for(lambda: len(accepted) == 5 and (not source or not events()))
        process.terminate()
        process.communicate()
    assert (offsets(accepted), process.returncode) == ([1, 2, 3, 4, 5], 143)


def test_a_webhook_needs_its_secret(monkeypatch):
    prepare(1)
    monkeypatch.delenv("PRESSRUN_WEBHOOK_SECRET")
    assert "PRESSRUN_WEBHOOK_SECRET" in pressrun(*RUN, "--webhook", "http://127.0.0.1:9/", code=2).stderr
    assert not os.path.exists("out")


def test_jobs_that_share_a_state_keep_their_events_apart():
    def outs(accepted):
        return [Path(event["receipt"]["target"]["container"]).name for event in accepted]

    is_up = []
    with (
        receiver(lambda event: 200 if is_up else 400) as (payroll, for_payroll),
        receiver() as (billing, for_billing),
    ):
        run(numbered(1), out="proofs")
        run(numbered(1), out="payslips", webhook=payroll)
        assert run(numbered(1), out="invoices", webhook=billing).ok
        assert outs(for_billing) == ["invoices"]
        pressrun("relay", "--webhook", billing)
        is_up.append(True)
        pressrun("relay", "--webhook", payroll)
    assert (outs(for_billing), outs(for_payroll)) == (["invoices", "proofs"], ["payslips"])


def test_a_receiver_that_rejects_everything_is_an_outage(quick_backoff):
    requests = []
    with receiver(lambda event: requests.append(0) or 400) as (url, _):
        assert run(numbered(500), webhook=url, webhook_wait=60).events_pending == 500
    assert len(requests) < 300


def test_prune_keeps_events_that_a_separate_relay_could_not_send():
    run(numbered(2))
    pressrun("relay", "--webhook", f"http://127.0.0.1:{servers.free_port()}/?api-key=x", code=1)
    assert summary("prune", "--older-than", "0")["pruned"] == []
    assert len(summary("prune", "--older-than", "0", "--force")["pruned"]) == 1

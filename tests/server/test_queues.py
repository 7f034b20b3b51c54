"""The examples for queues, against a real RabbitMQ. KILLS sets how often the consumer is killed."""

import json
import os
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

import amqp
import pytest
import servers
from command import events, prepare
from manual import ROOT
from pdfs import write

from server.serving import record

pytestmark = pytest.mark.xdist_group("rabbitmq")

KILLS = int(os.environ.get("KILLS", 2))


@pytest.fixture(scope="module")
def broker_url(tmp_path_factory):
    with servers.rabbitmq_server(tmp_path_factory.mktemp("rabbitmq")) as url:
        yield url


@pytest.fixture(autouse=True)
def project(own_folder_and_environment, broker_url, monkeypatch):
    prepare(0)
    write("pressrun.toml", 'template = "t.typ"\nout = "out"\nname = "{n}.pdf"\nevents = "events"')
    monkeypatch.setenv("AMQP_URL", broker_url)
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "examples"))


def delivered():
    return len(list(Path("out").glob("*.pdf")))


def committed():
    return Counter(event["job_id"] for event in events() if event["status"] == "committed")


def test_the_consumer_delivers_each_message_once_whatever_is_killed(broker_url):
    consumer, count = [sys.executable, "-m", "rabbitmq_consumer", "orders"], 30 * (KILLS + 1)
    with amqp.Connection(broker_url.split("@")[1].rstrip("/"), "guest", "guest") as broker:
        channel = broker.channel()
        channel.queue_declare("rejected", auto_delete=False)
        channel.queue_declare(
            "orders",
            auto_delete=False,
            arguments={"x-dead-letter-exchange": "", "x-dead-letter-routing-key": "rejected"},
        )
        for body in [*map(json.dumps, map(record, range(count))), "{broken", '{"n": "no text"}']:
            channel.basic_publish(amqp.Message(body), routing_key="orders")
        chance = random.Random(1)
        for _ in range(KILLS):
            enough = delivered() + chance.randrange(1, 20)
            with servers.running(consumer, lambda enough=enough: delivered() >= min(enough, count)):
                pass
        with servers.running(
            consumer, lambda: channel.queue_declare("rejected", auto_delete=False).message_count == 2
        ):
            assert committed() == {f"{number}.pdf": 1 for number in range(count)}
    assert delivered() == count


def test_the_celery_task_delivers_a_record_that_is_sent_twice_once():
    sending = "from celery_task import *\nfor n in (1, 1, 2): make_document.delay({'n': n, 'text': 'fine'})"
    subprocess.run([sys.executable, "-c", sending], check=True)
    worker = [sys.executable, "-m", "celery", "--app", "celery_task", "worker", "--pool", "threads"]
    with servers.running([*worker, "--without-mingle"], lambda: "2.pdf" in committed()) as process:
        process.terminate()
        process.wait(60)
    assert committed() == {"1.pdf": 1, "2.pdf": 1}

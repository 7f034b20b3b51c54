"""A Celery task that delivers one document. Its options are in pressrun.toml.

    AMQP_URL=amqp://user:password@127.0.0.1/ celery --app celery_task worker --pool threads

Call it as `make_document.delay(record)`. Celery may run a task twice, and the document is still made once.
The threads share one press, which renders in processes of its own.
"""

import os

from celery import Celery
from celery.signals import worker_shutdown

import pressrun

app = Celery("documents", broker=os.environ["AMQP_URL"])
press = pressrun.Press()  # It starts no worker until the first submit, so callers can import this module.


@app.task(acks_late=True, autoretry_for=[pressrun.RunStoppedError], retry_backoff=True, max_retries=None)
def make_document(record):
    return press.submit(record).to_dict()


@worker_shutdown.connect
def close_press(**_):
    press.close()

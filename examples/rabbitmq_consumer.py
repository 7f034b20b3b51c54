"""Delivers a document for each message of a RabbitMQ queue. Its options are in pressrun.toml.

    AMQP_URL=amqp://user:password@127.0.0.1/ python rabbitmq_consumer.py QUEUE

A message is acknowledged only after its document is durable. If this process dies in between, the broker
sends the message again, and `submit` finds it delivered. Start several for more throughput.
"""

import json
import os
import queue
import sys

import pika

import pressrun

inbox = queue.SimpleQueue()
address = pika.URLParameters(os.environ["AMQP_URL"])
with (
    pressrun.Press() as press,
    pika.Connection(address, on_close_callback=lambda *_: inbox.put(None)) as broker,
):
    channel = broker.channel()
    channel.basic_qos(prefetch_count=16)
    channel.basic_consume(sys.argv[1], lambda _, method, __, body: inbox.put((method.delivery_tag, body)))
    for tag, body in iter(inbox.get, None):
        try:
            press.submit(json.loads(body))
        except (ValueError, RecursionError, pressrun.PressrunError) as error:
            if isinstance(error, pressrun.PressrunError) and error.spec_code is None:
                raise  # The store or the state is down. The message stays with the broker.
            # The message is at fault, and would fail again. It goes to the queue's dead-letter exchange.
            print(f"rejected: {error}", file=sys.stderr)
            channel.basic_reject(tag, requeue=False)
        else:
            channel.basic_ack(tag)
sys.exit("the broker has closed the connection")

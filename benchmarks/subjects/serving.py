"""`pressrun serve` against a batch and against `Press.submit`. The clients share the server's cores."""

import asyncio
import json
import os
import re
import statistics
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager

import psutil
import uvloop
from inputs import EXAMPLES
from invoices import invoices
from reporting import figure, measured
from subjects.press import open_press, seconds_of

CONNECTIONS = 64
TYPST = EXAMPLES / "invoice/invoice.typ"
WORD = EXAMPLES / "invoice-word/invoice.docx"


@contextmanager
def server(bench, template):
    """Yields its port, its process and its destination."""
    place = bench.new_place()
    options = ["--template", template, "--out", place / "out", "--state", place / "state"]
    with subprocess.Popen(
        [sys.executable, "-m", "pressrun", "serve", *options, "--name", "{number}.pdf", "--port", "0"],
        env=os.environ | {"PRESSRUN_SERVE_TOKEN": "dummy"},
        stdout=subprocess.PIPE,
    ) as process:
        try:
            yield int(re.search(rb":(\d+)$", process.stdout.readline())[1]), process, place / "out"
        finally:
            process.terminate()


def post_all(port, records, connections, pause_s=0):
    """The status and the seconds of each answer. Each connection pauses so long between two requests."""
    head = (
        b"POST /documents HTTP/1.1\r\nHost: here\r\nAuthorization: Bearer dummy\r\nContent-Length: %d\r\n\r\n"
    )
    bodies, answers = iter([json.dumps(record).encode() for record in records]), []

    async def keep_posting(number):
        await asyncio.sleep(pause_s * number / connections)
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for body in bodies:
            started = time.perf_counter()
            writer.write(head % len(body) + body)
            headers = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(re.search(rb"content-length: (\d+)", headers)[1]))
            answers.append((int(headers[9:12]), seconds := time.perf_counter() - started))
            if pause_s:
                await asyncio.sleep(pause_s - seconds)
        writer.close()

    async def all_connections():
        await asyncio.gather(*map(keep_posting, range(connections)))

    uvloop.run(all_connections())
    return answers


def served_rate(bench, template, records):
    """Of a warm server, as the first records only start its workers."""
    with server(bench, template) as (port, _, out):
        post_all(port, records[:CONNECTIONS], CONNECTIONS)
        seconds = seconds_of(post_all, port, records[CONNECTIONS:], CONNECTIONS)
        assert len(os.listdir(out)) == len(records)
    return (len(records) - CONNECTIONS) / seconds


def serve(bench):
    """64 connections against a batch, one request at a time against a submit, and ten times too much load."""
    records = list(invoices(CONNECTIONS + (bench.documents or 3000), bench.seed))
    with open_press(bench, TYPST)[0] as press:
        press.run(records[:CONNECTIONS])
        batch = (len(records) - CONNECTIONS) / seconds_of(press.run, records[CONNECTIONS:])
    typst, word = served_rate(bench, TYPST, records), served_rate(bench, WORD, records)
    for name, rate in {"Typst, warm batch": batch, "Typst, served": typst, "Word, served": word}.items():
        figure(name, f"{rate:,.0f}/s")
    measured("Typst served / batch", typst / batch, at_least=0.8)
    measured("Word served / Typst batch", word / batch, at_least=2)

    with open_press(bench, TYPST)[0] as press, server(bench, TYPST) as (port, _, _):
        submit_s = statistics.median(seconds_of(press.submit, record) for record in records[:300])
        request_s = statistics.median(seconds for _, seconds in post_all(port, records[:300], 1))
    figure("one submit, median", f"{submit_s * 1000:.1f} ms")
    measured("one request, ms more", (request_s - submit_s) * 1000, at_most=3)
    overload(bench, 10 * typst, 10 * len(records))


def overload(bench, rate, count, connections=800):
    with server(bench, TYPST) as (port, process, out):
        records, answers = list(invoices(count, bench.seed)), []
        for half in (records[: count // 2], records[count // 2 :]):
            started = time.perf_counter()
            # The connections that wait in the queue send nothing meanwhile, so the others make up for them.
            answers += post_all(port, half, connections, max(0, connections - 256) / rate)
            memory = psutil.Process(process.pid).memory_info().rss
            figure(
                f"overload at {len(half) / (time.perf_counter() - started):,.0f}/s",
                f"{memory / 2**20:.0f} MB",
            )
        statuses = Counter(status for status, _ in answers)
        assert statuses.keys() <= {201, 503} and statuses[201] == len(os.listdir(out))
    refusals = sorted(seconds for status, seconds in answers if status == 503) or [0]
    figure(f"{statuses[503]:,} refusals, 99% within", f"{refusals[len(refusals) * 99 // 100] * 1000:.0f} ms")

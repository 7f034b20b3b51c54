"""pressrun as a library: library.py FUNCTION [WORD...]"""

import json
import os
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

from constant import constant_pdf

import pressrun

RECORDS = "../records.jsonl"
SUBMITTERS = 64
JOB = {"out": "out", "name": "{number}.pdf"}


def records():
    with open(RECORDS) as source:
        yield from map(json.loads, source)


def run(template, source=RECORDS):
    result = pressrun.run(source, template=f"../{template}", **JOB)
    codes = Counter(failure.error_code.value for failure in result.iter_failures())
    print(json.dumps({"failures": codes, "retries": result.render_retries}))


def run_iterable(template):
    run(template, records())


def run_frame(template, library):
    run(template, import_module(library).DataFrame(list(records())))


def submit_each(template):
    """Many at once, as the threads of a web application would."""
    with pressrun.Press(template=f"../{template}", **JOB) as press, ThreadPoolExecutor(SUBMITTERS) as threads:
        list(threads.map(press.submit, records()))


def render_each(template):
    with pressrun.Press(template=f"../{template}") as press:
        for record in records():
            Path("out", JOB["name"].format(**record)).write_bytes(press.render(record))


def run_constant(padding, workers):
    def render(record):
        return constant_pdf(record["number"], int(padding))

    result = pressrun.run(RECORDS, template=render, template_version=1, workers=int(workers), **JOB)
    assert result.ok
    print(json.dumps({"committed": result.commit_receipts}))


def numbered(count):
    return ({"number": number} for number in range(int(count)))


def process(records, address, engine, client, template="constant"):
    out = os.path.abspath("out")
    manifests = (
        pressrun.RenderManifest(
            job_id=str(record["number"]),
            template=template,
            data=record,
            output=pressrun.OutputObjectKey("file", out, f"{record['number']}.pdf"),
        )
        for record in records
    )
    with pressrun.State(address) as state:
        summary = pressrun.DocumentJobStreamProcessor(
            engine=engine,
            committer=pressrun.ObjectStorageCommitter(client, "file"),
            idempotency=state.idempotency,
            checkpoints=state.checkpoints,
            dead_letters=state.dead_letters,
        ).process(manifests, pressrun.StreamProcessorConfig("bench"))
    print(json.dumps({"committed": summary.commit_receipts}))


def engine_of(padding):
    def render(manifest):
        return constant_pdf(manifest.job_id, padding)

    render.identity = "1"
    return pressrun.InProcessRenderEngine(render)


def processor(count):
    process(numbered(count), "state", engine_of(40_000), pressrun.FolderStorageClient())


def process_template(template):
    with pressrun.ProcessPoolRenderEngine(pressrun.Template(f"../{template}")) as engine:
        process(records(), "state", engine, pressrun.FolderStorageClient(), os.path.basename(template))


class InstantClient(pressrun.FolderStorageClient):
    """Says at once that all is stored, and stores nothing."""

    def write_batch(self, writes):
        return [True] * len(writes)

    def describe(self, bucket, key):
        return None


def coordinator(count, address):
    process(numbered(count), address, engine_of(0), InstantClient())


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])

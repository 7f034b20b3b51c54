"""Holds pressrun, with every guarantee on, against bare loops that give none.

    python benchmarks/core.py [invoices] [delivery] [memory] [--documents N] [--seed N] [--rounds N]

Each contender is a whole process, start-up included. They take turns, and the median of the rounds counts.
Files go under the working directory, so run it on the disk that you want to know about.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from importlib.resources import files
from pathlib import Path

import typst
from invoices import invoices

from pressrun.render.typst import library

CONTENDERS = str(Path(__file__).resolve().with_name("contenders.py"))
READINGS = {"data.json": 'json("data.json")', "sys.inputs": "json(bytes(sys.inputs.data))"}


def contender(*words):
    return [sys.executable, CONTENDERS, *map(str, words)]


def race(folder, commands, documents, rounds):
    """Documents a second, for each command. Each gets a new folder to work in, beside the inputs."""
    seconds = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            # Nothing is deleted between turns: ext4 is slow to reuse inodes that it has just freed.
            place = Path(tempfile.mkdtemp(dir=folder))
            (place / "out").mkdir()
            os.sync()
            started = time.perf_counter()
            subprocess.run(command, cwd=place, check=True, stdout=subprocess.DEVNULL)
            seconds[name].append(time.perf_counter() - started)
            made = [path for path in (place / "out").iterdir() if path.stat().st_size > 1000]
            assert len(made) == documents, f"{name} made {len(made)} of {documents} documents"
    return {name: documents / statistics.median(times) for name, times in seconds.items()}


def report(title, rates):
    (peer, peer_rate), *ours = rates.items()
    print(f"{title}\n  {peer:<34}{peer_rate:>9,.0f}/s")
    for name, rate in ours:
        print(f"  {name:<34}{rate:>9,.0f}/s  {rate / peer_rate:.2f}x")


def supply_library(template, record):
    """Gives a bare compiler the library and locale data that pressrun supplies, before the clock starts."""
    template.with_name(library.FILE_NAME).write_bytes(library.for_runs())
    supplier = library.Supplier(template.parent)
    while True:
        try:
            return typst.compile(template, sys_inputs={"data": json.dumps(record)})
        except typst.TypstError as error:
            if not supplier.answer(error):
                raise


def bench_invoices(folder, options):
    documents = options.documents or 2000
    example = files("pressrun") / "examples" / "invoice"
    shutil.copy(example / "logo.svg", folder)
    template = (example / "invoice.typ").read_text(encoding="utf-8")
    for reading, code in READINGS.items():
        (folder / f"{reading}.typ").write_text(
            template.replace(READINGS["data.json"], code), encoding="utf-8"
        )
    with open(folder / "invoices.jsonl", "w") as source:
        source.writelines(f"{json.dumps(record)}\n" for record in invoices(documents, options.seed))
    supply_library(folder / "sys.inputs.typ", next(invoices(1, options.seed)))
    commands = {"bare pool, no fsync": contender("bare_pool", "../invoices.jsonl", "../sys.inputs.typ")}
    for reading in READINGS:
        commands[f"pressrun run, {reading}"] = [
            *(
                sys.executable,
                "-m",
                "pressrun",
                "run",
                "../invoices.jsonl",
                "--template",
                f"../{reading}.typ",
            ),
            *("--out", "out", "--name", "{number}.pdf"),
        ]
    commands["pressrun.run, data.json"] = contender("library", "../invoices.jsonl", "../data.json.typ")
    report(f"{documents:,} invoices of 1 to 45 rows", race(folder, commands, documents, options.rounds))


def bench_delivery(folder, options):
    documents = options.documents or 20_000
    commands = {
        "write and fsync each file": contender("fsync_loop", documents),
        "processor, in-process engine": contender("processor", documents),
        "pressrun.run, workers=0": contender("constant", documents, 0),
        "pressrun.run, worker processes": contender("constant", documents, os.cpu_count()),
    }
    report(f"{documents:,} constant files of 40 KB", race(folder, commands, documents, options.rounds))


def bench_memory(folder, options):
    most = options.documents or 1_000_000
    peaks = {}
    for jobs in (most // 10, most):
        place = tempfile.mkdtemp(dir=folder)
        peaks[jobs] = int(subprocess.check_output(contender("peak_memory", jobs), cwd=place))
    print("peak memory of the coordinator, with worker processes, a folder and SQLite")
    for jobs, peak in peaks.items():
        print(f"  {jobs:>9,} jobs {peak / 2**20:>6.1f} MB  {peak / peaks[most // 10]:.2f}x")


if __name__ == "__main__":
    benchmarks = {"invoices": bench_invoices, "delivery": bench_delivery, "memory": bench_memory}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--documents", type=int)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="bench-", dir=".") as scratch:
        for name in arguments.names or benchmarks:
            benchmarks[name](Path(tempfile.mkdtemp(dir=scratch)).resolve(), arguments)

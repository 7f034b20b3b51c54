"""Peers that only deliver: delivering.py FUNCTION COUNT"""

import os
import sys

from constant import constant_pdf


def write_durably(number):
    with open(f"out/{number}.pdf", "wb", buffering=0) as file:
        file.write(constant_pdf(number))
        os.fsync(file.fileno())


def fsync_loop(count):
    for number in range(count):
        write_durably(number)


def bare_commits(count):
    """A commit's own work on every core, with no source, state or checks: what no tool can beat by much."""
    from multiprocessing import Pool

    os.mkdir("staging")
    with Pool() as pool:
        pool.map(commit_batch, [range(start, min(count, start + 256)) for start in range(0, count, 256)], 1)


def commit_batch(numbers):
    import ctypes
    from hashlib import sha256

    for number in numbers:
        with open(f"staging/{number}", "wb", buffering=0) as file:
            file.write(pdf := constant_pdf(number))
            os.setxattr(file.fileno(), "user.digest", sha256(pdf).digest())
    folder = os.open("out", os.O_RDONLY)
    assert ctypes.CDLL(None).syncfs(folder) == 0
    for number in numbers:
        os.link(f"staging/{number}", f"out/{number}.pdf")
        os.unlink(f"staging/{number}")
    os.fsync(folder)
    os.close(folder)


def dbos(count):
    """One step a document, in a workflow for each core. It has no server, exporter or conductor."""
    import sqlite3
    from contextlib import closing

    from dbos import DBOS

    with closing(sqlite3.connect("dbos.sqlite")) as database:
        database.execute("PRAGMA journal_mode=WAL")  # As pressrun's state has it.
    DBOS(config={"name": "bench", "system_database_url": "sqlite:///dbos.sqlite", "enable_otlp": False})
    step, cores = DBOS.step()(write_durably), os.cpu_count()

    @DBOS.workflow()
    def deliver(first):
        for number in range(first, count, cores):
            step(number)

    DBOS.launch()
    for handle in [DBOS.start_workflow(deliver, first) for first in range(cores)]:
        handle.get_result(polling_interval_sec=0.02)
    os._exit(0)  # All is stored, and waiting for its threads is no part of delivery.


if __name__ == "__main__":
    globals()[sys.argv[1]](int(sys.argv[2]))

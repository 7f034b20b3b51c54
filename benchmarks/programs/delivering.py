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

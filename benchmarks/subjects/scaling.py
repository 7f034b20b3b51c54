"""What a run on many machines rests on."""

import logging
import os
from contextlib import contextmanager, nullcontext

from inputs import prepare_invoices
from loopback import postgres_server
from racing import pressrun_run, printed, program
from reporting import measured, ratio

LOCAL = pressrun_run("data.json.typ")


@contextmanager
def on_dask(_):
    """The cluster lives for one turn, so that it takes nothing from the local pool."""
    from distributed import LocalCluster

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.CRITICAL}
    with LocalCluster(n_workers=os.cpu_count(), threads_per_worker=1, **loopback) as cluster:
        yield [*LOCAL, "--cluster", cluster.scheduler_address], {}


def dask(bench):
    """4,000 example invoices on Dask workers that are already running, against the local pool."""
    count = bench.documents or 4000
    contenders = {"pressrun on Dask": on_dask, "pressrun's own pool": LOCAL}
    ratio(bench.race(contenders, count, prepare_invoices(bench, count)), *contenders, 0.85)


def coordinator(bench):
    """200,000 jobs through the processor, with an engine and a storage client that answer at once."""
    count = bench.documents or 200_000

    def check(place):
        assert printed(place) == {"committed": count}, printed(place)

    def on_postgres(_):
        return nullcontext((program("library", "coordinator", count, server.new_database()), {}))

    with postgres_server() as server:
        contenders = {"SQLite": program("library", "coordinator", count, "state")}
        rates = bench.race(contenders | ({"PostgreSQL": on_postgres} if server else {}), count, check)
    measured("jobs on SQLite", rates["SQLite"], "/s", at_least=10_000)
    if server:
        ratio(rates, "PostgreSQL", "SQLite", 0.5)

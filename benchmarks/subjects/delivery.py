"""Delivery with no rendering."""

import os
import sys

from checking import showing
from racing import program
from reporting import ratio


def delivery(bench):
    """20,000 ready-made files of 40 KB to a folder, against DBOS on SQLite and a loop that syncs each."""
    count = bench.documents or 20_000
    records = [{"number": number} for number in range(count)]
    bench.write_records(records)
    peers = {
        "DBOS": program("delivering", "dbos", count),
        "fsync loop": program("delivering", "fsync_loop", count),
        **({"bare commits": program("delivering", "bare_commits", count)} if sys.platform == "linux" else {}),
    }
    ours = {
        "pressrun's processor": program("library", "processor", count),
        "pressrun.run, workers=0": program("library", "run_constant", 40_000, 0),
        "pressrun.run, worker processes": program("library", "run_constant", 40_000, os.cpu_count()),
    }
    rates = bench.race(peers | ours, count, showing(records, lambda record: [str(record["number"])]))
    for name in ours:
        for peer in peers:
            ratio(rates, name, peer, 15 if peer == "DBOS" else None)

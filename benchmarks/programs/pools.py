"""The peers' process pool, which checks nothing and does not sync its files: pools.py PEER [WORD...]

A peer's function runs once in each worker, and returns one that makes a PDF of a line and its record.
"""

import json
import os
import sys
from functools import cache
from importlib import import_module


@cache
def maker():
    # Not the pool's initializer, which would be started again for ever if it failed.
    module, _, function = sys.argv[1].partition(".")
    return getattr(import_module(f"with_{module}"), function)(*sys.argv[2:])


def write_one(line):
    record = json.loads(line)
    with open(f"out/{record['number']}.pdf", "wb") as file:
        file.write(maker()(line, record))


def write_all(lines):
    import multiprocessing

    chunk = max(1, min(32, len(lines) // (50 * os.cpu_count())))  # Few messages, and no core idle at the end.
    with multiprocessing.Pool() as pool:
        for _ in pool.imap_unordered(write_one, lines, chunk):
            pass


if __name__ == "__main__":
    with open("../records.jsonl") as source:
        lines = source.readlines()
    if len(lines) == 1:  # Nobody would start a pool for that.
        write_one(lines[0])
    else:
        write_all(lines)

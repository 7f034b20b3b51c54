"""Runs pressrun, with every guarantee on, and its peers in turn on the same records and cores.

Each contender is a whole process, start-up included, and the median of the rounds counts.
Files go under the working directory, so run it on the disk that you want to know about.
With no name, it runs all but the long benchmarks. Targets are meant for each benchmark's own size.
"""

import argparse
import tempfile
import time
from importlib import import_module
from pathlib import Path

from racing import Bench

# Each name, and the file in subjects/ that has a function of that name.
USUAL = {
    "invoices": "typst_invoices",
    "plain": "typst_invoices",
    "hundred": "typst_invoices",
    "standard": "typst_invoices",
    "size": "typst_invoices",
    "one": "latency",
    "html": "html_invoices",
    "fields": "forms",
    "line-items": "forms",
    "delivery": "delivery",
    "buckets": "buckets",
    "dask": "scaling",
    "coordinator": "scaling",
    "huge": "endurance",
    "readers": "readers",
    "finishing": "finishing",
}
LONG = {
    "again-small": "again",
    "again-large": "again",
    "failing": "endurance",
    "coordinator-memory": "endurance",
    "reader-memory": "readers",
}


def benchmark(name):
    return getattr(import_module(f"subjects.{(USUAL | LONG)[name]}"), name.replace("-", "_"))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--documents", type=int, help="in place of each benchmark's own size")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--list", action="store_true", help="describe the benchmarks")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in USUAL | LONG]:
        parser.error(f"there is no benchmark {unknown[0]}: see --list")
    if options.list:
        for name in USUAL | LONG:
            print(f"{name:<20}{'Long. ' * (name in LONG)}{benchmark(name).__doc__.splitlines()[0]}")
        return
    # Nothing is deleted until the end: ext4 is slow to reuse inodes that it has just freed.
    with tempfile.TemporaryDirectory(prefix="bench-", dir=".") as scratch:
        for name in options.names or USUAL:
            started, measure = time.perf_counter(), benchmark(name)
            print(f"\n{name}: {measure.__doc__.splitlines()[0]}", flush=True)
            folder = Path(tempfile.mkdtemp(dir=scratch)).resolve()
            measure(Bench(folder, options.documents, options.rounds, options.seed))
            print(f"  took {time.perf_counter() - started:.0f} s", flush=True)


if __name__ == "__main__":
    main()

"""Each source alone. CPU time counts from opening the source, imports included."""

import json
import statistics
from itertools import islice

from loopback import postgres_server
from racing import printed, program, timed
from reporting import figure, measured
from tables import ROWS_IN_GROUP, SQLITE_QUERY, groups, postgres_query, rows, table_file


def sources(bench, count):
    """Each reader's name, source and options."""
    for suffix in ("jsonl", "json", "csv", "xlsx", "parquet"):
        yield suffix, table_file(bench.folder, suffix, count), {}
    yield "sqlite", table_file(bench.folder, "db", count), {"query": SQLITE_QUERY}
    yield "grouped-csv", table_file(bench.folder, "csv", count), {"group_by": "account"}
    with postgres_server() as server:
        if server:
            yield "postgres", server.new_database(), {"query": postgres_query(count)}


def measure(bench, count, rounds):
    """Each reader's name, rows a second and peak bytes."""
    expected = [count, list(map(str, next(islice(rows(count), count - 1, None))))]
    for name, source, options in sources(bench, count):
        results = []
        for _ in range(rounds):
            timed(program("reading", source, json.dumps(options)), bench.folder)
            results.append(printed(bench.folder))
            assert results[-1][:2] == expected, f"{name} gave {results[-1]}, not {expected}"
        *_, seconds, peaks = zip(*results, strict=True)
        yield name, count / statistics.median(seconds), max(peaks)


def whole_groups(count):
    return groups(count) * ROWS_IN_GROUP


def readers(bench):
    """100,000 rows of 5 columns from each kind of source, in rows a second."""
    for name, rate, _ in measure(bench, whole_groups(bench.documents or 100_000), bench.rounds):
        figure(name, f"{rate:,.0f}/s")


def reader_memory(bench):
    """Each reader's peak memory at 1,000,000 rows, against that at a tenth."""
    count = whole_groups(bench.documents or 1_000_000)
    before = {name: peak for name, _, peak in measure(bench, whole_groups(count // 10), 1)}
    for name, _, peak in measure(bench, count, 1):
        measured(f"{name}, {before[name] / 2**20:.0f} MB and then {peak / 2**20:.0f} MB", peak / before[name])


def join(bench):
    """1,000,000 lines joined to 100,000 customers: CPU time and peak memory."""
    count = whole_groups(bench.documents or 1_000_000)
    customers = bench.folder / "customers.csv"
    customers.write_text("account,name\n" + "".join(f"A{n},Customer {n}\n" for n in range(groups(count))))
    lines = table_file(bench.folder, "csv", count)
    ways = {
        "each customer with a list of lines": (customers, "items", {"file": str(lines), "many": True}),
        "each line with its customer": (lines, "owner", {"file": str(customers)}),
    }
    for label, (source, name, table) in ways.items():
        options = {"tables": {name: {"on": "account", **table}}}
        timed(program("reading", source, json.dumps(options)), bench.folder)
        joined, _, seconds, peak = printed(bench.folder)
        assert joined == count, f"{joined} lines were joined, not {count}"
        measured(f"{label}, {count / seconds:,.0f} lines a second", peak / 2**20, " MB", at_most=200)

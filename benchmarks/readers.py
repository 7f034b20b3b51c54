"""How fast each reader delivers simple rows, and whether its memory stays flat.

    python benchmarks/readers.py [NAME ...] [--documents N] [--rounds N] [--postgres URL] [--memory]

Each reading is a process of its own. Its CPU time counts from opening the source, imports included.
With --memory, each reader's peak is taken at a tenth of the rows and at all of them, by default 1,000,000.
--postgres names a database to query; nothing is written to it.
"""

import argparse
import csv
import json
import resource
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import islice
from pathlib import Path

FIELDS = ("number", "account", "customer", "date", "amount")
ROWS_IN_GROUP = 10
GENERATED = """
SELECT n AS number, 'A' || n % {groups} AS account, 'Example Company ' || n AS customer,
       date '2027-01-01' + n % 28 AS date, round(n % 100000 / 100.0, 2) AS amount
FROM generate_series(0, {count} - 1) AS n
"""


def rows(count):
    """Every customer's name differs, and each account's rows lie far apart."""
    for n in range(count):
        account = f"A{n % (count // ROWS_IN_GROUP)}"
        yield n, account, f"Example Company {n}", f"2027-01-{n % 28 + 1:02}", f"{n % 100000 / 100:.2f}"


def objects(count):
    return (dict(zip(FIELDS, row, strict=True)) for row in rows(count))


def write_csv(path, count):
    with open(path, "w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(FIELDS)
        writer.writerows(rows(count))


def write_jsonl(path, count):
    with open(path, "w") as file:
        file.writelines(f"{json.dumps(record)}\n" for record in objects(count))


def write_json(path, count):
    with open(path, "w") as file:
        file.writelines(
            f"{',' if n else '['}\n{json.dumps(record)}" for n, record in enumerate(objects(count))
        )
        file.write("]")


def write_xlsx(path, count):
    import xlsxwriter

    with xlsxwriter.Workbook(path) as book:  # With shared strings, as Excel writes.
        sheet = book.add_worksheet()
        sheet.set_column("D:D", cell_format=book.add_format({"num_format": "dd/mm/yyyy"}))
        sheet.set_column("E:E", cell_format=book.add_format({"num_format": "#,##0.00"}))
        sheet.write_row(0, 0, FIELDS)
        for n, account, customer, _, amount in rows(count):
            sheet.write_row(n + 1, 0, (n, account, customer, 46388 + n % 28, float(amount)))


def write_parquet(path, count):
    import pyarrow
    import pyarrow.parquet

    kinds = ("int64", "string", "string", "date32", pyarrow.decimal128(12, 2))
    schema, records = pyarrow.schema(zip(FIELDS, kinds, strict=True)), objects(count)
    batches = iter(lambda: list(islice(records, 10_000)), [])
    table = pyarrow.concat_tables(pyarrow.Table.from_pylist(batch).cast(schema) for batch in batches)
    pyarrow.parquet.write_table(table, path)


def write_db(path, count):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"CREATE TABLE invoices ({', '.join(FIELDS)})")
        database.executemany("INSERT INTO invoices VALUES (?, ?, ?, ?, ?)", rows(count))


READERS = {
    "jsonl": ("in.jsonl", write_jsonl, {}),
    "json": ("in.json", write_json, {}),
    "csv": ("in.csv", write_csv, {}),
    "xlsx": ("in.xlsx", write_xlsx, {}),
    "parquet": ("in.parquet", write_parquet, {}),
    "sqlite": ("in.db", write_db, {"query": "SELECT * FROM invoices"}),
    "grouped-csv": ("in.csv", write_csv, {"group_by": "account"}),
}


def read(place, options):
    from pressrun.sources.opening import SourceOptions, open_source

    started, count, last = time.process_time(), 0, None
    for record in open_source(place, SourceOptions(**json.loads(options))):
        items = record.fields.get("items") or (record.fields,)
        count, last = count + len(items), items[-1]
    seconds = time.process_time() - started
    if sys.platform == "linux":  # There, ru_maxrss begins at the size of the parent process.
        peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024
    else:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(json.dumps([count, [str(last[field]) for field in FIELDS], seconds, peak]))


def measure(name, count, folder, arguments):
    """Rows a second, and peak bytes."""
    if name == "postgres":
        place = arguments.postgres
        options = {"query": GENERATED.format(count=count, groups=count // ROWS_IN_GROUP)}
    else:
        file_name, write, options = READERS[name]
        if not (place := Path(folder, f"{count}-{file_name}")).exists():
            write(place, count)
    command = [sys.executable, __file__, "--read", str(place), json.dumps(options)]
    results = [json.loads(subprocess.check_output(command)) for _ in range(arguments.rounds)]
    expected = [count, list(map(str, next(islice(rows(count), count - 1, None))))]
    assert all(result[:2] == expected for result in results), f"{name} gave {results}, not {expected}"
    return count / statistics.median(result[2] for result in results), max(result[3] for result in results)


def main(arguments):
    count = arguments.documents or (1_000_000 if arguments.memory else 100_000)
    count -= count % (10 * ROWS_IN_GROUP)
    arguments.rounds = arguments.rounds or (1 if arguments.memory else 3)
    print(f"{count:,} rows of {len(FIELDS)} columns")
    with tempfile.TemporaryDirectory(prefix="bench-", dir=".") as folder:
        for name in arguments.names or [*READERS, *["postgres"] * bool(arguments.postgres)]:
            rate, peak = measure(name, count, folder, arguments)
            line = f"  {name:<14}{rate:>9,.0f} rows/s"
            if arguments.memory:
                _, before = measure(name, count // 10, folder, arguments)
                line += (
                    f"  {before / 2**20:>6.1f} MB at a tenth, {peak / 2**20:>6.1f} MB  {peak / before:.2f}x"
                )
            print(line, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--documents", type=int)
    parser.add_argument("--rounds", type=int)
    parser.add_argument("--postgres")
    parser.add_argument("--memory", action="store_true")
    parser.add_argument("--read", nargs=2, help=argparse.SUPPRESS)
    given = parser.parse_args()
    read(*given.read) if given.read else main(given)

"""Each source alone. CPU time counts from opening the source, imports included."""

import csv
import json
import sqlite3
import statistics
from contextlib import closing
from itertools import islice

from databases import postgres_server
from programs.reading import FIELDS
from racing import printed, program, timed
from reporting import figure, measured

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


def sources(bench, count):
    """Each reader's name, source and options."""
    for name, (file_name, write, options) in READERS.items():
        if not (path := bench.folder / f"{count}-{file_name}").exists():
            write(path, count)
        yield name, path, options
    with postgres_server() as server:
        if server:
            query = GENERATED.format(count=count, groups=count // ROWS_IN_GROUP)
            yield "postgres", server.new_database(), {"query": query}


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
    return max(1, count // ROWS_IN_GROUP) * ROWS_IN_GROUP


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

"""The same rows of 5 columns, in each kind of source."""

import csv
import json
import sqlite3
from contextlib import closing
from itertools import islice

from programs.reading import FIELDS

ROWS_IN_GROUP = 10
SQLITE_QUERY = "SELECT * FROM invoices"


def groups(count):
    return max(1, count // ROWS_IN_GROUP)


def postgres_query(count):
    """It gives the same as `rows`."""
    return f"""
SELECT n AS number, 'A' || n % {groups(count)} AS account, 'Example Company ' || n AS customer,
       date '2027-01-01' + n % 28 AS date, round(n % 100000 / 100.0, 2) AS amount
FROM generate_series(0, {count - 1}) AS n
"""


def rows(count):
    """Every customer's name differs, and each account's rows lie far apart."""
    for n in range(count):
        account = f"A{n % groups(count)}"
        yield n, account, f"Example Company {n}", f"2027-01-{n % 28 + 1:02}", f"{n % 100000 / 100:.2f}"


def objects(count):
    return (dict(zip(FIELDS, row, strict=True)) for row in rows(count))


def write_csv(path, count):
    with open(path, "w", newline="") as file:
        writer = csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else ",")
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


WRITERS = {
    "csv": write_csv,
    "tsv": write_csv,
    "xlsx": write_xlsx,
    "json": write_json,
    "jsonl": write_jsonl,
    "parquet": write_parquet,
    "db": write_db,
}


def table_file(folder, suffix, count):
    """It is written when it is first asked for."""
    if not (path := folder / f"{count}.{suffix}").exists():
        WRITERS[suffix](path, count)
    return path

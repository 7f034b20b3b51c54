"""A source's file that changes while it is read."""

import json
import os
import sqlite3
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import pyarrow.parquet
import pytest
import xlsxwriter

from pressrun import SourceError
from pressrun.sources import source_file
from pressrun.sources.opening import open_source
from pressrun.sources.options import SourceOptions

ROWS = 3000


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(source_file, "_BLOCK_BYTES", 4096)


def rows_of(version):
    return [{"id": f"r{n}", "text": sha256(f"{version}{n}".encode()).hexdigest()} for n in range(ROWS)]


def save(path, rows):
    table = [list(rows[0]), *(list(row.values()) for row in rows)]
    match Path(path).suffix:
        case ".csv":
            Path(path).write_text("".join(",".join(cells) + "\n" for cells in table))
        case ".jsonl":
            Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
        case ".json":
            Path(path).write_text(json.dumps(rows))
        case ".parquet":
            pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path, row_group_size=500)
        case ".xlsx":
            with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
                sheet = book.add_worksheet()
                for number, cells in enumerate(table):
                    sheet.write_row(number, 0, cells)
        case ".db":
            with closing(sqlite3.connect(path)) as database, database:
                database.execute("CREATE TABLE t (id, text)")
                database.executemany("INSERT INTO t VALUES (?, ?)", table[1:])


def begun(path, **options):
    save(path, rows_of("old"))
    query = "SELECT * FROM t" if path.endswith(".db") else None
    records = iter(open_source(path, SourceOptions(query=query, **options)))
    next(records)
    return records


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "json", "parquet", "xlsx", "db"])
@pytest.mark.parametrize("change", ["emptied", "cut", "rewritten"])
def test_a_changed_file_is_an_error_and_gives_no_mixed_row(suffix, change):
    path = Path(f"in.{suffix}")
    records, seen = begun(path.name), []
    if change == "rewritten":
        save(f"new.{suffix}", rows_of("new"))
        path.write_bytes(Path(f"new.{suffix}").read_bytes())
    else:
        os.truncate(path, 0 if change == "emptied" else path.stat().st_size * 3 // 4)
    with pytest.raises(SourceError, match=r"cut short or rewritten|malformed"):
        seen.extend(record.fields for record in records)
    assert seen == rows_of("old")[1 : len(seen) + 1]


@pytest.mark.parametrize("options", [{}, {"group_by": "id"}])
def test_a_file_that_an_editor_saves_under_the_same_name_is_noticed(options):
    records = begun("in.csv", **options)
    Path("new.csv").write_text(Path("in.csv").read_text().replace("r0,", "R0,"))
    os.replace("new.csv", "in.csv")
    with pytest.raises(SourceError, match="rewritten"):
        list(records)


def test_a_file_may_be_touched_or_moved_away():
    for change in (Path.touch, Path.unlink):
        records = begun("in.csv")
        change(Path("in.csv"))
        assert len(list(records)) == ROWS - 1


@pytest.mark.parametrize(("path", "line"), [("in.csv", "new,whole"), ("in.jsonl", '{"text": "whole"}')])
def test_whole_lines_may_be_appended_and_half_a_line_is_no_record(path, line):
    records = begun(path)
    with open(path, "a") as file:
        file.write(f"{line}\n")
    assert list(records)[-1].fields["text"] == "whole"

    records, seen = begun(path), []
    with open(path, "a") as file:
        file.write(line[:-3])
    with pytest.raises(SourceError, match="still being written"):
        seen.extend(records)
    # A table is read a block at a time, so its last block waits for the next run.
    assert ROWS * 0.9 < len(seen) < ROWS
    assert [record.fields["id"] for record in seen] == [f"r{n}" for n in range(1, len(seen) + 1)]

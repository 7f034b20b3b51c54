import sqlite3
import time
import traceback
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from reading import fields_of

from pressrun import SourceError
from pressrun.sources.opening import open_source
from pressrun.sources.options import SourceOptions


@pytest.fixture(params=["sqlite", "postgres"])
def url(request):
    is_file = request.param == "sqlite"
    url = "sqlite:///my #1?.db" if is_file else request.getfixturevalue("postgres_url")
    with closing(sqlite3.connect("my #1?.db") if is_file else psycopg.connect(url)) as database:
        database.execute("CREATE TABLE t (id integer, name text)")
        database.execute("INSERT INTO t VALUES (1, 'Zoë'), (2, NULL)")
        database.commit()
    return url


def test_a_query_gives_typed_records(url):
    query = "SELECT id AS InvoiceNo, name FROM t WHERE 'a' LIKE '%' ORDER BY id;"
    assert fields_of(url, query=query, known_fields=("InvoiceNo",)) == [
        {"InvoiceNo": 1, "name": "Zoë"},
        {"InvoiceNo": 2, "name": None},
    ]


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM t",
        "DELETE FROM t RETURNING id",
        "WITH gone AS (DELETE FROM t RETURNING id) SELECT * FROM gone",
        "SELECT 1 AS a; COMMIT; DELETE FROM t; COMMIT",
        "VACUUM INTO 'copy.db'",
    ],
)
def test_a_query_cannot_write(url, query):
    with pytest.raises(SourceError, match="--query"):
        fields_of(url, query=query)
    assert fields_of(url, query="SELECT count(*) AS n FROM t") == [{"n": 2}]
    assert not Path("copy.db").exists()


def test_postgres_functions_cannot_write_either(postgres_url):
    with psycopg.connect(postgres_url) as database:
        database.execute("CREATE SEQUENCE numbers")
    with pytest.raises(SourceError, match="read-only"):
        fields_of(postgres_url, query="SELECT nextval('numbers')")


def test_rows_are_streamed(url):
    endless = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT n FROM c"
    with closing(iter(open_source(url, SourceOptions(query=endless)))) as records:
        assert [next(records).fields["n"] for _ in range(2500)] == list(range(1, 2501))


@pytest.mark.parametrize(
    ("query", "cause"), [("SELECT id, id FROM t", "with AS"), ("SELECT nope FROM t", "nope")]
)
def test_a_bad_query_is_refused(url, query, cause):
    with pytest.raises(SourceError, match=cause):
        fields_of(url, query=query, known_fields=("id",))


def test_postgres_values_arrive_intact(postgres_url):
    values = {
        "0::numeric(20, 8)": "0.00000000",
        "12345678901234567890.10": "12345678901234567890.10",
        "date '2027-01-02'": "2027-01-02",
        "timestamp '2027-01-02 03:04'": "2027-01-02T03:04:00",
        "interval '1 month'": "1 mon",
        "ARRAY[5.10, NULL]": ["5.10", None],
        """'{"a": 12345678.123456789012, "b": [1]}'::jsonb""": {"a": "12345678.123456789012", "b": [1]},
        "int4range(1, 3)": "[1,3)",
        "true": True,
        "timestamp 'infinity'": "infinity",
        "ARRAY[timestamptz '-infinity']": ["-infinity"],
        "timestamp '0044-03-15 BC'": "0044-03-15 00:00:00 BC",
        "timestamp '10000-01-01'": "10000-01-01 00:00:00",
        "time '24:00'": "24:00:00",
    }
    query = "SELECT " + ", ".join(f"{sql} AS c{n}" for n, sql in enumerate(values))
    [record] = fields_of(postgres_url, query=query)
    assert list(record.values()) == list(values.values())


def test_unusable_json_spoils_its_own_row_only(postgres_url):
    query = """SELECT j, ARRAY[j] AS many FROM (VALUES ('{"a": 1, "a": 2}'::json), ('{"a": 3}')) AS t (j)"""
    first, second = open_source(postgres_url, SourceOptions(query=query))
    assert (first.fields, [gap.field for gap in first.gaps]) == ({}, ["j", "many"])
    assert second.fields == {"j": {"a": 3}, "many": [{"a": 3}]}


def test_a_slow_run_outlasts_the_server_s_limit_on_idle_transactions(postgres_url):
    url = f"{postgres_url}?options=-c%20idle_in_transaction_session_timeout%3D300"
    records = iter(open_source(url, SourceOptions(query="SELECT generate_series(1, 1500) AS n")))
    next(records)
    time.sleep(0.5)
    assert len(list(records)) == 1499


def test_a_missing_sqlite_file_is_not_created():
    with pytest.raises(SourceError, match="does not exist"):
        fields_of("sqlite:///none.db", query="SELECT 1")
    assert not Path("none.db").exists()


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://tester:hunter2@{server}/absent",
        "postgresql+psycopg://tester:hunter2@{server}/absent",
        "postgresql://tester@{server}/absent?password=hunter2",
        "postgresql://127.0.0.1?password=hunter2@{server}",
        "postgresql://tester:x@hunter2@{server}/absent",
        "postgresql://tester:hunter2/x@{server}/absent",
        "postgresql://tester:hunter2%zz@{server}/absent",
        "postgresql:/tester:hunter2@{server}/absent",
        "mysql://tester:hunter2@{server}/absent",
        "host=127.0.0.1 password=hunter2",
    ],
)
def test_the_password_shows_nowhere(postgres_url, form):
    url, shown = form.format(server=postgres_url.partition("@")[2].partition("/")[0]), []
    with pytest.raises(SourceError) as caught:
        source = open_source(url, SourceOptions(query="SELECT 1"))
        shown += [source.name, source.address]
        list(source)
    assert "hunter2" not in "".join([*shown, *traceback.format_exception(caught.value)])

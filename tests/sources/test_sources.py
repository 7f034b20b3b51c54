"""CSV, JSON and Parquet, and what all sources share."""

import csv
import io
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import psycopg
import pyarrow
import pyarrow.parquet
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from pdfs import files_in, text_of, write
from reading import fields_of, manifests_of, read

import pressrun
from pressrun import ConfigurationError, SourceError
from pressrun.sources import json_array
from pressrun.sources.opening import open_source
from pressrun.sources.options import SourceOptions

CLEAN = 'id,name,total\n007,"Acme, Inc.",5.10\n008,"Zoë\nCafé",\n'
RECORDS = [
    {"id": "007", "name": "Acme, Inc.", "total": "5.10"},
    {"id": "008", "name": "Zoë\nCafé", "total": ""},
]
SEMICOLONS = 'id;name;total\n007;Acme, Inc.;5.10\n008;"Zoë\nCafé";\n'
HOSTILE = st.text(
    st.sampled_from(",;\t|\"\n\\#$<>{}=' \0\u2028é1a") | st.characters(codec="utf-8"), max_size=8
)


def as_csv(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def test_the_same_200_records_give_the_same_documents_in_every_format(postgres_url):
    header = ["Number", "customer", "issued", "total"]
    names = ["Acme, Inc.", 'Zoë "Café"; Ltd', "#1 $5 [6-7) <b> {{x}} \\", "Пример"]
    rows = [
        (f"{n:07}", names[n % 4], date(2027, 1 + n % 12, 1 + n % 28), Decimal(n * 1230 - 5000).scaleb(-2))
        for n in range(200)
    ]
    texts = [list(map(str, row)) for row in rows]
    records = [dict(zip(header, row, strict=True)) for row in texts]
    Path("comma.csv").write_bytes(as_csv([header, *texts]).encode())
    shouted = [f" {name.upper()} " for name in header]
    Path("semicolon.csv").write_bytes(as_csv([["Invoices"], [], shouted, *texts], ";").encode("utf-8-sig"))
    Path("tabs.tsv").write_bytes(as_csv([header, *texts], "\t").encode("utf-16"))
    write("in.jsonl", "\n".join(map(json.dumps, records)))
    write("in.json", json.dumps(records, indent=2))
    with xlsxwriter.Workbook("in.xlsx") as book:
        sheet = book.add_worksheet()
        for column, code in enumerate(["0000000", "General", "dd/mm/yy", "#,##0.00 €"]):
            sheet.set_column(column, column, cell_format=book.add_format({"num_format": code}))
        for number, row in enumerate([header, *((int(first), *rest) for first, *rest in rows)]):
            sheet.write_row(number, 0, row)
    pyarrow.parquet.write_table(pyarrow.table(list(zip(*rows, strict=True)), names=header), "in.parquet")
    with closing(sqlite3.connect("in.db")) as database, database:
        database.execute("CREATE TABLE t (Number TEXT, customer TEXT, issued TEXT, total TEXT)")
        database.executemany("INSERT INTO t VALUES (?, ?, ?, ?)", texts)
    with psycopg.connect(postgres_url) as database:
        database.execute("CREATE TABLE t (Number text, customer text, issued date, total numeric(9, 2))")
        database.cursor().executemany("INSERT INTO t VALUES (%s, %s, %s, %s)", rows)
    write("t.typ", '#let r = json("data.json")\n#r.Number / #r.customer / #r.issued / #r.total')

    files = ("in.jsonl", "in.json", "comma.csv", "semicolon.csv", "tabs.tsv", "in.xlsx", "in.parquet")
    query = {"query": "SELECT * FROM t"}
    sources = {name: {} for name in files} | {"sqlite:///in.db": query, postgres_url: query}
    common = {"template": "t.typ", "name": "{Number}.pdf", "workers": 0}
    expected = {f"{row[0]}.pdf": " / ".join(row) for row in texts}
    for index, (source, options) in enumerate(sources.items()):
        assert pressrun.run(source, out=f"out{index}", **common, **options).ok
        assert {name: text_of(pdf) for name, pdf in files_in(f"out{index}").items()} == expected, source
        # Their origins are equal too, so what one format delivered, no other makes again.
        assert pressrun.run(source, out="out0", **common, **options).skipped_by_idempotency == 200


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-le"),
        CLEAN.encode("utf-32"),
        ("\ufeff" + CLEAN).encode("utf-16-be"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip("\n"),
        SEMICOLONS,
        SEMICOLONS.replace(";", "\t"),
        SEMICOLONS.replace(";", "|"),
        'id, name, total\n007, "Acme, Inc.", 5.10\n008, "Zoë\nCafé", \n',
        'id, name, total\n007,"Acme, Inc.", 5.10\n008, "Zoë\nCafé", \n',
        "sep=;\n" + SEMICOLONS,
        "sep=:\n" + SEMICOLONS.replace(";", ":"),
        "Invoices\n" + CLEAN,
        "Invoices,,\nExported:,2027-01-05,\n,,\n" + CLEAN,
        "Invoices, January\n\n" + SEMICOLONS,
        "\n \n" + CLEAN.replace("5.10\n", "5.10\n\n,,\n") + "\n , ,\n",
        CLEAN.replace("id,name,total", " ID ,Name\xa0,TOTAL"),
        CLEAN.replace("total\n", "total,\n"),
        CLEAN.replace("5.10", "5.10,").replace('é",', 'é",,'),
        CLEAN.replace("5.10\n", "5.10\n\ufeffid,name,total\n"),
        ",id,name,total" + CLEAN.removeprefix("id,name,total").replace("\n00", "\n1,00"),
    ],
    ids=lambda content: ascii(content)[:40],
)
def test_csv_as_people_save_it(content):
    assert fields_of("in.csv", content) == RECORDS


@given(st.lists(st.tuples(HOSTILE, HOSTILE), min_size=1, max_size=5), st.sampled_from(",;\t|"), st.booleans())
def test_hostile_text_comes_through_csv_as_typed(cells, delimiter, is_utf_16):
    rows = [(str(n), "x", *(cell.replace("\r", "") for cell in row)) for n, row in enumerate(cells)]
    content = as_csv([("id", "kind", "a", "b"), *rows], delimiter).encode("utf-16" if is_utf_16 else "utf-8")
    assert [tuple(record.values()) for record in fields_of("in.csv", content)] == rows


@given(st.text(',;"\n\r\0 a1', max_size=40) | st.binary(max_size=40), st.sampled_from([None, "a"]))
def test_any_file_gives_records_or_a_refusal(content, group_by):
    for name in ("in.csv", "in.json", "in.jsonl", "in.xlsx", "in.parquet"):
        try:
            lines = [line for line, _ in read(name, content, group_by=group_by)]
        except SourceError as error:
            assert name in str(error)
        else:
            assert all(1 <= line <= len(content) for line in lines)


def test_decimal_commas_do_not_make_the_comma_a_delimiter():
    assert fields_of("in.csv", "Report, 2027\nid;total\n1;5,10\n2;6,20\n")[1] == {"id": "2", "total": "6,20"}


def test_a_company_may_be_called_total():
    assert fields_of("in.csv", "name,due\nTotal,5") == [{"name": "Total", "due": "5"}]


def test_one_column_under_a_title():
    assert fields_of("in.csv", "Guests\n\nName\nAda\n", known_fields=("name",)) == [{"name": "Ada"}]


def test_columns_take_the_spellings_that_the_template_reads():
    known = ("InvoiceNo", "Total", "total", "len")
    expected = [{"InvoiceNo": "1", "Total": "2", "total": "2", "due date": "3"}]
    for header in ("InvoiceNo,Total,Due Date", " INVOICE NO,total ,due  date"):
        assert fields_of("in.csv", f"{header}\n1,2,3", known_fields=known) == expected
    assert fields_of("in.csv", " InvoiceNo ,b\n1,2", known_fields=None) == [{"InvoiceNo": "1", "b": "2"}]


def test_options_match_a_column_in_any_spelling_and_leave_the_record_as_it_is():
    source = write("in.csv", "Invoice No,Kind\n1,a\n2,b\n")
    [manifest] = manifests_of(source, name="{InvoiceNo}.pdf", only={"KIND": ["b"]}, event_field=["Kind"])
    assert (manifest.output.key, manifest.metadata) == ("2.pdf", {"Kind": "b"})
    assert manifest.data == {"invoice no": "2", "kind": "b"}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2,Acme, Inc.,5", "too many cells"),
        ("2,Acme, Inc.,", "too many cells"),
        ("2,5", "too few cells"),
        ("Total:,,1.50", "looks like a total"),
        ('2,"Big" Ltd,5', "closing quote"),
    ],
)
def test_a_row_is_never_shifted(row, cause):
    first, bad, last = read("in.csv", f'Title\nid,name,total\n1,"a\nb",4\n{row}\n3,c,6\n')
    assert (first[0], bad[0], last) == (3, 5, (6, {"id": "3", "name": "c", "total": "6"}))
    assert cause in bad[1]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("in.csv", b"a,b\n" + b"1,2\n" * 400_000 + b"3,Zo\xeb\n", "line 400002.*--encoding"),
        ("in.csv", "id,Name,name \n1,2,3\n", "repeats the column name 'name', in columns 2 and 3"),
        ("in.csv", 'a,b\n1,2\n3,"open\n5,6\n', "quote in the row at line 3"),
        ("in.csv", "a,b;c\nd,e;f\n", "--delimiter"),
        ("in.csv", "a,b\n1," + "x" * 2**24, "line 2.*16 MiB"),
        ("in.json", '[{"a": 1},\n{"a": 2},\n{"a": ', "line 3"),
        ("in.json", '[{"a": 1}\n{"a": 2}]', "line 2: a comma"),
        ("in.json", '[{"a": 1}] [', "follows the end"),
        ("in.json", "[" * 100_000, "64 levels"),
        ("in.json", '[{"a": "' + "x" * 2**26, "16 MiB"),
        ("in.parquet", "a,b", "as Parquet"),
        ("in.xls", "a,b", "must end in"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_what_is_ambiguous_or_damaged_is_refused_before_the_first_record(name, content, cause):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(SourceError, match=cause):
        next(iter(open_source(name, SourceOptions(known_fields=("name",)))))


def test_options_settle_what_is_ambiguous():
    assert fields_of("in.csv", CLEAN.encode("cp1252"), encoding="cp1252") == RECORDS
    assert fields_of("in.csv", CLEAN.encode("utf-8-sig"), encoding="cp1252") == RECORDS
    assert fields_of("in.csv", "a,b;c\nd,e;f\n", delimiter=";") == [{"a,b": "d,e", "c": "f"}]
    assert fields_of("in.jsonl", '{"a": "ë"}'.encode("cp1252"), encoding="cp1252") == [{"a": "ë"}]


@pytest.mark.parametrize(
    ("name", "option", "value"),
    [
        ("in.csv", "sheet", "a"),
        ("in.csv", "query", "SELECT 1"),
        ("in.csv", "encoding", "base64"),
        ("in.csv", "delimiter", "ab"),
        ("in.jsonl", "delimiter", ";"),
        ("in.xlsx", "encoding", "cp1252"),
        ("in.parquet", "sheet", "a"),
        ("in.db", "query", None),
    ],
)
def test_an_option_that_cannot_apply_is_refused(name, option, value):
    with pytest.raises(ConfigurationError, match=f"--{option}"):
        open_source(write(name, ""), SourceOptions(**{option: value}))


def test_the_address_covers_the_options():
    options = [{}, {"encoding": "cp1252"}, {"delimiter": ";"}, {"group_by": "a"}, {"group_by": "b"}]
    assert len({open_source(write("in.csv", ""), SourceOptions(**each)).address for each in options}) == 5


@pytest.mark.parametrize(("name", "content"), [("in.csv", ""), ("in.csv", "id,b\n\n"), ("in.json", " [ ] ")])
def test_an_empty_source_is_reported(name, content):
    with pytest.raises(SourceError, match="is empty"):
        manifests_of(write(name, content), name="{id}.pdf")


@given(
    st.lists(
        st.dictionaries(HOSTILE, HOSTILE | st.integers(-(10**9), 10**9) | st.none(), max_size=3), max_size=4
    ),
    st.sampled_from([None, 2]),
    st.integers(1, 9),
)
def test_a_json_array_is_read_wherever_its_blocks_end(records, indent, block):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_array, "BLOCK_CHARACTERS", block)
        assert fields_of("in.json", json.dumps(records, indent=indent)) == records


def test_a_bad_element_of_a_json_array_spoils_only_itself():
    found = read("in.json", '[\n{"a": 1e400},\n7,\n{"a": 1,\n"a": 2},\n{"a": 3}]')
    assert [line for line, _ in found] == [2, 3, 4, 6]
    assert (found[0][1], found[3][1]) == ({"a": "1e400"}, {"a": 3})
    assert "must be a JSON object" in found[1][1] and "appears twice" in found[2][1]


def test_parquet_values_arrive_intact():
    columns = {
        "zero": (pyarrow.array([Decimal(0)], pyarrow.decimal128(20, 8)), "0.00000000"),
        "null": (pyarrow.array([None], pyarrow.int64()), None),
        "big": (pyarrow.array([2**63 - 1]), 2**63 - 1),
        "single": (pyarrow.array([5.1], pyarrow.float32()), 5.1),
        "at": (pyarrow.array([datetime(2027, 1, 2, 3, tzinfo=UTC)]), "2027-01-02T03:00:00+00:00"),
        "fine": (pyarrow.array([1001], pyarrow.timestamp("ns")), "1970-01-01T00:00:00.000001"),
        "lines": (pyarrow.array([[{"price": Decimal("5.10")}]]), [{"price": "5.10"}]),
        "map": (pyarrow.array([[("k", 1)]], pyarrow.map_(pyarrow.string(), pyarrow.int8())), {"k": 1}),
    }
    table = {name: column for name, (column, _) in columns.items()} | {"nan": [float("nan")]}
    pyarrow.parquet.write_table(pyarrow.table(table), "in.parquet")
    assert fields_of("in.parquet") == [{name: value for name, (_, value) in columns.items()}]


def test_a_missing_extra_is_named():
    code = (
        "import sys; sys.modules['pyarrow'] = None\n"
        "from pressrun.sources.opening import open_source; open_source('in.parquet')"
    )
    write("in.parquet", "")
    assert "[parquet]" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr


def test_utf_16_that_cannot_be_recognised_is_refused_with_its_option():
    Path("in.csv").write_bytes("\u2116,id\n1,2\n".encode("utf-16-le"))
    with pytest.raises(SourceError, match="--encoding utf-16-le"):
        list(open_source("in.csv"))
    assert len(list(open_source("in.csv", SourceOptions(encoding="utf-16-le")))) == 1


def test_a_repeated_column_is_refused_only_where_it_is_used():
    table = "id,notes,Notes\n1,a,b\n"
    assert fields_of("in.csv", table) == [{"id": "1", "notes (1)": "a", "notes (2)": "b"}]
    for options in ({"known_fields": None}, {"other_fields": ("NOTES",)}):
        with pytest.raises(SourceError, match="repeats the column name"):
            read("in.csv", **options)


def test_an_underscore_stands_for_a_space_unless_a_column_is_spelt_so():
    assert fields_of("in.csv", "First Name\nAda", known_fields=("first_name",)) == [{"first_name": "Ada"}]
    assert fields_of("in.csv", "a b,a_b\n1,2", known_fields=("a_b",)) == [{"a b": "1", "a_b": "2"}]
    assert manifests_of(write("in.csv", "First Name\nAda"), name="{First_Name}")[0].output.key == "Ada"


def test_parquet_from_spark_and_with_nested_singles():
    single = pyarrow.float32()
    columns = {
        "far": [datetime.fromisoformat("9999-12-31")],
        "list": pyarrow.array([[5.1, None]], pyarrow.list_(single)),
        "rows": pyarrow.array([[{"a": 0.1}]], pyarrow.large_list(pyarrow.struct({"a": single}))),
        "map": pyarrow.array([[("k", 5.1)]], pyarrow.map_(pyarrow.string(), single)),
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), "in.parquet", flavor="spark", store_schema=False)
    expected = {"far": "9999-12-31T00:00:00", "list": [5.1, None], "rows": [{"a": 0.1}], "map": {"k": 5.1}}
    assert fields_of("in.parquet") == [expected]


def test_lines_are_counted_through_blocks_with_and_without_quotes():
    rows = [f'{n},"two\nlines"' if n == 9000 else f"{n},some text" for n in range(20_000)]
    found = read("in.csv", "id,text\n" + "\n".join(rows))
    assert [(line, int(row["id"])) for line, row in found] == [(n + 2 + (n > 9000), n) for n in range(20_000)]

"""Rows of sums, units and notes are no records, and records are never taken for them."""

import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from reading import read

from pressrun import SourceError

PAYROLL = "id;name;gross;net\n17;A;4.250,00;2.698,75\n23;B;5.120,50;3.251,52\n31;C;980,00;622,30\n"


def outcomes(table, keys=("id",), source="in.csv", **options):
    """A letter for each row below the header: r for a record, f for a failure, - if it is passed over."""
    found = dict(read(source, table, key_fields=keys, **options))
    last = table.count("\n") if table else max(found)
    return "".join(
        "-" if n not in found else "f" if isinstance(found[n], str) else "r" for n in range(2, last + 1)
    )


@pytest.mark.parametrize(
    ("row", "outcome"),
    [
        ("Summe;;10.350,50;6.572,57", "-"),
        ("Kokku;;10.350,50;6.572,57", "-"),
        (";;10.350,50;6.572,57", "-"),
        (";Kokku;10.350,50 €;", "-"),
        ("Summe 2027;alle;10.350,51;6.572,57", "-"),
        ("Kokku;;10.350,50;6.000,00", "f"),
        ("Total;;1,00;2,00", "f"),
        ("Summe;;1,00;2,00", "f"),
        ("Exported on Monday;;;", "f"),
        ("32;;;", "f"),
        ("31;;10.350,50;6.572,57", "f"),
        ("32;Total;10.350,50;6.572,57", "r"),
        ("32;;10.350,50;6.572,57", "r"),
        ("X;Ada;1,00;2,00", "r"),
        ("32;D;;", "r"),
    ],
)
def test_the_last_row(row, outcome, caplog):
    assert outcomes(f"{PAYROLL}{row}\n") == f"rrr{outcome}"
    assert ("sums in row 5 of in.csv" in caplog.text) == (outcome == "-")


@pytest.mark.parametrize(
    ("table", "keys", "expected"),
    [
        ("id,name,due\n1,a,1\n2,b,2\nNord,,3\n3,c,4\n4,d,6\nSüd,,10\nAlle,,13\n", ["id"], "rr-rr--"),
        ("id,name,due\nAlle,,13\nNord,,3\n1,a,1\n2,b,2\nSüd,,10\n3,c,4\n4,d,6\n", ["id"], "--rr-rr"),
        ("id,name,due\nA-1,a,1\nA-1,b,2\nA-1 Total,,3\nA-2,c,4\nA-2 Total,,4\n", ["id"], "rr-r-"),
        ("id,name,due\n1,a,5\nKokku,,5\n", ["id"], "r-"),
        ("name,city,due\nAda,Rome,1\nBo,Oslo,2\nKokku,,3\n", ["name"], "rr-"),
        ("name,city,due\nAda,Rome,1\nBo,Oslo,2\nTotal,Paris,3\n", ["name"], "rrr"),
        ("name,city,due\nAda,Rome,1\nBo,,1\nCy,Oslo,5\n", ["name"], "rrr"),
        ("name,due\nAda,1\nBo,2\nGesamt:,3\n", ["name"], "rr-"),
        ("name,due\nAda,1\nBo,2\nCy,3\nTotal,4\n", ["name"], "rrrr"),
        ("id,name,unit,due\n1,a,EUR,1\n2,b,EUR,2\n3,c,EUR,2\nKokku,,EUR,5\n", ["id"], "rrr-"),
        ("id,name,hours\n1,a,7:30\n2,b,8:45\nKokku,,16:15\n", ["id"], "rr-"),
        ("id;name;due\n1;a;1.234\n2;b;980\nKokku;;2.214\n", [], "rr-"),
        ("id,name,weight,due\n,,kg,EUR\n1,a,1,2\n2,b,3,4\n", ["id"], "frr"),
        ("id,name,due\n[no.],[text],[EUR]\n1,a,2\n2,b,4\n", ["id"], "frr"),
        ("id,name,due\n1,a,n/a\n2,b,4\n3,c,5\n", ["id"], "rrr"),
        ("id,name,city,due\n1,a,x,1\n2,b,y,2\nKokku,-,-,3\n", ["id"], "rr-"),
        ("id,name,due\nA-1,a,1\nA-2,b,2\n2 invoices,,3\n", ["id"], "rr-"),
        ("id,name,due\nA-1,a,1\nA-2,b,2\nOld 7,,4\n", ["id"], "rrr"),
        ("id,name,due\n1,a,5\n2,b,-5\nKokku,,0\n", ["id"], "rr-"),
        ("id,name,due\n1,a,0\n2,b,0\nX,c,0\n", ["id"], "rrr"),
        ("id,name,due\n1,a,1\n2,b,2\n,Kokku,3\n", ["name"], "rr-"),
        ("id,name,due\n1,a,1.50\n2,b,2.25\nKokku,,3.75\n", ["id", "due"], "rr-"),
        ("id,name,due\n1,a,1\n2,,\n3,,\n4,,\n", ["id"], "rfff"),
        ("id,note\n1,a\n2,\n", ["id"], "rr"),
        ("id,note\n1,a\n2,b\nAs of January,\n", ["id"], "rrf"),
        ("id,name,due\n--,----,---\n1,a,1\n2,b,2\n", ["id"], "-rr"),
        ("name,due\nAda,1\nBo,2\nUkupno,3\n", ["name"], "rr-"),
        (
            "id,team,name,due\n1,X,a,1\n,X Kokku,,1\n2,Y,b,2\n3,Y,c,4\n,Y Kokku,,6\n,Kokku,,7\n",
            ["id"],
            "r-rr--",
        ),
        ("id,a,b\n1,,\n2,,\n3,x,\n", ["id"], "rrr"),
    ],
)
def test_other_tables(table, keys, expected):
    assert outcomes(table, tuple(keys)) == expected


@pytest.mark.parametrize("is_beside", [False, True])
def test_the_totals_row_of_an_excel_table_is_no_record(is_beside):
    with xlsxwriter.Workbook("in.xlsx") as book:
        sheet = book.add_worksheet()
        columns = [{"header": "name", "total_string": "Mean"}, {"header": "due"}]
        sheet.add_table("A1:B4", {"total_row": True, "columns": columns, "data": [["a", 1], ["b", 3]]})
        sheet.write("B4", 2)
        if is_beside:  # The rows then hold more than that table.
            sheet.write_column("C1", ["city", "x", "y", "z"])
    assert outcomes(None, ("name",), "in.xlsx") == ("rrr" if is_beside else "rr")


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.sampled_from(["Total", "Summe", "a"]), st.integers(0, 3)), min_size=1, max_size=8)
)
def test_a_row_that_is_filled_like_the_others_is_always_a_record(rows):
    table = "id,name,due\n" + "".join(f"{n},{name},{due}\n" for n, (name, due) in enumerate(rows))
    assert outcomes(table) == "r" * len(rows)


def test_sums_far_below_their_first_row():
    rows = "".join(f"{n};Name {n};{n},25\n" for n in range(10_000))
    assert outcomes(f"id;name;due\n{rows}Kokku;;49.997.500,00\n").endswith("rr-")


@pytest.mark.parametrize("total", [7, 5], ids=["of all rows", "of the rows that show"])
def test_hidden_rows_are_asked_about(total):
    with xlsxwriter.Workbook("in.xlsx") as book:
        sheet = book.add_worksheet()
        rows = [["id", "name", "due"], [1, "a", 1], [2, "b", 2], [3, "c", 4], ["Kokku", "", total]]
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
        sheet.set_row(2, options={"hidden": True})
        sheet.set_row(9, options={"hidden": True})
    with pytest.raises(SourceError, match=r"filtered out: row 3\. Add --hidden-rows"):
        read("in.xlsx")
    assert outcomes(None, source="in.xlsx", hidden_rows="skip") == "r-r"
    assert outcomes(None, source="in.xlsx", hidden_rows="include") == "rrr"
